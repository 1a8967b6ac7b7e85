import {
  attempt,
  DeploywrightError,
  isEmpty,
  isObject,
  type ObjectInput,
  type Result,
  toWire,
  utf8Length,
} from "@deploywright/model";
import { MANIFEST_LIMITS } from "../syntax/limits.js";
import { resolvePlain } from "./scalar.js";

// Text that every YAML reader takes for itself when it is unquoted, or in a block.
const SAFELY_PLAIN = /^[A-Za-z/][\x20-\x7e]*$/;
const ENDS_PLAIN = /: | #|[: ]$/;
const SAFELY_LITERAL = /^[\x21-\x7e][\x20-\x7e\n]*$/;
// JSON leaves these raw, where kubectl refuses them or takes them for line breaks.
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;
const LONGEST_KEY = 1024;

/**
 * Objects as YAML documents, which `parseManifests` and kubectl read back as the same objects. Where indented text
 * would pass the limits of `parseManifests`, each object is written on one line. What it could not read even so is
 * `RequestEntityTooLarge`.
 */
export function formatManifests(objects: readonly ObjectInput[]): Result<string> {
  return attempt(() => {
    if (!Array.isArray(objects) || !objects.every(isObject)) {
      throw new DeploywrightError("BadRequest", "formatManifests takes a list of objects");
    }
    const { documents, values, size } = MANIFEST_LIMITS;
    const wire: unknown[] = objects.map((object) => toWire(object));
    const isTooMany = wire.length > documents || countValues(wire) - 1 > values;
    const text = isTooMany ? undefined : (indented(wire) ?? compact(wire));
    if (text !== undefined) return text;
    const limits = `${size / 2 ** 20} MiB, ${documents} documents or ${values} values`;
    throw new DeploywrightError(
      "RequestEntityTooLarge",
      `the manifest would be over ${limits}. Split it into several.`,
    );
  });
}

function countValues(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((count: number, item) => count + countValues(item), 1);
  return isObject(value) ? Object.values(value).reduce((count: number, item) => count + 1 + countValues(item), 1) : 1;
}

/** Undefined if it is too long to be read, as a string or as UTF-8. */
function ifReadable(text: string): string | undefined {
  return utf8Length(text) <= MANIFEST_LIMITS.size ? text : undefined;
}

function indented(objects: readonly unknown[]): string | undefined {
  const lines: string[] = [];
  for (const object of objects) {
    if (lines.length > 0) lines.push("---");
    addLines(lines, "", object, "");
  }
  const size = lines.reduce((sum, line) => sum + line.length + 1, 0);
  if (lines.length > MANIFEST_LIMITS.lines || size > MANIFEST_LIMITS.size) return undefined;
  return ifReadable([...lines, ""].join("\n"));
}

function compact(objects: readonly unknown[]): string | undefined {
  // Without the marker, kubectl would take the text for JSON.
  return ifReadable(objects.map((object) => `---\n${inline(object)}\n`).join(""));
}

function isBlock(value: unknown): value is object {
  return typeof value === "object" && value !== null && !isEmpty(value);
}

/** Writes a value, whose first line starts with `lead`, and the others with `indent`. */
function addLines(lines: string[], lead: string, value: unknown, indent: string): void {
  const deeper = `${indent}  `;
  if (typeof value === "string" && value.includes("\n") && !/ $/m.test(value) && SAFELY_LITERAL.test(value)) {
    lines.push(`${lead}|${value.endsWith("\n\n") ? "+" : value.endsWith("\n") ? "" : "-"}`);
    for (const line of value.replace(/\n$/, "").split("\n")) lines.push(line && indent + line);
  } else if (!isBlock(value)) {
    lines.push(lead + (typeof value === "string" ? plainOrQuoted(value) : inline(value)));
  } else if (Array.isArray(value)) {
    value.forEach((item, i) => addLines(lines, `${i === 0 ? lead : indent}- `, item, deeper));
  } else {
    Object.entries(value).forEach(([name, child], i) => {
      const key = plainOrQuoted(name);
      const start = i === 0 ? lead : indent;
      if (key.length > LONGEST_KEY) {
        lines.push(`${start}? ${key}`);
        addLines(lines, `${indent}: `, child, deeper);
      } else if (isBlock(child)) {
        lines.push(`${start}${key}:`);
        addLines(lines, deeper, child, deeper);
      } else addLines(lines, `${start}${key}: `, child, deeper);
    });
  }
}

function plainOrQuoted(text: string): string {
  return SAFELY_PLAIN.test(text) && !ENDS_PLAIN.test(text) && resolvePlain(text) === text ? text : inline(text);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join()}]`;
  if (isObject(value)) {
    const entries = Object.entries(value).map(([name, child]) => {
      const key = inline(name);
      return `${key.length > LONGEST_KEY ? "? " : ""}${key}:${inline(child)}`;
    });
    return `{${entries.join()}}`;
  }
  // In digits, it would claim a precision that it does not have.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) return (value as number).toExponential();
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(NEEDS_ESCAPE, escape);
}
