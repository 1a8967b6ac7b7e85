import { DeploywrightError } from "../error/error.js";
import { type JsonObject, setOwn } from "./json.js";
import { LIMITS } from "./limits.js";
import { formatTime, type Wire } from "./object.js";

/** Counts what a walk over untrusted input has seen, and stops it past the limits. */
export class Budget {
  private size = 0;

  spend(characters: number): void {
    if ((this.size += characters) <= LIMITS.objectSize) return;
    const message = `the object is larger than ${LIMITS.objectSize / 2 ** 20} MiB, more than an API server takes. Split it.`;
    throw new DeploywrightError("RequestEntityTooLarge", message);
  }
}

/** Stops a walk over untrusted input that has gone too deep. */
export function assertDepth(depth: number): void {
  if (depth <= LIMITS.depth) return;
  throw new DeploywrightError("BadRequest", `the object is cyclic, or nested deeper than ${LIMITS.depth} levels`);
}

type ModelClass = { attributeTypeMap?: readonly { name: string; baseName: string }[] };

/** The wire names of a client-node model's fields, where they differ (`_from` is `from`). */
function wireNamesOf(value: object): Map<string, string> | undefined {
  const attributes = (Object.getPrototypeOf(value) as { constructor?: ModelClass } | null)?.constructor
    ?.attributeTypeMap;
  return attributes && new Map(attributes.map(({ name, baseName }) => [name, baseName]));
}

/** Whether a value is a Date, from this realm or another. */
export function isDate(value: unknown): value is Date {
  return typeof (value as Date | null)?.getTime === "function";
}

/** {@link toWire} as one part of a larger walk. */
export function copyAsWire(value: unknown, budget: Budget, depth: number): unknown {
  budget.spend(typeof value === "string" ? value.length + 2 : 2);
  if (typeof value !== "object" || value === null) return checkedScalar(value);
  assertDepth(depth);
  if (Array.isArray(value)) return Array.from(value, (item) => copyAsWire(item ?? null, budget, depth + 1));
  if (isDate(value)) return Number.isNaN(value.getTime()) ? notJson("an invalid Date") : formatTime(value);
  if (Symbol.iterator in value) return notJson(`a ${Object.prototype.toString.call(value).slice(8, -1)}`);
  const wireNames = wireNamesOf(value);
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const child = (value as JsonObject)[key];
    if (child === undefined) continue;
    budget.spend(key.length);
    setOwn(copy, wireNames?.get(key) ?? key, copyAsWire(child, budget, depth + 1));
  }
  return copy;
}

function checkedScalar(value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : notJson(String(value));
  if (typeof value === "string" || typeof value === "boolean" || value == null) return value;
  return notJson(`a ${typeof value}`);
}

function notJson(what: string): never {
  throw new DeploywrightError("BadRequest", `the object holds ${what}, which JSON cannot carry`);
}

/**
 * A private copy of users' input as wire JSON: no class instances, Dates or undefined.
 * Throws for input that is cyclic, past the limits, or not JSON.
 */
export function toWire<T>(value: T): Wire<T> {
  return copyAsWire(value, new Budget(), 0) as Wire<T>;
}
