import { getOwn, isObject, type JsonObject } from "../object/json.js";
import { childSchema, fieldIn, type ListSchema, type Schema } from "../schema/schema.js";
import { fieldStep, keyStep, valueStep } from "./steps.js";

/** Whether a value is an object whose fields can each have their own manager. */
export function hasFields(value: unknown, schema: Schema): value is JsonObject {
  const isGranular = schema.type === "any" || ((schema.type === "struct" || schema.type === "map") && !schema.atomic);
  return isGranular && isObject(value);
}

/** Whether each item of such a list can have its own manager. */
export function hasItems(schema: Schema): schema is ListSchema {
  return schema.type === "list" && (schema.keys !== undefined || schema.set);
}

/** The step to an item of a list that {@link hasItems}. A key field that is left out takes its default. */
export function stepToItem(item: unknown, { keys, item: schema }: ListSchema): string {
  if (!keys) return valueStep(item);
  const fields = isObject(item) ? item : {};
  return keyStep(
    keys,
    keys.map((key) => getOwn(fields, key) ?? fieldIn(schema, key)?.fill?.(fields)),
  );
}

/** The parts of a value, by their steps. */
export type Parts = Map<string, { value: unknown; schema: Schema }>;

/** The schema of items that share a key, which are owned together. */
export const ONE_VALUE: Schema = { type: "string" };

/** The parts of a value that can each have their own manager. Undefined if it is owned whole. */
export function partsOf(value: unknown, schema: Schema): Parts | undefined {
  if (hasItems(schema)) return Array.isArray(value) ? itemsOf(value, schema) : undefined;
  if (!hasFields(value, schema)) return undefined;
  const parts: Parts = new Map();
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) parts.set(fieldStep(key), { value: value[key], schema: childSchema(schema, key) });
  }
  return parts;
}

function itemsOf(items: readonly unknown[], list: ListSchema): Parts {
  const parts: Parts = new Map();
  for (const value of items) {
    const step = stepToItem(value, list);
    const twin = parts.get(step);
    if (twin?.schema === ONE_VALUE) (twin.value as unknown[]).push(value);
    else parts.set(step, twin ? { value: [twin.value, value], schema: ONE_VALUE } : { value, schema: list.item });
  }
  return parts;
}
