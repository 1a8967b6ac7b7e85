// Which of a child's fields its operator has declared. The planner's record on the child says so.
import { forEachPart, isBranch, isRecordKey, readRecord, RECORD_PREFIX, type Tree } from "@deploywright/core";
import { ANY, getOwn, isObject, type KubeObject, type Schema } from "@deploywright/model";

/** The record on an object, if exactly one manager keeps one. */
export function recordOn({ metadata }: KubeObject): { manager: string; tree: Tree } | undefined {
  const [entry, another] = Object.entries(metadata.annotations ?? {}).filter(([key]) => isRecordKey(key));
  const tree = entry && !another ? readRecord(entry[1]) : undefined;
  return entry && tree && { manager: entry[0].slice(RECORD_PREFIX.length), tree };
}

/** The parts of a value that a tree has, in the tree's order. */
function declaredParts(value: unknown, schema: Schema, tree: Tree): [string, unknown, Schema, Tree][] | undefined {
  if (Array.isArray(tree) && Array.isArray(value))
    return value.flatMap((item, index) => (tree[index] === undefined ? [] : [[String(index), item, ANY, tree[index]]]));
  if (!isBranch(tree)) return undefined;
  const parts = new Map<string, [unknown, Schema]>();
  if (!forEachPart(value, schema, (key, part, of) => parts.set(key, [part, of]))) return undefined;
  return Object.keys(tree).flatMap((key) => (parts.has(key) ? [[key, ...parts.get(key)!, getOwn(tree, key)!]] : []));
}

/** A value without what others, or the server, have added to it. */
export function declaredOf(value: unknown, schema: Schema, tree: Tree): unknown {
  const parts = declaredParts(value, schema, tree);
  if (!parts) return value;
  const kept = parts.map(([key, ...part]) => [key, declaredOf(...part)] as const);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

export type Position = readonly (string | number)[];

/** Where a value's declared texts and numbers are, but for the keys of list items: a new key makes another item. */
export function declaredPositions(
  value: unknown,
  schema: Schema,
  tree: Tree,
  keys: readonly string[] = [],
): Position[] {
  const parts = declaredParts(value, schema, tree);
  if (!parts) return isBranch(tree) ? [] : firstScalarIn(value);
  // Without a schema, the planner may go by an item's name.
  const itemKeys = schema.type === "list" ? (schema.keys ?? []) : ["name"];
  return parts.flatMap(([key, part, of, subtree]) => {
    const step = Array.isArray(value) ? value.indexOf(part) : key;
    if (step === -1 || keys.includes(key) || (typeof step === "number" && !isObject(part))) return [];
    return declaredPositions(part, of, subtree, typeof step === "number" ? itemKeys : []).map((rest) => [
      step,
      ...rest,
    ]);
  });
}

/** A value that is declared whole is restored whole, so one edit will do. */
function firstScalarIn(value: unknown): Position[] {
  if (typeof value === "string" || typeof value === "number") return [[]];
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.entries(value).flatMap(([key, part]) =>
    firstScalarIn(part).map((rest) => [Array.isArray(value) ? Number(key) : key, ...rest]),
  );
  return inner.slice(0, 1);
}
