import {
  childSchema,
  getOwn,
  isObject,
  itemId,
  itemSchema,
  type ItemStep,
  type JsonObject,
  type Path,
  type Schema,
  type Step,
  unkeyed,
  withDefaults,
} from "@deploywright/model";

/** A part of an object, undefined where the object has none, and what is known of it. */
export type Part = { readonly value: unknown; readonly schema: Schema };

export function partAt(value: unknown, schema: Schema, path: Path): Part {
  return path.reduce(stepInto, { value, schema });
}

export function stepInto({ value, schema }: Part, step: Step): Part {
  if (typeof step === "string")
    return { value: isObject(value) ? getOwn(value, step) : undefined, schema: childSchema(schema, step) };
  const item = itemSchema(schema);
  const items = Array.isArray(value) ? value : [];
  if (typeof step === "number") return { value: items[step], schema: item };
  const objects = items.filter(isObject);
  const named = objects.filter((candidate) => itemId(candidate, step.keys, item) === step.id);
  // Items that share a key count as one value.
  if (named.length > 1) return { value: withDefaults(named, schema), schema: unkeyed(schema) };
  const found = named[0] ?? (item.type === "any" ? objects.find((other) => leavesKeyOpen(other, step)) : undefined);
  return { value: found, schema: item };
}

/** Whether an item may be the one named, given that a key field which it leaves out may have a default. */
function leavesKeyOpen(item: JsonObject, { keys, values }: ItemStep): boolean {
  const stated = keys.map((key) => getOwn(item, key));
  return stated.some((value) => value != null) && stated.every((value, i) => value == null || value === values[i]);
}
