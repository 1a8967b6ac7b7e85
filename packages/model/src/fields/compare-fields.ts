import { equal } from "../object/equal.js";
import type { JsonObject } from "../object/json.js";
import type { Schema } from "../schema/schema.js";
import { type FieldSet, fieldSet, LEAF } from "./field-set.js";
import { ONE_VALUE, partsOf } from "./parts.js";

/** The paths that a write added or gave a new value, and those that it removed. */
export type Comparison = { readonly changed?: FieldSet | undefined; readonly removed?: FieldSet | undefined };

const SAME: Comparison = {};

/** Compares two values path by path, as the server's field manager does. */
export function compareFields(before: unknown, after: unknown, schema: Schema): Comparison {
  if (before === after) return SAME;
  const oldParts = partsOf(before, schema);
  const newParts = partsOf(after, schema);
  if (!oldParts && !newParts) {
    if (after === undefined) return { removed: LEAF };
    return equal(before, after) ? SAME : { changed: LEAF };
  }

  const changed = new Map<string, FieldSet>();
  const removed = new Map<string, FieldSet>();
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
  // Beside a collection, null is an empty one.
  const isReshaped = before !== null && after != null && (!oldParts || !newParts);
  return { changed: fieldSet(isReshaped, changed), removed: fieldSet(after === undefined, removed) };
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
