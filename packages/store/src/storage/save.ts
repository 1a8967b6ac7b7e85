import { type KubeObject, mayHoldLargeInteger, refOf, restoreDigits, serverRulesOf } from "@deploywright/model";
import type { Transaction } from "../backend/backend.js";
import { encode } from "../backend/codec.js";
import { CRDS_WRITTEN, objectKey } from "../backend/keys.js";
import { kindFor, refusal, type Store } from "../context/store.js";
import { isCrd } from "../definitions/crd.js";
import { allocate } from "./allocate.js";
import { trackOwnership } from "./ownership.js";

/** What etcd takes by default, less room for the keys that are written alongside. */
const MAX_BYTES = 1.5 * 2 ** 20 - 8 * 1024;

/**
 * Replaces `current` with `next`, either of which may be missing, along with what both have allocated.
 * Resolves to the object as of that commit, or to undefined if someone else wrote first. A dry run commits nothing.
 */
export async function save(
  store: Store,
  current: KubeObject | undefined,
  next: KubeObject | undefined,
  allocation?: Transaction,
): Promise<KubeObject | undefined> {
  const subject = (next ?? current)!;
  const key = objectKey(refOf(subject));
  const revision = Number(current?.metadata.resourceVersion ?? 0);
  let value = next && encodeWithinLimit(next);
  if (current && value && mayHoldLargeInteger(value)) {
    // Reading has rounded any integer past 2^53.
    const entry = await store.backend.get(key, store.signal);
    if (entry?.revision !== revision) return undefined;
    value = restoreDigits(value, entry.value);
  }
  if (store.dryRun) {
    const isTaken = !current && (await store.backend.get(key, store.signal));
    return isTaken ? undefined : withVersion(subject, current?.metadata.resourceVersion);
  }
  const ownership = await trackOwnership(store, current, next);
  const notice = isCrd(subject) ? [{ key: CRDS_WRITTEN, value: encode(null) }] : [];
  store.signal?.throwIfAborted();
  const committed = await store.backend.commit(
    {
      expect: [{ key, revision }, ...ownership.expect, ...(allocation?.expect ?? [])],
      writes: [{ key, value }, ...ownership.writes, ...(allocation?.writes ?? []), ...notice],
    },
    store.signal,
  );
  if (committed === undefined) return undefined;
  if (ownership.task) store.tasks.push(ownership.task);
  return withVersion(subject, String(committed));
}

function withVersion(object: KubeObject, resourceVersion: string | undefined): KubeObject {
  const { managedFields, ...metadata } = object.metadata;
  return {
    ...object,
    metadata: { ...metadata, ...(resourceVersion && { resourceVersion }), ...(managedFields && { managedFields }) },
  };
}

/** Removes an object for good, and frees what it had allocated. */
export async function remove(store: Store, current: KubeObject): Promise<boolean> {
  const release = await allocate(store, serverRulesOf(kindFor(store, current)), undefined, current);
  return (await save(store, current, undefined, release)) !== undefined;
}

/** {@link save}, unless `next` drops the last finalizer of a terminating object, which removes it. */
export async function saveOrFinishDeletion(
  store: Store,
  current: KubeObject,
  next: KubeObject,
  allocation?: Transaction,
): Promise<KubeObject | undefined> {
  const { deletionTimestamp, deletionGracePeriodSeconds } = current.metadata;
  const isFinished =
    deletionTimestamp !== undefined && !deletionGracePeriodSeconds && !next.metadata.finalizers?.length;
  if (!isFinished) return save(store, current, next, allocation);
  return (await remove(store, current)) ? withVersion(next, undefined) : undefined;
}

/** As the server does, it gives up managedFields, in place, before it gives up on the object. */
function encodeWithinLimit(object: KubeObject): string {
  const text = encode({ ...object, metadata: { ...object.metadata, resourceVersion: undefined } });
  if (text.length * 3 <= MAX_BYTES) return text;
  const bytes = new TextEncoder().encode(text).length;
  if (bytes <= MAX_BYTES) return text;
  if (object.metadata.managedFields) {
    delete object.metadata.managedFields;
    return encodeWithinLimit(object);
  }
  const problem = `is too large: it takes ${bytes} bytes, and the store holds up to ${MAX_BYTES}. Split it.`;
  throw refusal("RequestEntityTooLarge", refOf(object), problem);
}
