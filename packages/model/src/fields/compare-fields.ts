import { equal } from "../object/equal.js";
import { getOwn, isObject, type JsonObject } from "../object/json.js";
import { childSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { type FieldSet, fieldSet, LEAF } from "./field-set.js";

/** The paths that a write added or gave a new value, and those that it removed. */
export type Comparison = { readonly changed?: FieldSet | undefined; readonly removed?: FieldSet | undefined };

type Parts = Map<string, { value: unknown; schema: Schema }>;

const SAME: Comparison = {};
const ONE_VALUE: Schema = { type: "string" };

/** Compares two values path by path, as the server's field manager does. */
export function compareFields(before: unknown, after: unknown, schema: Schema): Comparison {
  if (before === after) return SAME;
  const [oldParts, newParts] = [partsOf(before, schema), partsOf(after, schema)];
  if (!oldParts && !newParts) {
    if (after === undefined) return { removed: LEAF };
    return equal(before, after) ? SAME : { changed: LEAF };
  }

  const [changed, removed] = [new Map<string, FieldSet>(), new Map<string, FieldSet>()];
  const note = (step: string, part: Comparison): void => {
    if (part.changed) changed.set(step, part.changed);
    if (part.removed) removed.set(step, part.removed);
  };
  for (const [step, part] of newParts ?? []) {
    const old = oldParts?.get(step);
    if (!old || (old.schema === ONE_VALUE) === (part.schema === ONE_VALUE)) {
      note(step, compareFields(old?.value, part.value, part.schema));
    } else {
      note(step, compareFields(old.value, undefined, old.schema));
      note(step, compareFields(undefined, part.value, part.schema));
    }
  }
  for (const [step, old] of oldParts ?? []) {
    if (!newParts?.has(step)) note(step, compareFields(old.value, undefined, old.schema));
  }
  const isReshaped = before !== null && after !== undefined && (!oldParts || !newParts);
  return { changed: fieldSet(isReshaped, changed), removed: fieldSet(after === undefined, removed) };
}

/** The parts of a value that can each have their own manager. Undefined if it is owned whole. */
function partsOf(value: unknown, schema: Schema): Parts | undefined {
  if (schema.type === "list") return Array.isArray(value) ? itemsOf(value, schema) : undefined;
  const isGranular = schema.type === "any" || ((schema.type === "struct" || schema.type === "map") && !schema.atomic);
  if (!isGranular || !isObject(value)) return undefined;
  const parts: Parts = new Map();
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) parts.set(`f:${key}`, { value: value[key], schema: childSchema(schema, key) });
  }
  return parts;
}

function itemsOf(items: readonly unknown[], { keys, set, item: schema }: ListSchema): Parts | undefined {
  if (!keys && !set) return undefined;
  const parts: Parts = new Map();
  for (const value of items) {
    const step = keys ? `k:${JSON.stringify(keyOf(value as JsonObject, keys))}` : `v:${JSON.stringify(value)}`;
    const twin = parts.get(step);
    // Items that share a key are owned together, as one value.
    if (twin?.schema === ONE_VALUE) (twin.value as unknown[]).push(value);
    else parts.set(step, twin ? { value: [twin.value, value], schema: ONE_VALUE } : { value, schema });
  }
  return parts;
}

function keyOf(item: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(keys.map((key) => [key, getOwn(item, key)]));
}

/**
 * What a create is compared with: the type's zero value, as Go writes it. Fields that it already has are
 * not credited as added, which is why `f:spec` has no "." on a built-in kind.
 */
export function zeroValueOf(schema: Schema): unknown {
  if (schema.type !== "struct") return schema.type === "string" ? "" : schema.type === "boolean" ? false : 0;
  const zero: JsonObject = {};
  for (const field of schema.fields.values()) {
    const isCollection = field.schema.type === "list" || field.schema.type === "map";
    if (field.always && !isCollection) zero[field.name] = zeroValueOf(field.schema);
    else if (field.always || (field.required && isCollection)) zero[field.name] = null;
  }
  return zero;
}
