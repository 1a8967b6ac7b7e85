// A record is read by its own shape. Its writer may have had a schema that we lack, or lacked one that we have, so
// a list, an atomic struct or an amount may be spelt there in another way than `treeOf` would spell it now.
import {
  ANY,
  attempt,
  childSchema,
  fieldIn,
  getOwn,
  holdsDefault,
  isEmpty,
  isObject,
  isRight,
  itemSchema,
  type JsonObject,
  readQuantity,
  type Schema,
} from "@deploywright/model";
import { digestOf } from "./digest.js";
import { type Branch, COLLAPSED, forEachPart, isCollapsed, type Tree } from "./tree.js";

/** A stored value may differ from what was sent by what the server does to it. A declared one may not. */
export type Side = "declared" | "live";

/** Whether a node of a record stands for this value. */
export function describes(node: Tree, value: unknown, schema: Schema, side: Side): boolean {
  if (value === undefined) return false;
  if (typeof node === "string") {
    const digest = isCollapsed(node) ? node.slice(COLLAPSED.length) : node;
    return (
      digest === digestOf(value, schema) ||
      respellings(value, schema, side).some((other) => digest === digestOf(other, ANY))
    );
  }
  if (Array.isArray(node)) {
    const item = itemSchema(schema);
    return (
      Array.isArray(value) &&
      value.length === node.length &&
      node.every((part, i) => describes(part, value[i], item, side))
    );
  }
  if (Array.isArray(value)) return describesItems(node, value, schema, side);
  return isObject(value) && describesFields(node, value, schema, side);
}

/** What else may have been hashed for a value: with a schema an amount is its size, and without one its text. */
function respellings(value: unknown, schema: Schema, side: Side): unknown[] {
  if (typeof value === "object") return schema.type === "any" ? [] : [value];
  const isAmount = schema.type === "quantity" || schema.type === "resourceAmount";
  if (typeof value !== "string" || !(isAmount || (schema.type === "any" && side === "live"))) return [];
  const amount = attempt(() => readQuantity(value).nanos);
  if (!isRight(amount)) return [];
  if (!isAmount) return [String(amount.right)];
  const size = Number(amount.right) / 1e9;
  return [value, size, String(size), `${size * 1000}m`, `${size / 2 ** 20}Mi`, `${size / 2 ** 30}Gi`];
}

/** A keyed list was recorded by item id. */
function describesItems(node: Branch, items: unknown[], schema: Schema, side: Side): boolean {
  const recorded = Object.values(node);
  let found = 0;
  const isKeyed = forEachPart(items, schema, (id, item, of) => {
    const part = getOwn(node, id);
    found += part !== undefined && describes(part, item, of, side) ? 1 : Number.NaN;
  });
  if (isKeyed) return found === recorded.length;
  return (
    items.length === recorded.length &&
    items.every((item) => recorded.some((part) => describes(part, item, itemSchema(schema), side)))
  );
}

function describesFields(node: Branch, value: JsonObject, schema: Schema, side: Side): boolean {
  for (const [key, part] of Object.entries(node)) {
    const actual = getOwn(value, key);
    if (describes(part, actual, childSchema(schema, key), side)) continue;
    // What is left of a value of which the server dropped a field is still ours.
    if (actual === undefined && side === "live") continue;
    // The normal form leaves out a null, and the zero of a plain field, or has the default in its place.
    const field = fieldIn(schema, key);
    const isOmitted = part === digestOf(null, ANY) || (field?.zeroIsAbsent === true && isZeroNode(part));
    if (!isOmitted || schema.type === "any" || (actual !== undefined && !holdsDefault(field, value))) return false;
  }
  // Without a schema, any field that was not sent may be a default.
  if (schema.type === "any" && side === "live") return true;
  return Object.keys(value).every((key) => Object.hasOwn(node, key) || holdsDefault(fieldIn(schema, key), value));
}

function isZeroNode(node: Tree): boolean {
  return typeof node === "string" ? ["", 0, false].some((zero) => node === digestOf(zero, ANY)) : isEmpty(node);
}
