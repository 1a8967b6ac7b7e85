// No library on npm knows Kubernetes' strategic merge, which needs the field table.
import {
  childSchema,
  DeploywrightError,
  fieldIn,
  getOwn,
  isObject,
  type JsonObject,
  type ListSchema,
  quote,
  type Schema,
  setOwn,
} from "@deploywright/model";
import { withoutNullFields } from "./merge-patch.js";

const PATCH = "$patch";
const RETAIN_KEYS = "$retainKeys";
const ORDER = "$setElementOrder/";
const DELETE = "$deleteFromPrimitiveList/";

/** A strategic merge patch, with its directives. The result shares parts with both arguments. */
export function strategicPatch(target: JsonObject, patch: JsonObject, schema: Schema): JsonObject {
  const { [PATCH]: directive, [RETAIN_KEYS]: retained, ...fields } = patch;
  if (directive === "replace") return fields;
  if (directive === "delete") return {};
  if (directive !== undefined) throw unknownDirective(directive);

  const merged = retained === undefined ? { ...target } : retainKeys(target, retained, fields);
  for (const [key, value] of Object.entries(fields)) {
    if (key.startsWith(ORDER)) orderList(merged, key.slice(ORDER.length), value, fields, schema);
    else if (!key.startsWith(DELETE) && !Object.hasOwn(fields, ORDER + key)) mergeField(merged, key, value, schema);
  }
  for (const [key, value] of Object.entries(fields)) {
    if (key.startsWith(DELETE)) deleteScalars(merged, key.slice(DELETE.length), value);
  }
  return merged;
}

function mergeField(target: JsonObject, key: string, patch: unknown, parent: Schema): void {
  const current = getOwn(target, key);
  const schema = childSchema(parent, key);
  let value: unknown;
  if (isObject(current) && isObject(patch)) {
    value = fieldIn(parent, key)?.patchReplace ? patch : strategicPatch(current, patch, schema);
  } else if (Array.isArray(current) && Array.isArray(patch)) {
    value = isMerged(schema) ? mergeList(current, patch, schema).items : patch;
  } else if (patch !== null) value = withoutDirectives(withoutNullFields(patch));
  if (value === undefined) delete target[key];
  else setOwn(target, key, value);
}

const isMerged = (schema: Schema): schema is ListSchema => schema.type === "list" && schema.patchMerge === true;

/** A value that has nothing to merge with. Whatever holds a `$patch` in it is dropped. */
function withoutDirectives(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (Object.hasOwn(value, PATCH)) return undefined;
  const entries = Object.entries(value).map(([key, child]) => [key, withoutDirectives(child)] as const);
  return Object.fromEntries(entries.filter(([, child]) => child !== undefined));
}

function retainKeys(target: JsonObject, retained: unknown, patch: JsonObject): JsonObject {
  if (!Array.isArray(retained)) throw malformed(`${RETAIN_KEYS} must be a list`);
  const isDirective = (key: string): boolean => key.startsWith(ORDER) || key.startsWith(DELETE);
  const stray = Object.keys(patch).find((key) => patch[key] !== null && !isDirective(key) && !retained.includes(key));
  if (stray !== undefined) throw malformed(`it sets ${quote(stray)}, which its ${RETAIN_KEYS} lacks`);
  return Object.fromEntries(Object.entries(target).filter(([key]) => retained.includes(key)));
}

function deleteScalars(target: JsonObject, key: string, unwanted: unknown): void {
  const current = getOwn(target, key);
  if (!Array.isArray(unwanted)) throw malformed(`${quote(DELETE + key)} must be a list`);
  if (!Array.isArray(current)) return;
  const dropped = new Set<unknown>(unwanted);
  target[key] = current.filter((item) => !dropped.has(item));
}

/** What tells an item from the others: its merge key, or in a list of scalars the item itself. */
function idOf(item: unknown, { mergeKey }: ListSchema): unknown {
  if (mergeKey === undefined) return item;
  const id = isObject(item) ? getOwn(item, mergeKey) : undefined;
  if (id === undefined) throw unworkable(`an item of a list lacks its merge key, ${mergeKey}`);
  return id;
}

