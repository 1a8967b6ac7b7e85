import { getOwn } from "../../object/json.js";
import { type Budget, spend, TRAVERSAL } from "./cost.js";
import { canonicalJson, DataMap } from "./data.js";
import { fail, isList, isMap, isOptional, kindOf, type List, type MapValue } from "./value.js";
import { numberOf, type Scalar, type Value } from "./value.js";

export function equal(a: Value, b: Value, budget: Budget): boolean {
  if (typeof a === "string") {
    spend(budget, TRAVERSAL * (typeof b === "string" && b.length === a.length ? 1 + a.length / 16 : 1));
    return a === b;
  }
  spend(budget, typeof a === "object" ? 4 * TRAVERSAL : TRAVERSAL);
  if (a === null || typeof a === "boolean") return a === b;
  if (isList(a)) return isList(b) && equalLists(a, b, budget);
  if (typeof a !== "object" || a.kind === "uint") return numberOf(a) == numberOf(b); // oxlint-disable-line eqeqeq
  if (isMap(a)) return isMap(b) && equalMaps(a, b, budget);
  if (!isOptional(a)) return kindOf(b) === a.kind && equal(a.value, (b as Scalar).value, budget);
  if (!isOptional(b)) return false;
  return a.value === undefined || b.value === undefined ? a.value === b.value : equal(a.value, b.value, budget);
}

/** The left side decides whether order counts. */
function equalLists(a: List, b: List, budget: Budget): boolean {
  if (a.length !== b.length) return false;
  const { keyOf } = a;
  if (!keyOf) return a.every((item, i) => equal(item, b[i] as Value, budget));
  const items = byKey(a, keyOf, budget);
  return b.every((item) => {
    const counterpart = items.get(keyOf(item));
    return counterpart !== undefined && equal(counterpart, item, budget);
  });
}

function byKey(list: List, keyOf: (item: Value) => unknown, budget: Budget): Map<unknown, Value> {
  const items = new Map<unknown, Value>();
  for (const item of list) {
    const key = keyOf(item);
    spend(budget, TRAVERSAL * (typeof key === "string" ? 2 + key.length / 16 : 2));
    items.set(key, item);
  }
  return items;
}

/** `a + b`. On a set that is a union, and on a map list a merge in which `b` wins. */
export function concatenate(a: List, b: List, budget: Budget): List {
  const { keyOf } = a;
  return keyOf ? Object.assign([...byKey(a.concat(b), keyOf, budget).values()], { keyOf }) : a.concat(b);
}

function equalMaps(a: MapValue, b: MapValue, budget: Budget): boolean {
  if (a.size() !== b.size()) return false;
  const same = (x: Value | undefined, y: Value | undefined): boolean =>
    x !== undefined && y !== undefined && equal(x, y, budget);
  if (!(a instanceof DataMap && b instanceof DataMap)) return a.keys().every((key) => same(a.find(key), b.find(key)));
  return a.keys().every((name) => {
    spend(budget, 2 * TRAVERSAL);
    if (a.declares(name) && a.data[name] !== null) return same(a.get(name), b.get(name));
    // The server compares a field that is null, or only preserved, where both sides have it.
    const other = getOwn(b.data, name);
    const text = canonicalJson(a.data[name]);
    spend(budget, TRAVERSAL * (1 + text.length / 8));
    return other === undefined || text === canonicalJson(other);
  });
}

const ORDERED = new Set(["bytes", "duration", "timestamp"]);

/** Negative, zero or positive. */
export function compare(a: Value, b: Value): number {
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (typeof a === "boolean" && typeof b === "boolean") return Number(a) - Number(b);
  const x = numberOf(a);
  const y = numberOf(b);
  if (Number.isNaN(x) || Number.isNaN(y)) return fail("NaN values cannot be ordered");
  if (x !== undefined && y !== undefined) return order(x, y);
  if (kindOf(a) !== kindOf(b) || !ORDERED.has(kindOf(a))) return fail("no such overload");
  return order((a as Scalar).value, (b as Scalar).value);
}

export function order<T extends bigint | number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** By code point. JavaScript's order is by UTF-16 unit, which puts emoji before U+E000. */
function compareText(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return order(a.codePointAt(i) ?? -1, b.codePointAt(i) ?? -1);
}
