import {
  ANY,
  childSchema,
  groupItems,
  hashText,
  isObject,
  type Schema,
  scramble,
  setOwn,
  unkeyed,
  utf8Length,
  withDefaults,
} from "@deploywright/model";
import { digestOf } from "./digest.js";

/**
 * The declared paths, in the object's own shape, with a digest in place of each value. A keyed list is an object
 * by item id. A list of objects without a schema stays a list, since its keys may become known only later.
 */
export type Tree = string | Branch | Tree[];
export type Branch = { [key: string]: Tree };

/** Starts the digest that stands for a whole subtree. */
export const COLLAPSED = "*";

/** In a Secret's record, in place of each digest. */
export const NO_DIGEST = "";
/** In a Secret's record: someone else owned the path, with our value, when we wrote. */
export const ADOPTED = "=";

export type Digester = (value: unknown, schema: Schema) => string;

/** Calls back for each part of a value that has a path of its own. Returns false if it is one value. */
export function forEachPart(
  value: unknown,
  schema: Schema,
  visit: (key: string, part: unknown, schema: Schema) => void,
): boolean {
  if (schema.type === "list") {
    if (!schema.keys || !Array.isArray(value)) return false;
    for (const [id, group] of groupItems(value, schema.keys, schema.item)) {
      if (group.length === 1) visit(id, group[0], schema.item);
      else visit(id, withDefaults(group, schema), unkeyed(schema));
    }
    return true;
  }
  if (!isObject(value) || (schema.type === "struct" && schema.atomic)) return false;
  for (const key in value) visit(key, value[key], childSchema(schema, key));
  return true;
}

export function treeOf(value: unknown, schema: Schema, digest: Digester = digestOf): Tree {
  if (typeof value !== "object") return digest(value, schema);
  if (schema.type === "any" && Array.isArray(value) && value.every(isObject))
    return value.map((item) => treeOf(item, ANY, digest));
  const branch: Branch = {};
  return forEachPart(value, schema, (key, part, of) => setOwn(branch, key, treeOf(part, of, digest)))
    ? branch
    : digest(value, schema);
}

export const isBranch = (tree: Tree | undefined): tree is Branch => isObject(tree);
export const isCollapsed = (tree: Tree | undefined): tree is string =>
  typeof tree === "string" && tree.startsWith(COLLAPSED);

/** The number that stands for a path in {@link shapeOf}, given its parent's. */
export function pathHash(parent: number, keyHash: number): number {
  return scramble(Math.imul(parent, 31) + keyHash);
}

/** 32 bits of the set of paths in a tree, so that "are the same paths declared?" needs no parsing. */
export function shapeOf(tree: Tree, parent = 0): number {
  let sum = 0;
  if (!isBranch(tree)) return sum;
  for (const key in tree) {
    const path = pathHash(parent, hashText(key));
    sum = (sum + path + shapeOf(tree[key] as Tree, path)) | 0;
  }
  return sum;
}

/** The bytes of a tree as JSON, or slightly more. It stops counting once past `enough`. */
function sizeOf(tree: Tree, enough = Infinity): number {
  if (typeof tree === "string") return tree.length + 2;
  let size = 2;
  if (Array.isArray(tree)) return tree.reduce((sum: number, item) => sum + 1 + sizeOf(item, enough - sum), size);
  for (const key in tree) {
    size += entrySize(key) + sizeOf(tree[key] as Tree, enough - size);
    if (size > enough) break;
  }
  return size;
}

const entrySize = (key: string): number => utf8Length(JSON.stringify(key)) + 2;
const COLLAPSED_SIZE = '"*12345678"'.length;

/** The tree within a budget of bytes. Its smallest parts stay whole, and what does not fit collapses. */
export function shrink(tree: Tree, value: unknown, schema: Schema, budget: number, digest: Digester): Tree {
  if (sizeOf(tree, budget) <= budget) return tree;
  const parts: { key: string; part: unknown; schema: Schema; size: number }[] = [];
  let spare = budget - 2;
  if (isBranch(tree)) {
    forEachPart(value, schema, (key, part, of) => {
      if (spare >= 0) spare -= entrySize(key) + COLLAPSED_SIZE;
      if (spare >= 0) parts.push({ key, part, schema: of, size: sizeOf(tree[key] as Tree, budget) });
    });
  }
  if (spare < 0 || !isBranch(tree)) return COLLAPSED + digest(value, schema);

  const branch: Branch = {};
  for (const { key, part, schema: of } of parts.sort((a, b) => a.size - b.size)) {
    const shrunk = shrink(tree[key] as Tree, part, of, spare + COLLAPSED_SIZE, digest);
    spare -= sizeOf(shrunk) - COLLAPSED_SIZE;
    setOwn(branch, key, shrunk);
  }
  return branch;
}
