// The values' side of server-side apply: what a configuration claims, how it merges, and what goes with a claim.
import { getOwn, isEmpty, isObject, type JsonObject, setOwn } from "../object/json.js";
import { childSchema, fieldIn, itemSchema, type ListSchema, type Schema } from "../schema/schema.js";
import { difference, type FieldSet, fieldSet, intersection, LEAF, union } from "./field-set.js";
import { hasFields, hasItems, partsOf, stepToItem } from "./parts.js";
import { fieldNameOf, fieldStep } from "./steps.js";

/** The paths that applying a value claims. A field that the schema names is claimed only through what it holds. */
export function fieldsOf(value: unknown, schema: Schema): FieldSet | undefined {
  const parts = partsOf(value, schema);
  if (!parts) return LEAF;
  const children = new Map<string, FieldSet>();
  for (const [step, part] of parts) {
    const isBare = isObject(part.value) && isEmpty(part.value);
    const child = union(fieldsOf(part.value, part.schema), isBare || !isNamed(step, schema) ? LEAF : undefined);
    if (child) children.set(step, child);
  }
  return fieldSet(false, children);
}

function isNamed(step: string, schema: Schema): boolean {
  const name = fieldNameOf(step);
  return name !== undefined && fieldIn(schema, name) !== undefined;
}

/** A configuration laid over a live value. Nothing is removed, and the result shares parts with both. */
export function mergeApplied(live: unknown, applied: unknown, schema: Schema): unknown {
  if (applied === undefined) return live;
  // The server reads a null as an empty collection wherever there is one to merge it with.
  if (hasItems(schema) && Array.isArray(live) && live.length > 0) {
    return mergeItems(live, Array.isArray(applied) ? applied : [], schema);
  }
  if (!hasFields(live, schema) || isEmpty(live)) return applied;
  if (!isObject(applied)) return applied === null && schema.type !== "any" ? live : applied;
  const merged: JsonObject = { ...live };
  for (const [key, value] of Object.entries(applied)) {
    setOwn(merged, key, mergeApplied(getOwn(live, key), value, childSchema(schema, key)));
  }
  return merged;
}

/** Applied items come in their own order. Others' items keep their places between them, as far as that allows. */
function mergeItems(live: readonly unknown[], applied: readonly unknown[], list: ListSchema): unknown[] {
  const liveSteps = live.map((item) => stepToItem(item, list));
  const steps = applied.map((item) => stepToItem(item, list));
  const isApplied = new Set(steps);
  // Live items that share a key are replaced, not merged with.
  const liveByStep = new Map<string, unknown>();
  liveSteps.forEach((step, index) => liveByStep.set(step, liveByStep.has(step) ? undefined : live[index]));
  const shared = steps.filter((step) => liveByStep.has(step));

  const merged: unknown[] = [];
  let position = 0;
  let sharedDone = 0;
  const passLiveItems = (awaited: string | undefined): void => {
    for (; position < live.length && (awaited === undefined || liveSteps[position] !== awaited); position++) {
      if (!isApplied.has(liveSteps[position]!)) merged.push(live[position]);
    }
  };
  steps.forEach((step, index) => {
    passLiveItems(shared[sharedDone]);
    merged.push(mergeApplied(liveByStep.get(step), applied[index], list.item));
    if (step !== shared[sharedDone]) return;
    sharedDone++;
    position++;
  });
  passLiveItems(undefined);
  return merged;
}

/**
 * A merged value without what its manager applied `before`, unless someone still has it among `owned`. An item goes
 * whole, with what others added to it. So does a named field that is left with nothing that anyone owns.
 */
export function pruneApplied(
  merged: unknown,
  before: FieldSet | undefined,
  owned: FieldSet | undefined,
  schema: Schema,
): unknown {
  if (!before) return merged;
  const dropped = difference(withNamedFields(before, schema), withNamedFields(owned, schema));
  const present = withNamedFields(fieldsOf(merged, schema), schema);
  return without(merged, intersection(present, dropped), schema);
}

/** The set, plus each named field that it has a path through. */
function withNamedFields(set: FieldSet | undefined, schema: Schema): FieldSet | undefined {
  if (!set) return undefined;
  const children = new Map<string, FieldSet>();
  for (const [step, child] of set.children) {
    const name = fieldNameOf(step);
    const beneath = withNamedFields(child, name === undefined ? itemSchema(schema) : childSchema(schema, name))!;
    children.set(step, isNamed(step, schema) ? union(beneath, LEAF)! : beneath);
  }
  return fieldSet(set.isMember, children);
}

/** A collection that loses its last part becomes null, as it does on a server. */
function without(value: unknown, paths: FieldSet | undefined, schema: Schema): unknown {
  if (!paths) return value;
  if (hasItems(schema) && Array.isArray(value)) {
    const items = value.flatMap((item: unknown) => {
      const beneath = paths.children.get(stepToItem(item, schema));
      return beneath?.isMember ? [] : [without(item, beneath, schema.item)];
    });
    return items.length > 0 ? items : null;
  }
  if (!hasFields(value, schema)) return value;
  const kept: JsonObject = {};
  for (const [key, child] of Object.entries(value)) {
    const beneath = paths.children.get(fieldStep(key));
    if (!beneath?.isMember) setOwn(kept, key, without(child, beneath, childSchema(schema, key)));
  }
  return isEmpty(kept) ? null : kept;
}
