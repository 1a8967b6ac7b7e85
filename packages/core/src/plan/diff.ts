import {
  childSchema,
  equalBySchema,
  getOwn,
  groupItems,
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

/** Where two normalised objects differ. A struct that comes or goes is one difference; maps and keyed lists go by entry. */
export function diff(
  before: JsonObject,
  after: JsonObject,
  root: Schema,
  listKeys: (path: Path) => readonly string[] | undefined,
): Difference[] {
  const differences: Difference[] = [];
  const path: Step[] = [];
  const note = (a: unknown, b: unknown): void => void differences.push({ path: [...path], before: a, after: b });

  function at(step: Step, a: unknown, b: unknown, schema: Schema): void {
    if (a === b) return;
    path.push(step);
    if (schema.type === "map" || (isObject(a) && isObject(b)))
      fields((a ?? {}) as JsonObject, (b ?? {}) as JsonObject, schema);
    else if (!equalBySchema(a, b, schema)) {
      const holdsObjects = [a, b].every(
        (list) => list === undefined || (Array.isArray(list) && list.length > 0 && list.every(isObject)),
      );
      const keys =
        schema.type === "list" ? schema.keys : schema.type === "any" && holdsObjects ? listKeys(path) : undefined;
      if (keys) items((a ?? []) as JsonObject[], (b ?? []) as JsonObject[], schema, keys);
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
    const [old, fresh] = [groupItems(a, keys, item), groupItems(b, keys, item)];
    const orderOf = (parts: JsonObject[]): string[] =>
      parts.map((part) => itemId(part, keys, item)).filter((id) => old.get(id)?.length === fresh.get(id)?.length);
    const [oldOrder, freshOrder] = [orderOf(a), orderOf(b)];
    if (oldOrder.some((id, i) => id !== freshOrder[i])) return note(a, b);

    for (const id of new Set([...fresh.keys(), ...old.keys()])) {
      const [was, is] = [old.get(id) ?? [], fresh.get(id) ?? []];
      const step = itemStep((is[0] ?? was[0]) as JsonObject, keys, item);
      if (was.length <= 1 && is.length <= 1) at(step, was[0], is[0], item);
      else if (!equalBySchema(was, is, list))
        differences.push({ path: [...path, step], before: old.get(id), after: fresh.get(id) });
    }
  }

  fields(before, after, root);
  return differences;
}
