import { clone, getOwn, isObject, type JsonObject, setOwn } from "@deploywright/model";

/** A node of a CRD's `openAPIV3Schema`. */
export type OpenApiSchema = {
  type?: string;
  nullable?: boolean;
  default?: unknown;
  enum?: unknown[];
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema;
  required?: string[];
  items?: OpenApiSchema;
  [keyword: string]: unknown;
};

/** Says that a CRD cannot express the node at hand. */
export type Refuse = (problem: string) => never;

export const PRESERVE_UNKNOWN = "x-kubernetes-preserve-unknown-fields";
export const INT_OR_STRING = "x-kubernetes-int-or-string";

/** The keywords that check a scalar, or the size of a list or map. They may stand inside `anyOf`. */
export const VALUE_RULES = [
  "enum",
  "format",
  "pattern",
  "minLength",
  "maxLength",
  "allOf",
  "anyOf",
  "oneOf",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
];

/** The entries of a node whose keyword passes a test. */
export function keywords(node: JsonObject, wanted: (keyword: string) => boolean): OpenApiSchema {
  return Object.fromEntries(Object.entries(node).filter(([keyword, value]) => value !== undefined && wanted(keyword)));
}

/** Fills in a value's defaults, in place, as the server does. */
export function fillDefaults<T>(value: T, schema: OpenApiSchema): T {
  if (Array.isArray(value) && schema.items) for (const item of value) fillDefaults(item, schema.items);
  if (!isObject(value)) return value;
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    const given = getOwn(value, name);
    const isAbsent = given === undefined || (given === null && !property.nullable);
    if (isAbsent && property.default !== undefined) setOwn(value, name, clone(property.default));
    fillDefaults(getOwn(value, name), property);
  }
  if (schema.additionalProperties)
    for (const entry of Object.values(value)) fillDefaults(entry, schema.additionalProperties);
  return value;
}

/** Takes out, in place, the fields that the server would not store. */
export function dropUnknown<T>(value: T, schema: OpenApiSchema): T {
  if (Array.isArray(value) && schema.items) for (const item of value) dropUnknown(item, schema.items);
  if (!isObject(value)) return value;
  for (const [name, field] of Object.entries(value)) {
    const known = getOwn(schema.properties ?? {}, name) ?? schema.additionalProperties;
    const isResourceField =
      schema["x-kubernetes-embedded-resource"] && ["apiVersion", "kind", "metadata"].includes(name);
    if (isResourceField) continue;
    if (known) dropUnknown(field, known);
    else if (!schema[PRESERVE_UNKNOWN]) delete value[name];
  }
  return value;
}
