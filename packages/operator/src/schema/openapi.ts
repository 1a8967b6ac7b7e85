import type { JsonObject } from "@deploywright/model";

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
