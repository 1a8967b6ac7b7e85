import { equal, isObject, type KubeObject, type OwnerReference, type Ref, refOf } from "@deploywright/model";
import type { Transaction } from "../backend/backend.js";
import { decode, encode, isRef } from "../backend/codec.js";
import { dependentKey, taskKey, uidKey } from "../backend/keys.js";
import { wasIssued } from "../context/uids.js";
import { type CleanupTask, kindFor, type Store } from "../context/store.js";

export const FOREGROUND = "foregroundDeletion";
export const ORPHAN = "orphan";

/** Where the object with some uid is. `isWaiting`: it is being deleted, and waits for its dependents to go first. */
export type Location = { readonly ref: Ref; readonly isWaiting: boolean };

export function isCleanupTask(value: unknown): value is CleanupTask {
  if (!isObject(value) || !isRef(value.ref) || !Array.isArray(value.unblocked)) return false;
  return [value.key, value.uid, ...value.unblocked].every((part) => typeof part === "string");
}

const isLocation = (value: unknown): value is Location => isObject(value) && isRef(value.ref);

/** Whether an object is being deleted and this finalizer holds it. */
export function isHeldBy(finalizer: string, { metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined && metadata.finalizers?.includes(finalizer) === true;
}

export async function locate(store: Store, uid: string): Promise<(Location & { revision: number }) | undefined> {
  const entry = await store.backend.get(uidKey(uid), store.signal);
  return entry && { ...decode(entry, isLocation), revision: entry.revision };
}

/** What a reference leads to. As on a cluster, an owner under another name or in another namespace is not there. */
export function ownerState(
  store: Store,
  dependent: KubeObject,
  reference: OwnerReference,
  owner: Location | undefined,
): "present" | "waiting" | "absent" {
  const { namespace } = dependent.metadata;
  // A cluster cannot look up the namespaced owner of a cluster-wide object, so never collects that object.
  if (!namespace && (owner?.ref.namespace || kindFor(store, reference).namespaced)) return "present";
  if (owner?.ref.name !== reference.name || owner.ref.kind !== reference.kind) return "absent";
  if (owner.ref.namespace && owner.ref.namespace !== namespace) return "absent";
  return owner.isWaiting ? "waiting" : "present";
}

/** What must be committed with a write for the collector to find its way, and the task, if it leaves one. */
export async function trackOwnership(
  store: Store,
  current: KubeObject | undefined,
  next: KubeObject | undefined,
): Promise<Transaction & { task: CleanupTask | undefined }> {
  const subject = (next ?? current)!;
  const ref = refOf(subject);
  const uid = subject.metadata.uid!;
  const expect: Transaction["expect"][number][] = [];
  const writes: Transaction["writes"][number][] = [];

  const isWaiting = next !== undefined && isHeldBy(FOREGROUND, next);
  if (!current || !next || isWaiting !== isHeldBy(FOREGROUND, current)) {
    writes.push({ key: uidKey(uid), value: next && encode({ ref, isWaiting } satisfies Location) });
  }

  const before = linksOf(current);
  const after = linksOf(next);
  const unblocked: string[] = [];
  for (const [key, reference] of before) {
    if (after.has(key)) continue;
    writes.push({ key });
    if (reference.blockOwnerDeletion) unblocked.push(reference.uid);
  }
  let needsCleanup = !next || unblocked.length > 0 || hasNewHold(current, next);
  if (next && !equal(current?.metadata.ownerReferences, next.metadata.ownerReferences)) {
    for (const [key, reference] of after) {
      if (!before.has(key)) writes.push({ key, value: encode(ref) });
      const owner = await locate(store, reference.uid);
      // Either the owner's deletion finds this link, or this write sees the deletion.
      if (owner) expect.push({ key: uidKey(reference.uid), revision: owner.revision });
      needsCleanup ||= ownerState(store, next, reference, owner) !== "present" && wasIssued(reference.uid);
    }
  }

  const key = taskKey(uid, Number(current?.metadata.resourceVersion ?? 0));
  const task = needsCleanup ? { key, uid, ref, unblocked } : undefined;
  if (task) writes.push({ key, value: encode(task) });
  return { expect, writes, task };
}

function linksOf(object: KubeObject | undefined): Map<string, OwnerReference> {
  const links = new Map<string, OwnerReference>();
  for (const reference of object?.metadata.ownerReferences ?? []) {
    links.set(dependentKey(reference.uid, reference.blockOwnerDeletion === true, object!.metadata.uid!), reference);
  }
  return links;
}

/** Whether a write starts a deletion that finalizers hold up, or changes which ones do. */
function hasNewHold(current: KubeObject | undefined, { metadata }: KubeObject): boolean {
  if (metadata.deletionTimestamp === undefined) return false;
  return current?.metadata.deletionTimestamp === undefined || !equal(current.metadata.finalizers, metadata.finalizers);
}
