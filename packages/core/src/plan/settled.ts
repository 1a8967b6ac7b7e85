// Nearly every plan finds nothing to do. One walk proves that without building the merged object, and gives up at
// any node that it does not know. A property test holds it to the full planner's answer.
import {
  ANY,
  equal,
  childSchema,
  type Kind,
  type StructSchema,
  fieldStep,
  getOwn,
  hashText,
  holdsDefault,
  isObject,
  itemId,
  itemNode,
  itemSchema,
  itemStep,
  type JsonObject,
  type KubeObject,
  LIMITS,
  type Schema,
  writersOf,
  zeroOf,
} from "@deploywright/model";
import { isPlannerKey, readHeader, RECORD_PREFIX } from "../record/record.js";
import { pathHash } from "../record/tree.js";
import type { Identity } from "./identity.js";
import { type Intent, isRecordedAsWritten, SET_ASIDE, split } from "./intent.js";
import { DEFAULT_FIELD_MANAGER, type PlanOptions } from "./options.js";
import { mayTakeOver } from "./take-over.js";

const NOTHING: JsonObject = {};

type Subject = Pick<Intent, "kind" | "manager" | "options" | "finalizers" | "owners">;

/** Whether live agrees with everything declared, the record lists the same paths, and nothing else is ours. */
export function isSettled(intent: Intent, live: JsonObject): boolean {
  return proves(intent.recorded.value, live, intent);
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
  if (options.enforceReplicas === false || options.ignore || options.rolloutTriggers) return false;
  if (finalizers || ownerReferences || !isObject(annotations ?? NOTHING)) return false;
  const manager = options.fieldManager ?? DEFAULT_FIELD_MANAGER;
  return proves(split(desired).content, live, { kind, manager, options, finalizers: [], owners: owner ? [owner] : [] });
}

function proves(
  declared: JsonObject,
  live: JsonObject,
  { kind, manager, options, finalizers, owners }: Subject,
): boolean {
  const metadata = live.metadata as JsonObject;
  const recordKey = RECORD_PREFIX + manager;
  const record = isObject(metadata.annotations) ? metadata.annotations[recordKey] : undefined;
  if (record === undefined || options.mode === "exclusive") return false;
  if (!containsAll(metadata.finalizers, finalizers) || !containsAll(metadata.ownerReferences, owners)) return false;

  const writers = writersOf(metadata.managedFields, manager);
  if (options.takeOver && mayTakeOver(options.takeOver, writers, live)) return false;
  const ours = writers.filter((writer) => writer.isUs);
  if (ours.length > 1) return false;
  const owned = ours[0]?.fields;
  // A record that is not in our name was restored by someone, and may lack what we wrote since.
  if (owned && !childNode(childNode(childNode(owned, "metadata"), "annotations"), recordKey)) return false;

  const walk = new Walk(kind);
  return (
    walk.part(declared, live, kind.defaultsUnknown ? undefined : owned, kind.schema, 0, false) &&
    walk.shape === readHeader(record)?.shape
  );
}

function containsAll(live: unknown, wanted: readonly unknown[]): boolean {
  return wanted.every((item) => Array.isArray(live) && live.some((other) => equal(item, other)));
}

/** Our part of managedFields at a place in the object. */
type Owned = JsonObject | undefined;

/** The hash of a place in the record. There is none inside what the record counts as one value. */
type Place = number | undefined;

function childNode(node: Owned, key: string): Owned {
  const child = node?.[fieldStep(key)];
  return isObject(child) ? child : undefined;
}

/** Goes over what is declared, which may be anything, beside live. Where it is `exact`, live may add only defaults. */
class Walk {
  /** The declared paths, summed up as `shapeOf` does. */
  shape = 0;
  private depth = 0;
  private readonly recordedAsWritten: boolean;

  constructor(private readonly kind: Kind) {
    this.recordedAsWritten = isRecordedAsWritten(kind);
  }

  part(declared: unknown, live: unknown, owned: Owned, schema: Schema, place: Place, exact: boolean): boolean {
    if (typeof declared !== "object" || declared === null) return declared === live;
    if (this.depth++ > LIMITS.depth) return false;
    let agrees: boolean;
    if (!Array.isArray(declared)) {
      agrees = isObject(live) && this.fields(declared as JsonObject, live, owned, schema, place, exact);
    } else if (!Array.isArray(live)) {
      agrees = false;
    } else if (
      schema.type === "list" &&
      schema.keys &&
      place !== undefined &&
      !(this.recordedAsWritten && schema.custom)
    ) {
      agrees = this.items(declared, live, owned, schema.item, schema.keys, place);
    } else {
      const item = itemSchema(schema);
      agrees = declared.length === live.length;
      for (let i = 0; agrees && i < live.length; i++)
        agrees = this.part(declared[i], live[i], undefined, item, undefined, true);
    }
    this.depth--;
    return agrees;
  }

