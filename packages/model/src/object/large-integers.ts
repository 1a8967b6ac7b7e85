// Kubernetes holds 64-bit integers, and JSON.parse rounds those past 2^53. Objects keep the rounded number, so that
// they stay plain JSON. A client that writes one back first looks up the digits that are stored.
import { DeploywrightError } from "../error/error.js";
import { equal } from "./equal.js";
import { getOwn, isObject } from "./json.js";

type Position = (string | number)[];

const SIXTEEN_DIGITS = /[:,[]\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Whether a number may be a rounded int64. Past that range a server holds a float, as JavaScript does. */
function isLarge(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63;
}

const isContainer = (value: unknown): value is Record<string | number, unknown> =>
  typeof value === "object" && value !== null;

/** A quick test of JSON text. If it is false, the text holds no integer past 2^53. */
export const mayHoldLargeInteger = (json: string): boolean => SIXTEEN_DIGITS.test(json);

/** The position of the first integer past 2^53 that `accepts` takes. */
export function findLargeInteger(
  value: unknown,
  accepts: (integer: number) => boolean = () => true,
): Position | undefined {
  if (!isContainer(value)) return isLarge(value) && accepts(value) ? [] : undefined;
  for (const key in value) {
    const rest = findLargeInteger(value[key], accepts);
    if (rest) return [Array.isArray(value) ? Number(key) : key, ...rest];
  }
  return undefined;
}

/** Valid JSON, with the text of each integer past 2^53 replaced. */
export function replaceLargeIntegers(json: string, replace: (digits: string) => string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (isLarge(Number(token)) ? replace(token) : token));
}

/** One part of a stored value: as JSON.parse reads it, and with each large integer as the text of its digits. */
type Stored = { rounded: unknown; exact: unknown };

/**
 * `json`, with each integer past 2^53 spelled as `storedJson` spells the one that rounds to it: the one at the same
 * place, or else the only one. A number that nothing stored rounds to is new, and stays as it is.
 * Throws if a number has moved and could be either of two stored integers.
 */
export function restoreDigits(json: string, storedJson: string): string {
  if (!mayHoldLargeInteger(json)) return json;
  const spellings = new Map<number, Set<string>>();
  const quoted = replaceLargeIntegers(storedJson, (token) => {
    const integer = Number(token);
    spellings.set(integer, (spellings.get(integer) ?? new Set<string>()).add(token));
    return `"${token}"`;
  });
  if (spellings.size === 0) return json;

  function write(value: unknown, stored: Stored, field: string): string {
    if (isLarge(value)) {
      if (stored.rounded === value) return stored.exact as string;
      const [only = String(value), other] = spellings.get(value) ?? [];
      if (other === undefined) return only;
      const message = `${field} is an integer past 2^53 that could be the stored ${only} or ${other}, so nothing was written. Change it with a JSON patch, or store such numbers as strings.`;
      throw new DeploywrightError("Invalid", message, { field });
    }
    if (!findLargeInteger(value)) return JSON.stringify(value);
    if (Array.isArray(value)) {
      const storedIndexOf = matcherOf(value, Array.isArray(stored.rounded) ? stored.rounded : []);
      const items = value.map((item, index) => write(item, partOf(stored, storedIndexOf(index)), `${field}[${index}]`));
      return `[${items.join(",")}]`;
    }
    const entries = Object.entries(value as object).map(
      ([key, child]) => `${JSON.stringify(key)}:${write(child, partOf(stored, key), field ? `${field}.${key}` : key)}`,
    );
    return `{${entries.join(",")}}`;
  }
  return write(JSON.parse(json), { rounded: JSON.parse(storedJson), exact: JSON.parse(quoted) }, "");
}

function partOf({ rounded, exact }: Stored, key: string | number | undefined): Stored {
  const pick = (parent: unknown): unknown =>
    isContainer(parent) && key !== undefined ? getOwn(parent, String(key)) : undefined;
  return { rounded: pick(rounded), exact: pick(exact) };
}

/** Finds which stored item an item of a list was: the one that it has most in common with. */
function matcherOf(items: unknown[], stored: unknown[]): (index: number) => number | undefined {
  const isOnlyAppendedTo = stored.every((item, index) => equal(item, items[index]));
  return (index) => {
    if (isOnlyAppendedTo) return index;
    const item = items[index];
    if (!findLargeInteger(item)) return undefined;
    const scores = stored.map((candidate) => likeness(item, candidate));
    const best = scores.reduce((most, score) => Math.max(most, score), 1);
    if (items.length === stored.length && scores[index] === best) return index;
    const first = scores.indexOf(best);
    return first >= 0 && first === scores.lastIndexOf(best) ? first : undefined;
  };
}

/** How many leaves two values share. A shared name outweighs all others, as it is what most lists are keyed by. */
function likeness(a: unknown, b: unknown): number {
  if (!isContainer(a) || !isContainer(b)) return Number(a === b);
  const byName = isObject(a) && typeof a.name === "string" && a.name === b.name ? 1000 : 0;
  return Object.keys(a).reduce((sum, key) => sum + likeness(a[key], getOwn(b, key)), byName);
}
