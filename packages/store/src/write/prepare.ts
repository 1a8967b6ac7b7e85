// The step in which the server sets what is its own to set.
import {
  childSchema,
  emptyStatusOf,
  equalBySchema,
  type Kind,
  type KubeObject,
  serverRulesOf,
} from "@deploywright/model";
import { generateName, newUid } from "../context/uids.js";
import { refusal } from "../context/store.js";
import type { Decoded } from "./decode.js";
import { keep, type Write } from "./write.js";

const ASSIGNED_METADATA = ["uid", "generation", "creationTimestamp"] as const;
export const DELETION_METADATA = ["deletionTimestamp", "deletionGracePeriodSeconds"] as const;

/** Takes from a new object, in place, what only the server may state. */
export function wipeAssigned({ metadata }: KubeObject): void {
  for (const field of [...ASSIGNED_METADATA, ...DELETION_METADATA]) delete metadata[field];
}

/** `previous` is the current object with today's defaults. */
export function prepare(write: Write, sent: Decoded, previous: KubeObject | undefined): KubeObject {
  const { current, kind, request } = write;
  if (!current) return prepareCreate(write, sent);
  if (request.subresource === "status") return prepareStatus(sent.object, current, kind);
  return prepareUpdate(sent.object, current, previous ?? current, kind);
}

function prepareCreate({ store, kind, author }: Write, { object, statesLabels }: Decoded): KubeObject {
  const { metadata } = object;
  const rules = serverRulesOf(kind);
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName, store.random);
  if (!metadata.name) throw refusal("Invalid", object, "or generateName is required", "metadata.name");
  metadata.uid = newUid(store.random);
  metadata.creationTimestamp = author.time;
  if (kind.hasGeneration) metadata.generation = 1;
  if (kind.hasStatus) keep<Partial<KubeObject>>(object, { status: emptyStatusOf(kind) }, "status");
  rules.dropDisabledFields?.(object);
  kind.onCreate?.(object);
  rules.prepareCreate?.(object, { statesLabels });
  return object;
}

function prepareUpdate(next: KubeObject, current: KubeObject, previous: KubeObject, kind: Kind): KubeObject {
  const rules = serverRulesOf(kind);
  if (kind.hasStatus) keep(next, current, "status");
  keepAssigned(next, current);
  rules.dropDisabledFields?.(next);
  rules.prepareUpdate?.(next, previous);
  if (kind.hasGeneration && (hasNewSpec(next, previous, kind) || rules.startsGeneration?.(next, previous))) {
    next.metadata.generation = (current.metadata.generation ?? 0) + 1;
  }
  return next;
}

/** Of a custom kind's metadata only managedFields changes, where the writer is credited even with what is dropped. */
function prepareStatus(sent: KubeObject, current: KubeObject, kind: Kind): KubeObject {
  const { managedFields } = sent.metadata;
  const next: KubeObject = { ...current, metadata: { ...(kind.isCustom ? current : sent).metadata, managedFields } };
  keep(next, sent, "status");
  keepAssigned(next, current);
  serverRulesOf(kind).prepareStatus?.(next, current);
  return next;
}

function keepAssigned({ metadata }: KubeObject, current: KubeObject): void {
  const isTerminating = current.metadata.deletionTimestamp !== undefined;
  for (const field of [...ASSIGNED_METADATA, "resourceVersion", ...(isTerminating ? DELETION_METADATA : [])] as const) {
    keep(metadata, current.metadata, field);
  }
}

/** Where status is no subresource, it is data like any other. */
function hasNewSpec(next: KubeObject, current: KubeObject, { schema, hasStatus }: Kind): boolean {
  return Object.keys({ ...next, ...current }).some(
    (field) =>
      field !== "metadata" &&
      !(field === "status" && hasStatus) &&
      !equalBySchema(next[field], current[field], childSchema(schema, field)),
  );
}
