import fastDeepEqual from "fast-deep-equal";
import { isObject } from "./json.js";

/** Deep equality of wire JSON. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object") return false;
  try {
    if (fastDeepEqual(a, b)) return true;
  } catch {
    // It calls `valueOf` and `toString` where a map has such a key.
  }
  // It also compares `constructor` by identity, which differs for data under that key and across realms.
  return equalAsData(a, b);
}

function equalAsData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((x, i) => equalAsData(x, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && equalAsData(a[key], b[key]))
  );
}
