import { getOwn, isObject, type JsonObject } from "../object/json.js";
import { type ItemStep, keyText, type Path, type Step } from "../path/path.js";
import type { Position } from "./read.js";
import { childSchema, itemSchema, type Schema } from "./schema.js";

/** The value of an item's key field. One that is left out takes its default: port 80 is port 80 over TCP. */
function keyValue(item: JsonObject, key: string, schema: Schema): unknown {
  // A custom resource's item may be null, and its zeros are values.
  const value = getOwn(item ?? undefined, key);
  if (value || schema.type !== "struct" || (schema.custom && value !== undefined)) return value;
  return schema.fields.get(key)?.fill?.(item) ?? value;
}

/** What tells an item from the others in its list. */
export function itemId(item: JsonObject, keys: readonly string[], schema: Schema): string {
  if (keys.length === 1) return keyText(keyValue(item, keys[0] as string, schema));
  return keys.map((key) => keyText(keyValue(item, key, schema))).join(",");
}

export function itemStep(
  item: JsonObject,
  keys: readonly string[],
  schema: Schema,
  id = itemId(item, keys, schema),
): ItemStep {
  return { keys, values: keys.map((key) => keyValue(item, key, schema)), id };
}

/** A keyed list's items by id, in order. Items that share a key count as one value. */
export function groupItems(
  items: readonly unknown[],
  keys: readonly string[],
  schema: Schema,
): Map<string, JsonObject[]> {
  const groups = new Map<string, JsonObject[]>();
  for (const item of items as JsonObject[]) {
    const id = itemId(item, keys, schema);
    const group = groups.get(id);
    if (group) group.push(item);
    else groups.set(id, [item]);
  }
  return groups;
}

/** A position in `value` as our paths name it: list items by their key, where that is present and unique. */
export function pathOf(position: Position, value: unknown, schema: Schema): Path {
  return position.map((step): Step => {
    const parent = value;
    const parentSchema = schema;
    if (typeof step === "string") {
      value = isObject(parent) ? getOwn(parent, step) : undefined;
      schema = childSchema(parentSchema, step);
      return step;
    }
    value = Array.isArray(parent) ? parent[step] : undefined;
    schema = itemSchema(parentSchema);
    const keys = parentSchema.type === "list" ? parentSchema.keys : undefined;
    if (!keys || !Array.isArray(parent) || !parent.every(isObject)) return step;
    const isNameable = (item: JsonObject): boolean =>
      keys.every((key) => ["string", "number"].includes(typeof (keyValue(item, key, schema) || undefined)));
    const item = value as JsonObject | undefined;
    if (!item || !isNameable(item)) return step;
    const named = itemStep(item, keys, schema);
    return groupItems(parent.filter(isNameable), keys, schema).get(named.id)?.length === 1 ? named : step;
  });
}
