import {
  clone,
  formatTime,
  hasReason,
  type KubeObject,
  type OwnerReference,
  type Ref,
  refOf,
  servedKindOf,
} from "@deploywright/model";
import { scan } from "../backend/backend.js";
import { decode, decodeObject, isRef } from "../backend/codec.js";
import {
  blockersPrefix,
  CHORES,
  collectionOf,
  dependentsPrefix,
  endOf,
  inNamespace,
  OBJECTS,
} from "../backend/keys.js";
import { wasIssued } from "../identity.js";
import { serverRulesOf } from "../kinds/server-rules.js";
import { trackFields } from "../managed-fields/managed-fields.js";
import { load, type Store } from "../store.js";
import { tryDelete } from "../write/delete.js";
import { remove, save, saveOrFinishDeletion } from "../write/save.js";
import { type Chore, FOREGROUND, isChore, isHeldBy, locate, ORPHAN, ownerState } from "./ownership.js";

/**
 * Does the store's chores, and those that they lead to. Each step reads the present state and writes with
 * compare-and-swap, so any process may repeat any chore.
 */
export async function collectGarbage(store: Store): Promise<void> {
  while (store.chores.length > 0) {
    for (const chore of store.chores.splice(0)) {
      await pastCorruption(store, () => doChore(store, chore));
      await store.backend.commit({ expect: [], writes: [{ key: chore.key }] }, store.signal);
    }
  }
}

/** Does the chores that a process left behind when it crashed or lost its connection. */
export async function resumeChores(store: Store): Promise<void> {
  for await (const entry of scan(store.backend, CHORES, store.signal)) {
    await pastCorruption(store, async () => void store.chores.push({ ...decode(entry, isChore), key: entry.key }));
    await collectGarbage(store);
  }
}

async function doChore(store: Store, { ref, uid, unblocked }: Chore): Promise<void> {
  const object = await load(store, ref);
  if (object?.metadata.uid !== uid) {
    await forEachDependent(store, uid, (dependent) => collectIfUnowned(store, dependent));
    if (!object && ref.apiVersion === "v1" && ref.kind === "Namespace") await emptyNamespace(store, ref.name);
  } else if (object.metadata.deletionTimestamp === undefined) {
    await untilDone(store, ref, (dependent) => collectIfUnowned(store, dependent));
  } else await finalize(store, object);
  for (const owner of unblocked) await releaseIfUnblocked(store, owner);
}

/** Does what the cluster's own finalizers on a terminating object stand for. */
async function finalize(store: Store, object: KubeObject): Promise<void> {
  const [ref, uid] = [refOf(object), object.metadata.uid!];
  if (!object.metadata.finalizers) {
    // With no kubelet to wait for, a graceful deletion ends as soon as it has begun.
    return untilDone(store, ref, async (marked) => marked.metadata.uid !== uid || remove(store, marked));
  }
  if (isHeldBy(ORPHAN, object)) {
    await forEachDependent(store, uid, (dependent) => keepOwners(store, dependent, (owner) => owner.uid !== uid));
    await dropFinalizer(store, ref, uid, ORPHAN);
  }
  if (isHeldBy(FOREGROUND, object)) {
    await forEachDependent(store, uid, (dependent) => collectIfUnowned(store, dependent));
    await releaseIfUnblocked(store, uid);
  }
  const { protection } = serverRulesOf(ref);
  if (protection) await dropFinalizer(store, ref, uid, protection);
}

/**
 * Deletes an object whose owners have all gone or are waiting for it; with an owner left, only forgets the others.
 * An owner that no store made, such as a test's stand-in, counts as present.
 */
