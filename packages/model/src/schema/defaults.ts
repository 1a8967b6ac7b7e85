import { getOwn, isObject, type JsonObject, setOwn } from "../object/json.js";
import { equalBySchema } from "./compare.js";
import { zeroOf } from "./compile.js";
import { type Field, isZero, type Schema, type StructSchema } from "./schema.js";

/** The complete value that the server gives a field when it is absent from `parent`, if any. */
export function defaultOf(field: Field, parent: JsonObject): unknown {
  const value = field.fill?.(parent);
  return typeof value === "object" ? withDefaults(value, field.schema) : value;
}

/** Whether a field of `parent` holds just what the server would fill in. */
export function holdsDefault(field: Field | undefined, parent: JsonObject): boolean {
  return field?.fill !== undefined && equalBySchema(parent[field.name], defaultOf(field, parent), field.schema);
}

/** Fills in a struct's own absent fields, in place. */
export function fillDefaults(value: JsonObject, schema: StructSchema): void {
  for (const field of schema.defaulted) {
    // A CRD may name a field `constructor`.
    if ((schema.custom ? getOwn(value, field.name) : value[field.name]) !== undefined) continue;
    const fallback = defaultOf(field, value);
    if (fallback !== undefined) setOwn(value, field.name, fallback);
  }
}

/** Fills in, in place, the absent fields that the wire format cannot leave out. */
export function fillZeros(value: JsonObject, schema: StructSchema): void {
  for (const field of schema.defaulted) {
    if (!field.always || value[field.name] !== undefined) continue;
    const zero = (value[field.name] = zeroOf(field.schema));
    if (field.schema.type === "struct") fillZeros(zero as JsonObject, field.schema);
  }
}

/** A declared value as the server would store it: explicit zeros gone, defaults filled at every level. */
export function withDefaults(value: unknown, schema: Schema): unknown {
  if (schema.type === "list" && Array.isArray(value)) return value.map((item) => withDefaults(item, schema.item));
  if (!isObject(value)) return value;
  const stored: JsonObject = { ...value };
  if (schema.type === "map" && schema.custom)
    for (const key in value) setOwn(stored, key, withDefaults(value[key], schema.value));
  if (schema.type !== "struct") return stored;
  for (const key in value) {
    const field = schema.fields.get(key);
    if (!field) continue;
    const child = getOwn(value, key);
    if (field.zeroIsAbsent && isZero(child)) delete stored[key];
    else stored[key] = withDefaults(child, field.schema);
  }
  fillDefaults(stored, schema);
  return stored;
}
