import {
  clone,
  formatTime,
  hasReason,
  type KubeObject,
  type OwnerReference,
  type Ref,
  refOf,
  serverRulesOf,
} from "@deploywright/model";
import { scan } from "../backend/backend.js";
import { decode, decodeObject, isRef } from "../backend/codec.js";
import {
  blockersPrefix,
  collectionOf,
  dependentsPrefix,
  endOf,
  inNamespace,
  OBJECTS,
  queryPrefix,
  TASKS,
} from "../backend/keys.js";
import { wasIssued } from "../context/uids.js";
import { type CleanupTask, kindFor, type Store } from "../context/store.js";
import { CLEANUP, definedKind, defines, isCrd, isInEffect } from "../definitions/crd.js";
import { trackFields } from "../managed-fields/track.js";
import { tryDelete } from "../storage/deletion.js";
import { FOREGROUND, isCleanupTask, isHeldBy, locate, ORPHAN, ownerState } from "../storage/ownership.js";
import { remove, save, saveOrFinishDeletion } from "../storage/save.js";
import { load } from "../storage/target.js";

/**
 * Does the store's tasks, and those that they lead to. Each step reads the present state and writes with
 * compare-and-swap, so any process may repeat any task.
 */
export async function collectGarbage(store: Store): Promise<void> {
  while (store.tasks.length > 0) {
    for (const task of store.tasks.splice(0)) {
      await pastCorruption(store, () => doTask(store, task));
      await store.backend.commit({ expect: [], writes: [{ key: task.key }] }, store.signal);
    }
  }
}

/** Does the tasks that a process left behind when it crashed or lost its connection. */
export async function resumeTasks(store: Store): Promise<void> {
  for await (const entry of scan(store.backend, TASKS, store.signal)) {
    await pastCorruption(store, async () => {
      store.tasks.push({ ...decode(entry, isCleanupTask), key: entry.key });
    });
    await collectGarbage(store);
  }
}

async function doTask(store: Store, { ref, uid, unblocked }: CleanupTask): Promise<void> {
  const object = await load(store, ref);
  if (object?.metadata.uid !== uid) {
    await forEachDependent(store, uid, (dependent) => collectIfUnowned(store, dependent));
    if (!object && serverRulesOf(kindFor(store, ref)).holdsNamespace) await emptyNamespace(store, ref.name);
    const crd = store.served.crds?.find((each) => defines(each, ref) && isHeldBy(CLEANUP, each.source as KubeObject));
    if (crd) await releaseIfEmpty(store, crd.source as KubeObject);
  } else if (object.metadata.deletionTimestamp === undefined) {
    await untilDone(store, ref, (dependent) => collectIfUnowned(store, dependent));
  } else await finalize(store, object);
  for (const owner of unblocked) await releaseIfUnblocked(store, owner);
}

/** Does what the cluster's own finalizers on a terminating object stand for. */
async function finalize(store: Store, object: KubeObject): Promise<void> {
  const ref = refOf(object);
  const uid = object.metadata.uid!;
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
  const { protection } = serverRulesOf(kindFor(store, ref));
  if (protection) await dropFinalizer(store, ref, uid, protection);
  if (isCrd(object) && isHeldBy(CLEANUP, object)) {
    const defined = isInEffect(object) ? definedKind(object) : undefined;
    if (defined) await deleteAll(store, queryPrefix(defined));
    await releaseIfEmpty(store, object);
  }
}

/** Lets a deleted CRD go once the last of its objects has. */
async function releaseIfEmpty(store: Store, crd: KubeObject): Promise<void> {
  const defined = isInEffect(crd) ? definedKind(crd) : undefined;
  const left = defined && (await store.backend.range({ prefix: queryPrefix(defined), limit: 1 }, store.signal));
  if (!left?.entries.length) await dropFinalizer(store, refOf(crd), crd.metadata.uid!, CLEANUP);
}

/**
 * Deletes an object whose owners have all gone or are waiting for it; with an owner left, only forgets the others.
 * An owner that no store made, such as a test's stand-in, counts as present.
 */
async function collectIfUnowned(store: Store, object: KubeObject): Promise<unknown> {
  const { ownerReferences = [], deletionTimestamp, uid } = object.metadata;
  if (deletionTimestamp !== undefined) return true;
  const present = new Set<OwnerReference>();
  let isAwaited = false;
  for (const reference of ownerReferences) {
    const state = ownerState(store, object, reference, await locate(store, reference.uid));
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
    if (collection) await deleteAll(store, inNamespace(collection, namespace));
  }
}

async function deleteAll(store: Store, prefix: string): Promise<void> {
  for await (const entry of scan(store.backend, prefix, store.signal)) {
    await pastCorruption(store, () =>
      untilDone(store, refOf(decodeObject(entry)), (object) => tryDelete(store, object, "Background")),
    );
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
  next.metadata.managedFields = trackFields(object, next, kindFor(store, object), author);
  return next;
}

/** It resolves to something falsy if it lost a race, and should see the object again. */
type Attempt = (object: KubeObject) => Promise<unknown>;

async function untilDone(store: Store, ref: Ref, attempt: Attempt): Promise<void> {
  for (;;) {
    store.signal?.throwIfAborted();
    const object = await load(store, ref);
    if (!object || (await attempt(object))) return;
  }
}

async function forEachDependent(store: Store, ownerUid: string, attempt: Attempt): Promise<void> {
  for await (const entry of scan(store.backend, dependentsPrefix(ownerUid), store.signal)) {
    await pastCorruption(store, () => untilDone(store, decode(entry, isRef), attempt));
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
