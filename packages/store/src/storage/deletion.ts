import { equal, formatTime, type KubeObject, type ObjectMeta, serverRulesOf } from "@deploywright/model";
import type { Propagation } from "@deploywright/operations";
import { kindFor, type Store } from "../context/store.js";
import { CLEANUP, isCrd, markTerminating } from "../definitions/crd.js";
import { FOREGROUND, ORPHAN } from "./ownership.js";
import { remove, save } from "./save.js";

export const FINALIZERS = { Foreground: FOREGROUND, Orphan: ORPHAN, Background: undefined };

/** An object's last state, and whether it has gone. */
export type Deletion = { readonly object: KubeObject; readonly isRemoved: boolean };

/**
 * Removes a stored object, or marks it as terminating if finalizers hold it. Resolves to undefined if it has changed
 * meanwhile. Without a propagation, a finalizer that the object already has decides, then `fallback`, then its kind.
 */
export async function tryDelete(
  store: Store,
  current: KubeObject,
  propagation: Propagation | undefined,
  fallback?: Propagation,
): Promise<Deletion | undefined> {
  const rules = serverRulesOf(kindFor(store, current));
  const { finalizers: before = [], deletionTimestamp, generation } = current.metadata;
  // Only a test cluster stores such an object, and it ends the grace period itself.
  if (current.metadata.deletionGracePeriodSeconds) return { object: current, isRemoved: false };
  const isOurs = (finalizer: string): boolean => finalizer === FOREGROUND || finalizer === ORPHAN;
  const usual = FINALIZERS[fallback ?? rules.propagation ?? "Background"];
  const wanted = propagation ? FINALIZERS[propagation] : (before.find(isOurs) ?? usual);
  const finalizers = before.filter((finalizer) => !isOurs(finalizer) || finalizer === wanted);
  if (wanted && !finalizers.includes(wanted)) finalizers.push(wanted);
  const isFirst = deletionTimestamp === undefined;
  const takesItsObjects = isFirst && store.served.crds !== undefined && isCrd(current);
  if (takesItsObjects && !finalizers.includes(CLEANUP)) finalizers.push(CLEANUP);

  if (finalizers.length === 0 && !(isFirst && rules.isGraceful)) {
    return (await remove(store, current)) ? { object: current, isRemoved: true } : undefined;
  }
  if (!isFirst && equal(finalizers, before)) return { object: current, isRemoved: false };

  const metadata: ObjectMeta = { ...current.metadata, finalizers, deletionGracePeriodSeconds: 0 };
  if (finalizers.length === 0) delete metadata.finalizers;
  if (isFirst) {
    metadata.deletionTimestamp = formatTime(store.clock.now());
    if (generation) metadata.generation = generation + 1;
  }
  const next = { ...current, metadata };
  const object = await save(store, current, takesItsObjects ? markTerminating(next) : next);
  return object && { object, isRemoved: false };
}
