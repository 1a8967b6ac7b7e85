import { equal, formatTime, type KubeObject, type ObjectMeta, quote, type Ref } from "@deploywright/model";
import type { DeleteOptions, Propagation } from "@deploywright/operations";
import { FOREGROUND, ORPHAN } from "../garbage/ownership.js";
import { serverRulesOf } from "../kinds/server-rules.js";
import { load, refusal, type Store } from "../store.js";
import { remove, save } from "./save.js";

const FINALIZERS = { Foreground: FOREGROUND, Orphan: ORPHAN, Background: undefined };

export async function deleteObject(store: Store, ref: Ref, options: DeleteOptions): Promise<void> {
  const { propagation } = options;
  if (propagation !== undefined && !Object.hasOwn(FINALIZERS, propagation)) {
    throw refusal("Invalid", ref, "must be Background, Foreground or Orphan", "propagationPolicy");
  }
  for (;;) {
    const current = await load(store, ref);
    if (!current) throw refusal("NotFound", ref, "not found");
    for (const field of ["uid", "resourceVersion"] as const) {
      const [wanted, actual] = [options[field], current.metadata[field]];
      if (wanted === undefined || wanted === actual) continue;
      const problem = `not deleted, as its ${field} is ${actual} and not ${quote(String(wanted))}. Read it again.`;
      throw refusal("Conflict", ref, problem);
    }
    if (await tryDelete(store, current, propagation)) return;
  }
}

/**
 * Removes an object, or marks it as terminating if finalizers hold it. Resolves to false if it has changed meanwhile.
 * Without a propagation, a finalizer that the object already has decides, and then `fallback`.
 */
export async function tryDelete(
  store: Store,
  current: KubeObject,
  propagation: Propagation | undefined,
  fallback: Propagation = serverRulesOf(current).propagation ?? "Background",
): Promise<boolean> {
  const { finalizers: before = [], deletionTimestamp, generation } = current.metadata;
  const isOurs = (finalizer: string): boolean => finalizer === FOREGROUND || finalizer === ORPHAN;
  const wanted = propagation ? FINALIZERS[propagation] : (before.find(isOurs) ?? FINALIZERS[fallback]);
  const finalizers = before.filter((finalizer) => !isOurs(finalizer) || finalizer === wanted);
  if (wanted && !finalizers.includes(wanted)) finalizers.push(wanted);
  const needsMark = deletionTimestamp === undefined && serverRulesOf(current).isGraceful;
  if (finalizers.length === 0 && !needsMark) return remove(store, current);
  if (deletionTimestamp !== undefined && equal(finalizers, before)) return true;

  const metadata: ObjectMeta = { ...current.metadata, finalizers, deletionGracePeriodSeconds: 0 };
  if (finalizers.length === 0) delete metadata.finalizers;
  if (deletionTimestamp === undefined) {
    metadata.deletionTimestamp = formatTime(store.clock.now());
    if (generation) metadata.generation = generation + 1;
  }
  return (await save(store, current, { ...current, metadata })) !== undefined;
}
