import { DeploywrightError } from "@deploywright/model";
import { describePosition } from "../syntax/fault.js";
import { MANIFEST_LIMITS } from "../syntax/limits.js";

/** The text of a manifest, with "\n" for every line break and no byte order mark. */
export function decodeText(input: string | Uint8Array): string {
  if (typeof input !== "string" && !ArrayBuffer.isView(input)) {
    throw new DeploywrightError("BadRequest", "parseManifests takes a string or a Uint8Array");
  }
  if (input.length > MANIFEST_LIMITS.size) {
    const message = `the manifest is larger than ${MANIFEST_LIMITS.size / 2 ** 20} MiB. Split it into several.`;
    throw new DeploywrightError("RequestEntityTooLarge", message);
  }
  const text = typeof input === "string" ? input : decodeBytes(input);
  for (let lines = 0, lineBreak = /\r\n?|\n/g; lineBreak.test(text);) {
    if (++lines <= MANIFEST_LIMITS.lines) continue;
    const message = `the manifest has over ${MANIFEST_LIMITS.lines} lines. Split it into several.`;
    throw new DeploywrightError("RequestEntityTooLarge", message);
  }
  const unified = text.replace(/\r\n?/g, "\n");
  // Joining files leaves a mark at the start of each.
  return unified.includes("\uFEFF") ? unified.replace(/(?<=^|\n)\uFEFF+/g, "") : unified;
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

function decodeBytes(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const offset = text.indexOf("\uFFFD");
    const message = `${describePosition(text, offset)}: the bytes are not valid ${encoding.toUpperCase()}. Save the file as UTF-8.`;
    throw new DeploywrightError("BadRequest", message);
  }
}
