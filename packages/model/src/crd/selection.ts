import { isObject } from "../object/json.js";
import type { Check } from "../validation/check.js";
import { type JsonSchema, valuesOf } from "./json-schema.js";

/** A schema cut down to some of its nodes and the ways to them, so that a walk skips the rest of an object. */
export type Selection = {
  readonly schema: JsonSchema;
  readonly isSelected: boolean;
  readonly properties: ReadonlyMap<string, Selection>;
  readonly values: Selection | undefined;
  readonly items: Selection | undefined;
};

/** Undefined if no node is wanted. */
export function selectNodes(
  schema: JsonSchema | undefined,
  isWanted: (schema: JsonSchema) => boolean,
): Selection | undefined {
  if (!schema) return undefined;
  const properties = new Map<string, Selection>();
  for (const name in schema.properties) {
    const child = selectNodes(schema.properties[name], isWanted);
    if (child) properties.set(name, child);
  }
  const values = selectNodes(valuesOf(schema), isWanted);
  const items = selectNodes(schema.items, isWanted);
  const isSelected = isWanted(schema);
  return isSelected || values || items || properties.size > 0
    ? { schema, isSelected, properties, values, items }
    : undefined;
}

/** Calls back for each part of a value that a selected node describes. */
export function visitSelected(
  value: unknown,
  selection: Selection | undefined,
  check: Check,
  visit: (value: unknown, schema: JsonSchema, check: Check) => void,
): void {
  if (!selection || value == null) return;
  const { schema, isSelected, properties, values, items } = selection;
  if (isSelected) visit(value, schema, check);
  if (items && Array.isArray(value)) value.forEach((item, index) => visitSelected(item, items, check.at(index), visit));
  if (!isObject(value)) return;
  for (const key in value) {
    const child = values ?? properties.get(key);
    if (child) visitSelected(value[key], child, check.at(key), visit);
  }
}
