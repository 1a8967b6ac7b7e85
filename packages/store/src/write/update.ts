import {
  assertValid,
  childSchema,
  clone,
  equal,
  equalBySchema,
  formatTime,
  hasReason,
  type Kind,
  type KubeObject,
  refOf,
  servedKindOf,
} from "@deploywright/model";
import { dropGatedFields } from "../kinds/feature-gates.js";
import { emptyStatusOf, serverRulesOf } from "../kinds/server-rules.js";
import { trackFields } from "../managed-fields/managed-fields.js";
import { load, refusal, type Store } from "../store.js";
import { readRef } from "../target.js";
import { admit } from "./admission.js";
import { createObject } from "./create.js";
import { withoutNulls } from "./nulls.js";
import type { WriteRequest } from "./request.js";
import { saveOrFinishDeletion } from "./save.js";

const SERVER_METADATA = ["uid", "resourceVersion", "generation", "creationTimestamp"] as const;
const DELETION_METADATA = ["deletionTimestamp", "deletionGracePeriodSeconds"] as const;

export async function updateObject(store: Store, request: WriteRequest, subresource?: "status"): Promise<KubeObject> {
  const ref = readRef(refOf(request.object));
  const kind = servedKindOf(ref.apiVersion, ref.kind);
  const rules = serverRulesOf(ref);
  if (subresource && !kind.hasStatus) throw refusal("NotFound", ref, "this kind has no status subresource");
  for (;;) {
    const current = await load(store, ref);
    if (!current) {
      const created = await createInstead(store, request, subresource);
      if (created) return created;
      continue;
    }
    checkPreconditions(request.object, current);
    const next = subresource
      ? withStatus(store, request, current, kind)
      : await withSpec(store, request, current, kind);
    const allocation = subresource ? undefined : await rules.allocate?.(next, current, store);
    assertValid(withoutNulls(next), withoutNulls(current));
    checkDeletion(next, current);
    if (isNoOp(next, current)) return current;
    const saved = await saveOrFinishDeletion(store, current, next, allocation);
    if (saved) return saved;
  }
}

/** What an update of a missing object does. Undefined if the object has appeared meanwhile. */
async function createInstead(
  store: Store,
  request: WriteRequest,
  subresource?: "status",
): Promise<KubeObject | undefined> {
  const ref = refOf(request.object);
  if (subresource || !serverRulesOf(ref).createsOnUpdate) throw refusal("NotFound", ref, "not found");
  if (request.object.metadata.uid) throw refusal("Conflict", ref, "the object with that uid has been deleted");
  const { resourceVersion, ...metadata } = request.object.metadata;
  try {
    return await createObject(store, { ...request, object: { ...request.object, metadata } });
  } catch (error) {
    if (hasReason(error, "AlreadyExists")) return undefined;
    throw error;
  }
}

function checkPreconditions(sent: KubeObject, current: KubeObject): void {
  const ref = refOf(current);
  const { uid, resourceVersion } = sent.metadata;
  if (uid && uid !== current.metadata.uid) {
    throw refusal("Conflict", ref, "the object with that uid has been replaced by another. Read it again.");
  }
  if (!resourceVersion || resourceVersion === "0") {
    if (!serverRulesOf(ref).needsResourceVersion) return;
    throw refusal(
      "Invalid",
      ref,
      "must be set to update this kind. Read the object first.",
      "metadata.resourceVersion",
    );
  }
  if (resourceVersion !== current.metadata.resourceVersion) {
    throw refusal("Conflict", ref, "it has been modified since it was read. Read it again, and redo the change.");
  }
}

async function withSpec(store: Store, request: WriteRequest, current: KubeObject, kind: Kind): Promise<KubeObject> {
  const rules = serverRulesOf(current);
  const sent = clone(request.object);
  if (kind.hasStatus) keep(sent, current, "status");
  const author = { manager: request.manager, time: formatTime(store.clock.now()) };
  sent.metadata.managedFields = trackFields(current, sent, kind.schema, author);

  const next = await admit(store, sent, current);
  if (kind.hasStatus) keep(next, current, "status");
  keepServerMetadata(next, current);
  dropGatedFields(next, kind);
  rules.prepareUpdate?.(next, current);
  if (kind.hasGeneration && (hasNewSpec(next, current, kind) || rules.startsGeneration?.(next, current))) {
    next.metadata.generation = (current.metadata.generation ?? 0) + 1;
  }
  return next;
}

function withStatus(store: Store, request: WriteRequest, current: KubeObject, kind: Kind): KubeObject {
  const rules = serverRulesOf(current);
  const { statusIgnores = [] } = rules;
  const sent = clone(request.object);
  sent.status ??= emptyStatusOf(kind);
  keep(sent, current, "spec");
  for (const field of statusIgnores) keep(sent.metadata, current.metadata, field);
  // The writer is credited even with the changes to a custom kind that are then dropped.
  const author = { manager: request.manager, time: formatTime(store.clock.now()), subresource: "status" } as const;
  const managedFields = trackFields(current, sent, kind.schema, author);

  const next = { ...current, metadata: { ...(rules.isCustom ? current : sent).metadata, managedFields } };
  keep<KubeObject>(next, sent, "status");
  keepServerMetadata(next, current);
  rules.prepareStatus?.(next, current);
  return next;
}

function keep<T extends object>(target: T, source: T, field: keyof T): void {
  if (source[field] === undefined) delete target[field];
  else target[field] = clone(source[field]);
}

function keepServerMetadata({ metadata }: KubeObject, current: KubeObject): void {
  for (const field of SERVER_METADATA) keep(metadata, current.metadata, field);
  if (current.metadata.deletionTimestamp === undefined) return;
  for (const field of DELETION_METADATA) keep(metadata, current.metadata, field);
}

function hasNewSpec(next: KubeObject, current: KubeObject, { schema }: Kind): boolean {
  const fields = Object.keys({ ...next, ...current }).filter((field) => field !== "metadata" && field !== "status");
  return fields.some((field) => !equalBySchema(next[field], current[field], childSchema(schema, field)));
}

function checkDeletion(next: KubeObject, current: KubeObject): void {
  const ref = refOf(current);
  if (current.metadata.deletionTimestamp === undefined) {
    const field = DELETION_METADATA.find((name) => next.metadata[name] !== undefined);
    if (field) throw refusal("Invalid", ref, "is set only by a delete", `metadata.${field}`);
  } else if (next.metadata.finalizers?.some((finalizer) => !current.metadata.finalizers?.includes(finalizer))) {
    throw refusal("Invalid", ref, "cannot gain an entry while the object is being deleted", "metadata.finalizers");
  }
}

/** A manager's time alone is no change. */
function isNoOp(next: KubeObject, current: KubeObject): boolean {
  const withoutManagers = (object: KubeObject) => ({
    ...object,
    metadata: { ...object.metadata, managedFields: null },
  });
  if (!equal(withoutManagers(next), withoutManagers(current))) return false;
  const managersOf = ({ metadata }: KubeObject) =>
    (metadata.managedFields ?? [])
      .map((entry) =>
        JSON.stringify([entry.manager, entry.operation, entry.apiVersion, entry.subresource, entry.fieldsV1]),
      )
      .sort();
  return equal(managersOf(next), managersOf(current));
}
