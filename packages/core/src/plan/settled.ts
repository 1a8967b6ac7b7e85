// Nearly every plan finds nothing to do. This proves that without building the merged object, and gives up at
// the first doubt. A property test holds it to the full planner's answer.
import {
  ANY,
  childSchema,
  equal,
  equalBySchema,
  fieldIn,
  getOwn,
  hashText,
  holdsDefault,
  isObject,
  itemId,
  itemNode,
  itemStep,
  type JsonObject,
  type KubeObject,
  type ListSchema,
  type Schema,
  writersOf,
  zeroOf,
} from "@deploywright/model";

import { readHeader, RECORD_PREFIX } from "../record/record.js";
import { pathHash } from "../record/tree.js";
import type { Identity } from "./identity.js";
import { type Intent, split } from "./intent.js";
import { DEFAULT_FIELD_MANAGER, type PlanOptions } from "./options.js";

const NOTHING: JsonObject = {};
/** Stands where whatever we own is expected. */
const ANYTHING: JsonObject = {};

type Subject = Pick<Intent, "kind" | "manager" | "content" | "managed" | "finalizers" | "owners">;

/** Whether live agrees with everything declared, the record lists the same paths, and nothing else is ours. */
export function isSettled(intent: Intent, live: JsonObject): boolean {
  return intent.shared && proves(new Agreement(true), intent, live);
}

/**
 * {@link isSettled} before `desired` has been checked or copied. What is spelt exactly as live is, at the paths of a
 * record, was checked when that record was written.
 */
export function isSettledAsWritten(
  desired: KubeObject,
  { kind, owner }: Identity,
  options: PlanOptions,
  live: JsonObject,
): boolean {
  const { annotations, finalizers, ownerReferences } = desired.metadata;
  const hasPlainOptions =
    options.mode !== "exclusive" && options.enforceReplicas !== false && !options.ignore && !options.rolloutTriggers;
  if (!hasPlainOptions || finalizers || ownerReferences || !isObject(annotations ?? NOTHING)) return false;
  const { content } = split(desired);
  const manager = options.fieldManager ?? DEFAULT_FIELD_MANAGER;
  return proves(
    new Agreement(false),
    { kind, manager, content, managed: content, finalizers: [], owners: owner ? [owner] : [] },
    live,
  );
}

function proves(
  walk: Agreement,
  { kind, manager, content, managed, finalizers, owners }: Subject,
  live: JsonObject,
): boolean {
  const { annotations, finalizers: liveFinalizers, ownerReferences, managedFields } = live.metadata as JsonObject;
  const recordKey = RECORD_PREFIX + manager;
  if (!isObject(annotations) || !containsAll(liveFinalizers, finalizers) || !containsAll(ownerReferences, owners))
    return false;
  if (!walk.agrees(managed, live, kind.schema, 0) || walk.shape !== readHeader(annotations[recordKey])?.shape)
    return false;
  if (managedFields === undefined || kind.defaultsUnknown) return true;

  const metadata: JsonObject = Object.assign({}, content.metadata, { finalizers: ANYTHING, ownerReferences: ANYTHING });
  metadata.annotations = Object.assign({ [recordKey]: "" }, metadata.annotations);
  const expected = Object.assign({}, content, { metadata });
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

  /** `checked`: what is declared is in normal form. Otherwise it may be anything, and only the plainest cases pass. */
  constructor(private readonly checked: boolean) {}

  agrees(declared: unknown, live: unknown, schema: Schema, path: number): boolean {
    if (schema.type === "list" && schema.keys) {
      return Array.isArray(declared) && Array.isArray(live) && this.items(declared, live, schema, schema.keys, path);
    }
    const hasFields =
      schema.type === "struct" ? !schema.atomic : schema.type === "map" || (schema.type === "any" && this.checked);
    if (!hasFields || !isObject(declared))
      return this.checked ? equalBySchema(declared, live, schema) : isSpeltAs(declared, live, schema);
    if (!isObject(live)) return false;

    for (const key in declared) {
      const field = schema.type === "struct" ? schema.fields.get(key) : undefined;
      const value = declared[key];
      if (field && (value == null || field.assigned)) continue;
      if (!field && schema.type === "struct" && !this.checked) return false;
      // Nothing that an object inherits can pass for a scalar.
      const current = field || typeof value !== "object" ? live[key] : getOwn(live, key);
      const childPath = this.count(path, field ? field.nameHash : hashText(key));
      if (value === current && typeof value !== "object") continue;
      if (current === undefined && field?.zeroIsAbsent && isZeroOf(value, field.schema)) continue;
      if (!this.agrees(value, current, field?.schema ?? (schema.type === "map" ? schema.value : ANY), childPath))
        return false;
    }
    return true;
  }

  private items(
    declared: unknown[],
    live: unknown[],
    { item }: ListSchema,
    keys: readonly string[],
    path: number,
  ): boolean {
    if (!declared.every(isObject)) return false;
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

function isZeroOf(value: unknown, schema: Schema): boolean {
  return schema.type === "list" ? Array.isArray(value) && value.length === 0 : value === zeroOf(schema);
}

/** Whether unchecked input is one value that live holds to the letter, defaults aside. */
function isSpeltAs(declared: unknown, live: unknown, schema: Schema): boolean {
  if (schema.type === "list") {
    return (
      Array.isArray(declared) &&
      Array.isArray(live) &&
      declared.length === live.length &&
      live.every((item, i) => isSpeltAs(declared[i], item, schema.item))
    );
  }
  if (schema.type !== "struct" && schema.type !== "map")
    return declared === live && typeof live !== "object" && schema.type !== "any";
  if (!isObject(declared) || !isObject(live)) return false;
  for (const key in declared) if (!isSpeltAs(declared[key], getOwn(live, key), childSchema(schema, key))) return false;
  for (const key in live) if (!Object.hasOwn(declared, key) && !holdsDefault(fieldIn(schema, key), live)) return false;
  return true;
}

/** Whether a node of our managedFields holds nothing but what is declared and fields that have a default. */
function ownsOnly(declared: unknown, node: unknown, schema: Schema): boolean {
  if (!isObject(node) || declared === ANYTHING) return true;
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
    const value = parent[field.name] ?? undefined;
    if (value === undefined && !field.fill) return false;
    if ((value === undefined || typeof value === "object") && !ownsOnly(value, node[name], field.schema)) return false;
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
