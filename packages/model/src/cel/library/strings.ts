import { compilePattern, type Pattern } from "../pattern/pattern.js";
import { type Budget, SCAN, spend, TRAVERSAL } from "../value/cost.js";
import { fail, type List, type Scalar } from "../value/value.js";
import { interpolate, quote } from "./interpolate.js";
import type { Library } from "./library.js";

const SURROGATE = /[\ud800-\udfff]/;
const SPACE = /\p{White_Space}/u;

/** CEL counts code points, which are most often UTF-16 units too. */
function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

function size(text: string, budget: Budget): bigint {
  const points = codePoints(text);
  spend(budget, text.length * (points === text ? SCAN : TRAVERSAL));
  return BigInt(points.length);
}

function atEdge(method: "startsWith" | "endsWith"): (text: string, part: string, budget: Budget) => boolean {
  return (text, part, budget) => {
    spend(budget, Math.min(text.length, part.length) * TRAVERSAL);
    return text[method](part);
  };
}

function substring(text: string, start: bigint, end?: bigint): string {
  const points = codePoints(text);
  if (end !== undefined && start > end) fail(`invalid substring range. start: ${start}, end: ${end}`);
  for (const index of [start, end ?? start])
    if (index < 0 || index > points.length) fail(`index out of range: ${index}`);
  const part = points.slice(Number(start), Number(end ?? points.length));
  return typeof part === "string" ? part : part.join("");
}

function charAt(text: string, index: bigint): string {
  const [character = ""] = substring(text, index);
  return character;
}

function search(text: string, part: string, method: "indexOf" | "lastIndexOf", from?: bigint): bigint {
  if (from !== undefined && from < 0) fail(`index out of range: ${from}`);
  if (from !== undefined && from >= codePoints(text).length) return part === "" ? from : -1n;
  const at = text[method](part, from === undefined ? undefined : substring(text, 0n, from).length);
  return BigInt(at === -1 ? -1 : codePoints(text.slice(0, at)).length);
}

/** At most `most` parts, of which the last holds the rest. A negative number is no limit. */
function split(text: string, separator: string, most: bigint): string[] {
  const parts = separator === "" ? Array.from(text) : text.split(separator);
  if (most < 0 || parts.length <= most) return parts;
  const last = Number(most) - 1;
  return last < 0 ? [] : [...parts.slice(0, last), parts.slice(last).join(separator)];
}

function replace(text: string, old: string, replacement: string, most: bigint, budget: Budget): string {
  const parts = old === "" ? ["", ...Array.from(text), ""] : text.split(old);
  const kept = most < 0 ? parts.length : Number(most) + 1;
  const replaced = join(parts.slice(0, kept), replacement, budget);
  return [replaced, ...parts.slice(kept)].join(old);
}

function join(parts: List, separator: string, budget: Budget): string {
  let length = 0;
  for (const part of parts)
    length += separator.length + (typeof part === "string" ? part : fail("no such overload")).length;
  spend(budget, length * TRAVERSAL);
  return (parts as readonly string[]).join(separator);
}

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function patternFor(text: string, source: string, budget: Budget): Pattern {
  const pattern = compilePattern(source);
  if ("error" in pattern) return fail(pattern.error);
  // The server goes by the pattern's length. Its size tells only for one that repeats a great deal.
  spend(budget, (text.length * TRAVERSAL * Math.max(source.length, pattern.size / 16)) / 5 + pattern.size / 100);
  return pattern;
}

function matches(text: string, source: string, budget: Budget): boolean {
  return patternFor(text, source, budget).matches(text);
}

function findAll(text: string, source: string, most: bigint, budget: Budget): string[] {
  // The search for each match may read all the rest of the text.
  const costOfMatch = (text.length * TRAVERSAL) / 2;
  const affordable = Math.ceil(budget.remaining / (costOfMatch || 1)) + 1;
  const found = patternFor(text, source, budget).findAll(
    text,
    Math.min(most < 0 ? Infinity : Number(most), affordable),
  );
  spend(budget, found.length * costOfMatch);
  return found;
}

export const strings = (): Library => ({
  "size(string): int": size,
  "string.size(): int": size,
  "size(bytes): int": ({ value }: Scalar<string>) => BigInt(value.length),
  "bytes.size(): int": ({ value }: Scalar<string>) => BigInt(value.length),
  "string.contains(string): bool": (text: string, part: string) => text.includes(part),
  "string.startsWith(string): bool": atEdge("startsWith"),
  "string.endsWith(string): bool": atEdge("endsWith"),
  "string.charAt(int): string": charAt,
  "string.indexOf(string): int": (text: string, part: string) => search(text, part, "indexOf"),
  "string.indexOf(string, int): int": (text: string, part: string, from: bigint) => search(text, part, "indexOf", from),
  "string.lastIndexOf(string): int": (text: string, part: string) => search(text, part, "lastIndexOf"),
  "string.lastIndexOf(string, int): int": (text: string, part: string, from: bigint) =>
    search(text, part, "lastIndexOf", from),
  "string.substring(int): string": (text: string, start: bigint) => substring(text, start),
  "string.substring(int, int): string": substring,
  "string.lowerAscii(): string": (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
  "string.upperAscii(): string": (text: string) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  "string.trim(): string": trim,
  "string.split(string): list<string>": (text: string, separator: string) => split(text, separator, -1n),
  "string.split(string, int): list<string>": split,
  "string.replace(string, string): string": (text: string, old: string, replacement: string, budget: Budget) =>
    replace(text, old, replacement, -1n, budget),
  "string.replace(string, string, int): string": replace,
  "list<string>.join(): string": (parts: List, budget: Budget) => join(parts, "", budget),
  "list<string>.join(string): string": join,
  "string.format(list<dyn>): string": interpolate,
  "strings.quote(string): string": quote,

  "matches(string, string): bool": matches,
  "string.matches(string): bool": matches,
  "string.find(string): string": (text: string, source: string, budget: Budget) =>
    findAll(text, source, 1n, budget)[0] ?? "",
  "string.findAll(string): list<string>": (text: string, source: string, budget: Budget) =>
    findAll(text, source, -1n, budget),
  "string.findAll(string, int): list<string>": findAll,
});
