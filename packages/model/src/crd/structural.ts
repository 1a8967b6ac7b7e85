// What the server demands of a CRD's schema. Each function judges one node, whose children have been read.
import { isObject } from "../object/json.js";
import type { JsonSchema } from "./json-schema.js";
import type { SchemaSite } from "./schema-site.js";

export const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const LIST_TYPES = ["atomic", "set", "map"];
const MAP_TYPES = ["atomic", "granular"];
const LIST_TYPE = "x-kubernetes-list-type";
const MAP_KEYS = "x-kubernetes-list-map-keys";
const MAP_TYPE = "x-kubernetes-map-type";
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED = "x-kubernetes-embedded-resource";
const INT_OR_STRING = "x-kubernetes-int-or-string";

const STRUCTURE_KEYWORDS = [
  "type",
  "additionalProperties",
  "nullable",
  PRESERVE,
  EMBEDDED,
  INT_OR_STRING,
  LIST_TYPE,
  MAP_KEYS,
  MAP_TYPE,
  "x-kubernetes-validations",
] as const;

/** A node that describes a value. */
export function checkStructure(schema: JsonSchema, site: SchemaSite): void {
  const { type } = schema;
  checkAnyNode(schema, site);
  if (schema[EMBEDDED]) checkEmbedded(schema, site);
  else if (!type && !schema[INT_OR_STRING] && !schema[PRESERVE])
    site.missing("type", `is required, unless the node has ${INT_OR_STRING} or ${PRESERVE}`);
  if (type === "array" && !schema.items) site.missing("items", "is required for an array");
  if (schema[INT_OR_STRING]) {
    for (const keyword of [PRESERVE, EMBEDDED] as const)
      if (schema[keyword]) site.invalid(keyword, `cannot stand beside ${INT_OR_STRING}`);
  }
  if (schema[MAP_TYPE] !== undefined) {
    site.expect("type", type, "object", `beside ${MAP_TYPE}`);
    site.oneOf(MAP_TYPE, schema[MAP_TYPE], MAP_TYPES);
  }
  if (schema[MAP_KEYS]) site.expect(LIST_TYPE, schema[LIST_TYPE], "map", `beside ${MAP_KEYS}`);
  if (schema[LIST_TYPE] !== undefined) checkListType(schema, site);
}

function checkAnyNode(schema: JsonSchema, site: SchemaSite): void {
  if (schema.declared && (schema.additionalProperties ?? true) !== true)
    site.forbidden("additionalProperties", "cannot stand beside properties");
  if (schema[PRESERVE] === false) site.invalid(PRESERVE, "must be true, or left out");
}

function checkEmbedded(schema: JsonSchema, site: SchemaSite): void {
  site.expect("type", schema.type, "object", "for an embedded resource");
  if (schema.additionalProperties !== undefined)
    site.forbidden("additionalProperties", "is not allowed in an embedded resource");
  if (!schema.declared && !schema[PRESERVE])
    site.missing("properties", `is required in an embedded resource, unless it has ${PRESERVE}`);
  checkMetaFields(schema, site);
}

function checkMetaFields({ properties }: JsonSchema, site: SchemaSite): void {
  for (const [name, type] of Object.entries({ apiVersion: "string", kind: "string", metadata: "object" })) {
    const property = properties?.[name];
    if (property && property.type !== type) site.invalid(`properties[${name}].type`, `must be ${type}`);
  }
}

function checkListType(schema: JsonSchema, site: SchemaSite): void {
  const { items, [LIST_TYPE]: listType } = schema;
  site.expect("type", schema.type, "array", `beside ${LIST_TYPE}`);
  site.oneOf(LIST_TYPE, listType, LIST_TYPES);
  if (listType === "map" && !schema[MAP_KEYS]) site.missing(MAP_KEYS, "is required for a list of type map");
  if (!items || (listType !== "map" && listType !== "set")) return;
  if (items.nullable) site.forbidden("items.nullable", `is not allowed in a list of type ${listType}`);
  if (listType === "map") checkMapKeys(items, schema[MAP_KEYS] ?? [], site);
  else if (items.type === "array" && (items[LIST_TYPE] ?? "atomic") !== "atomic")
    site.invalid(`items.${LIST_TYPE}`, "must be atomic in a list of type set");
  else if (items.type === "object" && items[MAP_TYPE] !== "atomic")
    site.invalid(`items.${MAP_TYPE}`, "must be atomic in a list of type set");
}

