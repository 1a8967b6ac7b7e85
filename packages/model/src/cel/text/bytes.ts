// Bytes are held as text of one character a byte, so that they compare, join and serve as keys as text does.
import { utf8ToBytes } from "@noble/hashes/utils";

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const NOT_ASCII = /[\u0080-\uffff]/;

export function encodeUtf8(text: string): string {
  return NOT_ASCII.test(text) ? Array.from(utf8ToBytes(text), (byte) => String.fromCharCode(byte)).join("") : text;
}

/** Undefined if the bytes are not UTF-8. */
export function decodeUtf8(bytes: string): string | undefined {
  try {
    return decodeURIComponent(bytes.replace(/[%\u0080-\u00ff]/g, (byte) => `%${toHex(byte)}`));
  } catch {
    return undefined;
  }
}

export function toHex(bytes: string): string {
  return Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join("");
}

/** Padded base64 in the alphabet for URLs, which is how the server hands a `format: byte` string to a rule. */
export function decodeBase64Url(input: string): string | undefined {
  const text = input.replace(/[\r\n]/g, "");
  if (text.length % 4 !== 0 || !/^[\w-]*={0,2}$/.test(text)) return undefined;
  const bytes: string[] = [];
  let held = 0;
  let bits = 0;
  for (const digit of text.replaceAll("=", "").replaceAll("-", "+").replaceAll("_", "/")) {
    held = (held << 6) | BASE64.indexOf(digit);
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes.push(String.fromCharCode((held >> bits) & 0xff));
  }
  return bytes.join("");
}
