import { getIn, isObject } from "../object/json.js";
import { dottedPath } from "../path/path.js";
import { isMetaField, type JsonSchema, propertyOf } from "./json-schema.js";
import type { SchemaSite } from "./schema-site.js";
import { findValueFaults } from "./values.js";

/**
 * A default must be valid, and lose nothing to pruning. Patterns and rules are left out, as they would have to be
 * compiled. `count` is called for each value that the default expands to.
 */
export function checkDefault(schema: JsonSchema, site: SchemaSite, count: (steps?: number) => void): void {
  const isPruned = losesFields(schema.default, schema, false, count);
  // The server does not look at these.
  if (site.isWithin("additionalProperties")) return;
  if (isPruned) return site.invalid("default", "has fields that its schema lacks");
  if (schema["x-kubernetes-int-or-string"]) return;
  if (site.depth === 0 || schema["x-kubernetes-embedded-resource"]) {
    for (const field of ["apiVersion", "kind"])
      if (!getIn(schema.default, [field])) site.missing(`default.${field}`, "is required in a whole object");
  }
  for (const { position, reason, message } of findValueFaults(schema.default, schema, { spend: count }))
    site.report(reason, dottedPath(["default", ...position]), message);
}

function losesFields(value: unknown, schema: JsonSchema | undefined, inherited: boolean, count: () => void): boolean {
  if (typeof value !== "object" || value === null) return false;
  const preserves = inherited || schema?.["x-kubernetes-preserve-unknown-fields"] === true;
  if (Array.isArray(value)) {
    return value.some((item) => {
      count();
      return losesFields(item ?? schema?.items?.default, schema?.items, preserves, count);
    });
  }
  if (!isObject(value)) return false;
  for (const key in value) {
    count();
    if (schema?.["x-kubernetes-embedded-resource"] && isMetaField(key)) continue;
    const property = schema && propertyOf(schema, key);
    const isKnown = property !== undefined || schema?.additionalProperties !== undefined;
    if (isKnown ? losesFields(value[key] ?? property?.default, property, false, count) : !preserves) return true;
  }
  // The defaults beneath have been checked. They are walked for their size alone.
  for (const key in schema?.properties) {
    const property = schema.properties[key]!;
    count();
    if (!Object.hasOwn(value, key)) losesFields(property.default, property, false, count);
  }
  return false;
}
