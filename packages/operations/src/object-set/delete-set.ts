import { badOption, readSet, summarizeSet } from "@deploywright/core";
import { describeRef } from "@deploywright/model";
import type { Client, Deleter, Lister } from "../port/ports.js";
import { type ReconcileAllOptions, startRun } from "./set-run.js";
import { Pruning } from "./prune.js";
import type { SetResult } from "./reconcile-all.js";
import { StoredInventory } from "./stored-inventory.js";

/** Options of {@link deleteSet}. Each means what it does for `reconcileAll`. Pass `owner` if the set was applied with one. */
export type DeleteSetOptions = {
  /** The name that the set was applied under, within `namespace`. */
  readonly set: string;
} & Pick<
  ReconcileAllOptions,
  | "namespace"
  | "owner"
  | "fieldManager"
  | "wait"
  | "timeoutMs"
  | "keep"
  | "waveOf"
  | "dryRun"
  | "concurrency"
  | "onProgress"
  | "onReadiness"
  | "signal"
  | "logger"
  | "clock"
>;

/**
 * Deletes a set's objects, in the opposite order of applying, and then its inventory. They are in `pruned`.
 * What pruning would keep is kept, with a warning, and the set is listed for as long as it has such objects.
 * Namespaces and CRDs are never deleted. A set that does not exist is a warning.
 *
 * Like `reconcileAll`, it resolves even if objects fail. Stopped at any point, the next call finishes the work.
 *
 * @example
 * const { error } = await deleteSet(client, { set: "web", namespace: "shop", wait: true });
 * if (error) throw error;
 */
export async function deleteSet(client: Client & Deleter & Lister, options: DeleteSetOptions): Promise<SetResult> {
  if (options?.set === undefined) badOption("set", "is required");
  const read = readSet([], { ...options, prune: true, fieldManager: options.fieldManager ?? client.fieldManager });
  const identity = { ...read.identity!, anyManager: options.fieldManager === undefined };
  const run = startRun(client, { ...read, pruning: identity }, options, 0);
  run.signal?.throwIfAborted();
  const inventory = new StoredInventory(client, identity, run.signal);
  await inventory.load();
  if (!inventory.exists) {
    return summarizeSet(
      [],
      [],
      [`There is no ${describeRef({ kind: "set", namespace: identity.namespace, name: options.set })}`],
    );
  }
  const pruning = new Pruning(run, inventory, true);
  await pruning.prune([]);
  return summarizeSet([], pruning.pruned, pruning.warnings);
}
