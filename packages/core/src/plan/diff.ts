import {
  childSchema,
  equalBySchema,
  getOwn,
  groupItems,
  equal,
  isEmpty,
  isObject,
  itemId,
  itemSchema,
  itemStep,
  type JsonObject,
  type Path,
  type Schema,
  type Step,
} from "@deploywright/model";

export type Difference = { readonly path: Path; readonly before: unknown; readonly after: unknown };

/**
 * Where two normalised objects differ. A struct that comes or goes is one difference; maps and keyed lists go by entry.
 * Any other list is one difference, or goes by position if `byPosition` is set.
 */
export function diff(
  before: JsonObject,
  after: JsonObject,
  root: Schema,
  listKeys: (path: Path) => readonly string[] | undefined,
  byPosition = false,
): Difference[] {
  const differences: Difference[] = [];
  const path: Step[] = [];

  function note(a: unknown, b: unknown): void {
    differences.push({ path: [...path], before: a, after: b });
  }

  function at(step: Step, a: unknown, b: unknown, schema: Schema): void {
    if (a === b) return;
    path.push(step);
    if (isObject(a) && isObject(b)) fields(a, b, schema);
    else if (schema.type === "map" && [a, b].every((map) => map === undefined || (isObject(map) && !isEmpty(map))))
      fields((a ?? {}) as JsonObject, (b ?? {}) as JsonObject, schema);
    else if (!equalBySchema(a, b, schema)) {
      const known = schema.type === "list" ? schema.keys : undefined;
      const mayHaveKeys = (known || schema.type === "any") && hasItems(a) && hasItems(b);
      const keys = mayHaveKeys ? (known ?? listKeys(path)) : undefined;
      if (keys) items((a ?? []) as JsonObject[], (b ?? []) as JsonObject[], schema, keys);
      else if (byPosition && Array.isArray(a) && Array.isArray(b))
        for (let i = 0; i < Math.max(a.length, b.length); i++) at(i, a[i], b[i], itemSchema(schema));
      else note(a, b);
    }
    path.pop();
  }

  function fields(a: JsonObject, b: JsonObject, schema: Schema): void {
    for (const key in b) at(key, getOwn(a, key), b[key], childSchema(schema, key));
    for (const key in a) if (!Object.hasOwn(b, key)) at(key, a[key], undefined, childSchema(schema, key));
  }

  function items(a: JsonObject[], b: JsonObject[], list: Schema, keys: readonly string[]): void {
    const item = itemSchema(list);
    const old = groupItems(a, keys, item);
    const fresh = groupItems(b, keys, item);
    const orderOf = (parts: JsonObject[]): string[] =>
      parts.map((part) => itemId(part, keys, item)).filter((id) => old.get(id)?.length === fresh.get(id)?.length);
    const freshOrder = orderOf(b);
    if (orderOf(a).some((id, i) => id !== freshOrder[i])) return note(a, b);

    for (const id of new Set([...fresh.keys(), ...old.keys()])) {
      const was = old.get(id) ?? [];
      const is = fresh.get(id) ?? [];
      const step = itemStep((is[0] ?? was[0]) as JsonObject, keys, item);
      if (was.length <= 1 && is.length <= 1) at(step, was[0], is[0], item);
      else if (!equalBySchema(was, is, list))
        differences.push({ path: [...path, step], before: old.get(id), after: fresh.get(id) });
    }
  }

  fields(before, after, root);
  return differences;
}

/** An empty list that comes or goes has no item to show for it. */
const hasItems = (list: unknown): boolean =>
  list === undefined || (Array.isArray(list) && list.length > 0 && list.every(isObject));

/** Whether live is what was declared, but for more fields, as a server's defaults are. */
export function onlyAddsFields(declared: unknown, live: unknown): boolean {
  if (Array.isArray(declared))
    return (
      Array.isArray(live) &&
      declared.length === live.length &&
      declared.every((item, i) => onlyAddsFields(item, live[i]))
    );
  if (!isObject(declared)) return equal(declared, live ?? null);
  return isObject(live) && Object.keys(declared).every((key) => onlyAddsFields(declared[key], getOwn(live, key)));
}
