// Core may use neither Buffer nor btoa, and a dependency for thirty lines is not worth its import time.
import { bytesToUtf8, utf8ToBytes } from "@noble/hashes/utils";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const WELL_FORMED = /^[A-Za-z0-9+/]*={0,2}$/;

/** Text as a Secret's `data` holds it. */
export function encodeBase64(text: string): string {
  const bytes = utf8ToBytes(text);
  const groups: string[] = [];
  for (let i = 0; i < bytes.length; i += 3) {
    const bits = ((bytes[i] ?? 0) << 16) | ((bytes[i + 1] ?? 0) << 8) | (bytes[i + 2] ?? 0);
    const digit = (n: number): string => (n > bytes.length - i ? "=" : ALPHABET.charAt((bits >> (18 - 6 * n)) & 63));
    groups.push(digit(0) + digit(1) + digit(2) + digit(3));
  }
  return groups.join("");
}

/** The text that base64 stands for, or undefined if it is not base64. */
export function decodeBase64(input: string): string | undefined {
  const text = canonicalBase64(input);
  if (text === undefined) return undefined;
  const digit = (index: number): number => ALPHABET.indexOf(text.charAt(index));
  const bytes = new Uint8Array(decodedLength(text)).map((_, i) => {
    const first = i + Math.floor(i / 3);
    return ((digit(first) << 6) | digit(first + 1)) >> (4 - 2 * (i % 3));
  });
  return bytesToUtf8(bytes);
}

/** Base64 as the server would write it back (no line breaks, no stray final bits), or undefined if it refuses it. */
export function canonicalBase64(input: string): string | undefined {
  const text = input.replace(/[\r\n]/g, "");
  if (text.length % 4 !== 0 || !WELL_FORMED.test(text)) return undefined;
  const padding = paddingOf(text);
  if (padding === 0) return text;
  const last = text.length - padding - 1;
  const digit = ALPHABET.indexOf(text.charAt(last)) & (padding === 1 ? 0b111100 : 0b110000);
  return text.slice(0, last) + ALPHABET.charAt(digit) + "=".repeat(padding);
}

/** How many bytes canonical base64 stands for. */
export function decodedLength(text: string): number {
  return (text.length / 4) * 3 - paddingOf(text);
}

const paddingOf = (text: string): number => (text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0);

/** How many bytes text takes as UTF-8. */
export function utf8Length(text: string): number {
  return /[^\0-\x7f]/.test(text) ? utf8ToBytes(text).length : text.length; // oxlint-disable-line no-control-regex
}