async function collectIfUnowned(store: Store, object: KubeObject): Promise<boolean> {
  const { ownerReferences = [], deletionTimestamp, uid } = object.metadata;
  if (deletionTimestamp !== undefined) return true;
  const present = new Set<OwnerReference>();
  let isAwaited = false;
  for (const reference of ownerReferences) {
    const state = ownerState(object, reference, await locate(store, reference.uid));
    if (state === "present" || !wasIssued(reference.uid)) present.add(reference);
    isAwaited ||= state === "waiting";
  }
  if (present.size === ownerReferences.length) return true;
  if (present.size > 0) return keepOwners(store, object, (reference) => present.has(reference));
  if (!isAwaited) return tryDelete(store, object, undefined, "Background");

  let hasDependents = false;
  for await (const { key } of scan(store.backend, dependentsPrefix(uid!), store.signal)) {
    hasDependents = true;
    // A dependent that is already waiting may be waiting for this object: break the cycle.
    const isCycle = (await locate(store, key.slice(key.lastIndexOf("/") + 1)))?.isWaiting;
    if (isCycle && ownerReferences.some((reference) => reference.blockOwnerDeletion)) {
      const unblocking = ownerReferences.map((reference) => ({ ...reference, blockOwnerDeletion: false }));
      await save(store, object, edited(store, object, "ownerReferences", unblocking));
      return false;
    }
  }
  return tryDelete(store, object, hasDependents ? "Foreground" : undefined, "Background");
}

async function releaseIfUnblocked(store: Store, uid: string): Promise<void> {
  const owner = await locate(store, uid);
  if (!owner?.isWaiting) return;
  const blockers = await store.backend.range({ prefix: blockersPrefix(uid), limit: 1 }, store.signal);
  if (blockers.entries.length === 0) await dropFinalizer(store, owner.ref, uid, FOREGROUND);
}

async function emptyNamespace(store: Store, namespace: string): Promise<void> {
  const { backend, signal } = store;
  for (let after: string | undefined; ;) {
    const [first] = (await backend.range({ prefix: OBJECTS, after, limit: 1 }, signal)).entries;
    if (!first) return;
    const collection = collectionOf(first.key);
    after = collection ? endOf(collection) : first.key;
    if (!collection) continue;
    for await (const entry of scan(backend, inNamespace(collection, namespace), signal)) {
      await pastCorruption(store, () =>
        untilDone(store, refOf(decodeObject(entry)), (object) => tryDelete(store, object, "Background")),
      );
    }
  }
}

async function keepOwners(
  store: Store,
  object: KubeObject,
  keep: (owner: OwnerReference) => boolean,
): Promise<boolean> {
  const { ownerReferences = [] } = object.metadata;
  const kept = ownerReferences.filter(keep);
  if (kept.length === ownerReferences.length) return true;
  return (await save(store, object, edited(store, object, "ownerReferences", kept))) !== undefined;
}

function dropFinalizer(store: Store, ref: Ref, uid: string, finalizer: string): Promise<void> {
  return untilDone(store, ref, async (object) => {
    if (object.metadata.uid !== uid || !isHeldBy(finalizer, object)) return true;
    const others = object.metadata.finalizers!.filter((name) => name !== finalizer);
    return (await saveOrFinishDeletion(store, object, edited(store, object, "finalizers", others))) !== undefined;
  });
}

function edited<List extends "finalizers" | "ownerReferences">(
  store: Store,
  object: KubeObject,
  list: List,
  items: NonNullable<KubeObject["metadata"][List]>,
): KubeObject {
  const next = clone(object);
  next.metadata[list] = items;
  if (items.length === 0) delete next.metadata[list];
  const author = { manager: "kube-controller-manager", time: formatTime(store.clock.now()) };
  next.metadata.managedFields = trackFields(object, next, servedKindOf(object.apiVersion, object.kind).schema, author);
  return next;
}

/** A step resolves to false if it lost a race, and should see the object again. */
type Step = (object: KubeObject) => Promise<boolean>;

async function untilDone(store: Store, ref: Ref, step: Step): Promise<void> {
  for (;;) {
    store.signal?.throwIfAborted();
    const object = await load(store, ref);
    if (!object || (await step(object))) return;
  }
}

async function forEachDependent(store: Store, ownerUid: string, step: Step): Promise<void> {
  for await (const entry of scan(store.backend, dependentsPrefix(ownerUid), store.signal)) {
    await pastCorruption(store, () => untilDone(store, decode(entry, isRef), step));
  }
}

/** One unreadable value must not stop the collection of everything else. */
async function pastCorruption(store: Store, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!hasReason(error, "Corrupt")) throw error;
    store.logger.error({ err: error }, "garbage collection skipped a corrupt value");
  }
}