function checkMapKeys(items: JsonSchema, keys: readonly string[], site: SchemaSite): void {
  if (items.type !== "object") return site.invalid("items.type", "must be object in a list of type map");
  if (keys.length > 1 && new Set(keys).size < keys.length) site.invalid(MAP_KEYS, "may not name a key twice");
  if (keys.some((key) => !items.properties?.[key])) site.invalid(MAP_KEYS, "must name only properties of the items");
  for (const key of keys) {
    const property = items.properties?.[key];
    if (!property) continue;
    if (property.type === "array" || property.type === "object")
      site.invalid(`items.properties[${key}].type`, "must be a scalar, since it is a key of the list");
    if (property.default === undefined && !items.required?.includes(key))
      site.missing(`items.properties[${key}].default`, "is required for a key of the list, unless the key is required");
    if (property.nullable) site.forbidden(`items.properties[${key}].nullable`, "is not allowed for a key of the list");
  }
}

/** A node within allOf, anyOf, oneOf or not. */
export function checkBranch(schema: JsonSchema, site: SchemaSite): void {
  const problem = "is not allowed in allOf, anyOf, oneOf or not. State it outside them";
  for (const keyword of STRUCTURE_KEYWORDS) if (schema[keyword]) site.forbidden(keyword, problem);
  checkAnyNode(schema, site);
  if (schema.default !== undefined) site.forbidden("default", problem);
  if (schema.declared?.names.includes("metadata")) site.forbidden("properties[metadata]", problem);
}

/** Whether the branches of an anyOf, as they were written, say just "an integer or a string". */
export function isIntOrStringPair(branches: readonly unknown[]): boolean {
  const isOnly = (branch: unknown, type: string): boolean =>
    isObject(branch) &&
    branch.type === type &&
    Object.keys(branch).every((key) => key === "type" || (key === PRESERVE ? branch[key] == null : !branch[key]));
  return branches.length === 2 && isOnly(branches[0], "integer") && isOnly(branches[1], "string");
}

/** What holds only for the schema of the whole object. */
export function checkRoot(schema: JsonSchema, hasStatus: boolean, site: SchemaSite): void {
  if (schema.type && schema.type !== "object") site.invalid("type", "must be object at the root");
  if (schema.nullable) site.forbidden("nullable", "is not allowed at the root");
  if (schema.additionalProperties !== undefined) site.forbidden("additionalProperties", "is not allowed at the root");
  if (!schema[EMBEDDED]) checkMetaFields(schema, site);
  for (const name of ["apiVersion", "kind", "metadata"])
    forbidDefaults(schema.properties?.[name], `properties[${name}]`, site);

  const metadata = schema.properties?.metadata;
  if (metadata && !restrictsOnlyNames(metadata))
    site.forbidden("properties[metadata]", "may restrict only name and generateName");
  // A status write is checked against the schema of status alone, which these would reach past.
  const { minProperties, maxProperties } = schema.bounds ?? {};
  const spanning = [schema.junctors, schema.enum, schema.default, minProperties, maxProperties, schema[MAP_TYPE]];
  if (hasStatus && (spanning.some((value) => value !== undefined) || schema[EMBEDDED] || schema[INT_OR_STRING]))
    site.invalid("", "may have only properties, required and rules at the root, since there is a status subresource");
  checkComplete(schema, schema, "", site);
}

function restrictsOnlyNames({ type: _type, default: _default, declared, ...rest }: JsonSchema): boolean {
  return (
    (declared?.names ?? []).every((name) => name === "name" || name === "generateName") &&
    Object.values(rest).every((value) => !value)
  );
}

function forbidDefaults(schema: JsonSchema | undefined, path: string, site: SchemaSite): void {
  if (schema?.default !== undefined) site.forbidden(`${path}.default`, "is not allowed for the object's own metadata");
  for (const name in schema?.properties) forbidDefaults(schema.properties[name], `${path}.properties[${name}]`, site);
}

/** Whatever a branch names must be described outside it. The server follows this only from the root's own junctors. */
function checkComplete(branch: JsonSchema, schema: JsonSchema | undefined, path: string, site: SchemaSite): void {
  if (!schema) return site.missing(path.slice(1), "is required, since allOf, anyOf, oneOf or not names it");
  const { allOf = [], anyOf = [], oneOf = [], not } = branch.junctors ?? {};
  for (const inner of [...allOf, ...anyOf, ...oneOf, ...(not ? [not] : [])]) checkComplete(inner, schema, path, site);
  if (branch === schema) return;
  if (branch.items) checkComplete(branch.items, schema.items, `${path}.items`, site);
  for (const name in branch.properties)
    checkComplete(branch.properties[name]!, schema.properties?.[name], `${path}.properties[${name}]`, site);
}
