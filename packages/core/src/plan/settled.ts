// Nearly every plan finds nothing to do. This proves that without building the merged object, and gives up at
// the first doubt. A property test holds it to the full planner's answer.
import { equal } from "../object/equal.js";
import { hashText } from "../object/hash.js";
import { getOwn, isObject, type JsonObject } from "../object/json.js";

import { itemNode, writersOf } from "../record/managed-fields.js";
import { readHeader, RECORD_PREFIX } from "../record/record.js";
import { pathHash } from "../record/tree.js";
import { equalBySchema } from "../schema/compare.js";
import { itemId, itemStep } from "../schema/items.js";
import { ANY, isZero, type ListSchema, type Schema } from "../schema/schema.js";
import type { Intent } from "./intent.js";

const NOTHING: JsonObject = {};

/** Whether live agrees with everything declared, the record lists the same paths, and nothing else is ours. */
export function isSettled(intent: Intent, live: JsonObject): boolean {
  const { kind, manager, content } = intent;
  const { annotations, finalizers, ownerReferences, managedFields } = live.metadata as JsonObject;
  const recordKey = RECORD_PREFIX + manager;
  if (!intent.shared || !isObject(annotations)) return false;
  if (!containsAll(finalizers, intent.finalizers) || !containsAll(ownerReferences, intent.owners)) return false;

  const walk = new Agreement();
  if (!walk.agrees(intent.managed, live, kind.schema, 0) || walk.shape !== readHeader(annotations[recordKey])?.shape)
    return false;
  if (managedFields === undefined || kind.defaultsUnknown) return true;

  const metadata = content.metadata as JsonObject;
  const annotationsAndRecord = { ...(metadata.annotations as object), [recordKey]: "" };
  const expected = {
    ...content,
    metadata: { ...metadata, annotations: annotationsAndRecord, finalizers: [], ownerReferences: null },
  };
  return writersOf(managedFields, manager).every(
    ({ isUs, fields }) => !isUs || (ownsRecord(fields, recordKey) && ownsOnly(expected, fields, kind.schema)),
  );
}

function containsAll(live: unknown, wanted: readonly unknown[]): boolean {
  return wanted.every((item) => Array.isArray(live) && live.some((other) => equal(item, other)));
}

function ownsRecord(fields: JsonObject, recordKey: string): boolean {
  const annotations = (fields["f:metadata"] as JsonObject | undefined)?.["f:annotations"];
  return isObject(annotations) && annotations[`f:${recordKey}`] !== undefined;
}

/** Compares declared values with live ones, and meanwhile sums up the declared paths as `shapeOf` does. */
class Agreement {
  shape = 0;

  agrees(declared: unknown, live: unknown, schema: Schema, path: number): boolean {
    if (typeof declared !== "object" || declared === null) return equalBySchema(declared, live, schema);
    if (schema.type === "list" && schema.keys)
      return Array.isArray(live) && this.items(declared as JsonObject[], live, schema, schema.keys, path);
    if (Array.isArray(declared) || (schema.type === "struct" && schema.atomic))
      return equalBySchema(declared, live, schema);
    if (!isObject(live)) return false;

    for (const key in declared) {
      const field = schema.type === "struct" ? schema.fields.get(key) : undefined;
      const value = (declared as JsonObject)[key];
      const current = field ? live[key] : getOwn(live, key);
      const childPath = this.count(path, field ? field.nameHash : hashText(key));
      if (value === current && typeof value !== "object") continue;
      if (current === undefined && field?.zeroIsAbsent && isZero(value)) continue;
      if (!this.agrees(value, current, field?.schema ?? (schema.type === "map" ? schema.value : ANY), childPath))
        return false;
    }
    return true;
  }

  private items(
    declared: JsonObject[],
    live: unknown[],
    { item }: ListSchema,
    keys: readonly string[],
    path: number,
  ): boolean {
    const ids = declared.map((value) => itemId(value, keys, item));
    const ours = live.length > ids.length ? new Set(ids) : undefined;
    let next = 0;
    for (const current of live) {
      if (!isObject(current)) return false;
      const id = itemId(current, keys, item);
      if (id === ids[next]) {
        if (!this.agrees(declared[next++], current, item, this.count(path, hashText(id)))) return false;
      } else if (!ours || ours.has(id)) return false;
    }
    return next === ids.length;
  }

  private count(parent: number, keyHash: number): number {
    const path = pathHash(parent, keyHash);
    this.shape = (this.shape + path) | 0;
    return path;
  }
}

/** Whether a node of our managedFields holds nothing but what is declared and fields that have a default. */
function ownsOnly(declared: unknown, node: unknown, schema: Schema): boolean {
  if (!isObject(node) || declared === null) return true;
  if (schema.type === "list")
    return !schema.keys || ownsOnlyItems((declared ?? []) as JsonObject[], node, schema, schema.keys);
  if (schema.type !== "struct" && schema.type !== "map") return true;
  const parent = (declared ?? NOTHING) as JsonObject;
  for (const name in node) {
    if (name === ".") continue;
    if (schema.type === "map") {
      if (!Object.hasOwn(parent, name.slice(2))) return false;
      continue;
    }
    const field = schema.managedNames.get(name);
    if (!field) continue;
    const value = parent[field.name];
    if (
      value === undefined
        ? !field.fill || !ownsOnly(value, node[name], field.schema)
        : typeof value === "object" && !ownsOnly(value, node[name], field.schema)
    )
      return false;
  }
  return true;
}

function ownsOnlyItems(
  declared: JsonObject[],
  node: JsonObject,
  { item }: ListSchema,
  keys: readonly string[],
): boolean {
  let unexplained = Object.keys(node).length - Number("." in node);
  for (const value of declared) {
    const child = itemNode(node, itemStep(value, keys, item));
    if (child === undefined) continue;
    if (!ownsOnly(value, child, item)) return false;
    unexplained--;
  }
  return unexplained === 0;
}