/** `unordered` has the items that were there, and then the new ones. */
function mergeList(
  current: readonly unknown[],
  patch: readonly unknown[],
  list: ListSchema,
): { items: unknown[]; unordered: unknown[] } {
  if (list.mergeKey === undefined) {
    const unordered = [...new Set([...current, ...patch])];
    return { items: inOrder(unordered, patch, current, list), unordered };
  }
  const directiveOf = (item: unknown): unknown => (isObject(item) ? item[PATCH] : undefined);
  const stray = patch.map(directiveOf).find((name) => name !== undefined && name !== "delete" && name !== "replace");
  if (stray !== undefined) throw unknownDirective(stray);
  const deleted = new Set(patch.filter((item) => directiveOf(item) === "delete").map((item) => idOf(item, list)));
  const stated = patch.filter((item) => directiveOf(item) === undefined);
  if (patch.some((item) => directiveOf(item) === "replace")) return { items: stated, unordered: stated };

  const kept = current.filter((item) => !deleted.has(idOf(item, list)));
  const unordered = [...kept];
  const places = placesIn(kept, list);
  for (const item of stated) {
    const place = places.get(idOf(item, list));
    if (place === undefined) places.set(idOf(item, list), unordered.push(item) - 1);
    else unordered[place] = strategicPatch(unordered[place] as JsonObject, item as JsonObject, list.item);
  }
  return { items: inOrder(unordered, stated, kept, list), unordered };
}

/** Merges a list that has a `$setElementOrder`. */
function orderList(target: JsonObject, key: string, order: unknown, patch: JsonObject, parent: Schema): void {
  const list = childSchema(parent, key);
  const current = getOwn(target, key);
  const stated = getOwn(patch, key);
  const isList = (value: unknown): value is unknown[] | undefined => value === undefined || Array.isArray(value);
  if (list.type !== "list" || !Array.isArray(order) || !isList(current) || !isList(stated)) {
    throw unworkable(`${quote(ORDER + key)} and what it orders must be lists`);
  }
  const added = withoutDirectives(stated ?? []) as unknown[];
  const places = placesIn(order, list);
  const ranks = added.map((item) => places.get(idOf(item, list)) ?? -1);
  if (order.length > 0 && ranks.some((rank, index) => rank <= (ranks[index - 1] ?? -1))) {
    throw unworkable(`the items of ${quote(key)} are not in the order of ${quote(ORDER + key)}`);
  }
  if (!current && !stated) return;
  const merged = current && stated && isMerged(list) ? mergeList(current, stated, list) : undefined;
  // The server merges in place, so a new item takes over the rank of a place that a deleted one has freed.
  const before = merged?.unordered.slice(0, current!.length) ?? current ?? [];
  setOwn(target, key, inOrder(merged?.items ?? (stated ? added : current!), order, before, list));
}

/** Where each id first stands. */
function placesIn(items: readonly unknown[], list: ListSchema): Map<unknown, number> {
  return new Map(items.map((item, index) => [idOf(item, list), index] as const).reverse());
}

/** Items that `wanted` names follow its order. Each other one goes before the first of those that it was `before`. */
function inOrder(
  items: readonly unknown[],
  wanted: readonly unknown[],
  before: readonly unknown[],
  list: ListSchema,
): unknown[] {
  const wantedPlaces = placesIn(wanted, list);
  const oldPlaces = placesIn(before, list);
  const wantedPlace = (item: unknown): number => wantedPlaces.get(idOf(item, list)) ?? -1;
  const oldPlace = (item: unknown): number => oldPlaces.get(idOf(item, list)) ?? -1;
  const named = items.filter((item) => wantedPlace(item) >= 0).sort((a, b) => wantedPlace(a) - wantedPlace(b));
  const others = items.filter((item) => wantedPlace(item) < 0).sort((a, b) => oldPlace(a) - oldPlace(b));

  const ordered: unknown[] = [];
  let next = 0;
  for (const item of named) {
    while (next < others.length && oldPlace(others[next]) >= 0 && oldPlace(others[next]) < oldPlace(item)) {
      ordered.push(others[next++]);
    }
    ordered.push(item);
  }
  return [...ordered, ...others.slice(next)];
}

const malformed = (problem: string): DeploywrightError =>
  new DeploywrightError("BadRequest", `the patch is malformed: ${problem}`);

/** The server answers these with a 500, though the fault is the patch's. */
const unworkable = (problem: string): DeploywrightError =>
  new DeploywrightError("InternalError", `the patch cannot be merged: ${problem}`, { retryable: false });

const unknownDirective = (directive: unknown): DeploywrightError =>
  unworkable(`${PATCH} must be replace or delete, not ${JSON.stringify(directive)}`);