  private fields(
    declared: JsonObject,
    live: JsonObject,
    owned: Owned,
    schema: Schema,
    place: Place,
    exact: boolean,
  ): boolean {
    const struct = schema.type === "struct" ? schema : undefined;
    const other = schema.type === "map" ? schema.value : ANY;
    if (struct?.atomic) {
      exact = true;
      if (!(this.recordedAsWritten && struct.custom)) place = undefined;
    }
    let present = 0;
    for (const key in declared) {
      const value = declared[key];
      const field = struct?.fields.get(key);
      if (value === undefined || field?.assigned || (value === null && field && !field.schema.custom)) continue;
      if (struct && !field && !struct.open) return false;
      const inner = place === undefined ? undefined : this.count(place, field ? field.nameHash : hashText(key));
      // Nothing that an object inherits can pass for a scalar.
      const current = field || typeof value !== "object" ? live[key] : getOwn(live, key);
      if (current === undefined && field?.zeroIsAbsent && isZeroOf(value, field.schema)) continue;
      present++;
      if (value === current && typeof value !== "object") continue;
      if (!this.part(value, current, childNode(owned, key), field ? field.schema : other, inner, exact)) return false;
    }
    if (exact) return present === Object.keys(live).length || addsOnlyDefaults(declared, live, struct);
    for (const name in owned) if (name !== "." && !this.mayOwn(name, declared, live, owned, schema)) return false;
    return true;
  }

  /** Whether a name in our node of managedFields is declared, or stands for nothing that the planner would remove. */
  private mayOwn(name: string, declared: JsonObject, live: JsonObject, owned: JsonObject, schema: Schema): boolean {
    if (schema.type === "map") return Object.hasOwn(declared, name.slice(2)) || isPlannerKey(name.slice(2));
    const field = schema.type === "struct" ? schema.managedNames.get(name) : undefined;
    if (!field || declared[field.name] != null) return true;
    if (!field.fill && field.schema.type !== "map")
      return SET_ASIDE.includes(field.name) && schema === childSchema(this.kind.schema, "metadata");
    const current = live[field.name];
    if (typeof current !== "object") return true;
    const node = owned[name];
    return (
      (isObject(current) && isObject(node) && this.fields(NOTHING, current, node, field.schema, 0, false)) ||
      holdsDefault(field, live)
    );
  }

  /** Our items are in live in the declared order, with any others between them. */
  private items(
    declared: unknown[],
    live: unknown[],
    owned: Owned,
    item: Schema,
    keys: readonly string[],
    place: number,
  ): boolean {
    const ids = declared.map((value) => itemId(value as JsonObject, keys, item));
    const ours = live.length > ids.length ? new Set(ids) : undefined;
    let unexplained = owned ? Object.keys(owned).length - Number("." in owned) : 0;
    let next = 0;
    for (const current of live) {
      if (!isObject(current)) return false;
      const id = itemId(current, keys, item);
      if (id !== ids[next]) {
        if (!ours || ours.has(id)) return false;
        continue;
      }
      const node = owned && itemNode(owned, itemStep(current, keys, item, id));
      if (isObject(node)) unexplained--;
      const inner = this.count(place, hashText(id));
      if (!this.part(declared[next++], current, isObject(node) ? node : undefined, item, inner, false)) return false;
    }
    return next === ids.length && unexplained === 0;
  }

  private count(parent: number, keyHash: number): number {
    const place = pathHash(parent, keyHash);
    this.shape = (this.shape + place) | 0;
    return place;
  }
}

function isZeroOf(value: unknown, schema: Schema): boolean {
  return schema.type === "list" ? Array.isArray(value) && value.length === 0 : value === zeroOf(schema);
}

function addsOnlyDefaults(declared: JsonObject, live: JsonObject, struct: StructSchema | undefined): boolean {
  for (const key in live)
    if (getOwn(declared, key) == null && !holdsDefault(struct?.fields.get(key), live)) return false;
  return true;
}
