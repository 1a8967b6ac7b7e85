// Which part of the stored object a part of the new one replaces. Ratcheting and transition rules rest on it.
import { canonicalJson } from "../cel/value/data.js";
import { equal } from "../object/equal.js";
import { getOwn, isObject } from "../object/json.js";
import { type JsonSchema, mapKeysOf, propertyOf } from "./json-schema.js";

/** The earlier value of an object's key, if it had one. */
export function oldProperty(old: unknown, key: string): unknown {
  return isObject(old) ? getOwn(old, key) : undefined;
}

/** The earlier value of each item. Only in a list of type map, and with all its keys, does an item have one. */
export function oldItems(items: readonly unknown[], old: unknown, schema: JsonSchema): unknown[] | undefined {
  const keys = mapKeysOf(schema);
  if (!keys || !Array.isArray(old)) return undefined;
  const byKey = new Map<string, unknown>();
  for (const item of old) {
    const key = itemKey(item, keys);
    if (!byKey.has(key)) byKey.set(key, item);
  }
  return items.map((item) =>
    keys.every((key) => isScalar(oldProperty(item, key))) ? byKey.get(itemKey(item, keys)) : undefined,
  );
}

const isScalar = (value: unknown): boolean => value !== undefined && typeof value !== "object";

/** A text that is the same for items with the same keys, and for no others. */
export function itemKey(item: unknown, keys: readonly string[]): string {
  return canonicalJson(keys.map((key) => oldProperty(item, key)));
}

/**
 * Whether an update leaves a value as it was, so that its faults are let through. As on the server, the order of a
 * map list is no change, and an object with a key that its schema lacks always counts as changed.
 */
export function isUnchanged(value: unknown, old: unknown, schema: JsonSchema): boolean {
  if (Array.isArray(value)) {
    if (!Array.isArray(old) || old.length !== value.length) return false;
    const { items } = schema;
    const earlier = oldItems(value, old, schema);
    return earlier && items ? value.every((item, i) => isUnchanged(item, earlier[i], items)) : equal(value, old);
  }
  if (!isObject(value) || !isObject(old)) return value === old;
  const keys = Object.keys(value);
  return (
    keys.length === Object.keys(old).length &&
    keys.every((key) => {
      const property = propertyOf(schema, key);
      return property !== undefined && isUnchanged(value[key], getOwn(old, key), property);
    })
  );
}
