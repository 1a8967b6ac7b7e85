import { badOption, PRUNING_SKIPPED, readSet, type SetOutcome, summarizeSet } from "@deploywright/core";
import { type KubeObject, type ObjectInput, refOf } from "@deploywright/model";
import { hooksOf } from "../port/hooks.js";
import type { Client, Deleter, Lister } from "../port/ports.js";
import type { MaybeReconciled } from "../reconcile/reconcile.js";
import type { Host } from "../reconcile/subject.js";
import { applyMembers } from "./apply.js";
import { type ReconcileAllOptions, startRun } from "./set-run.js";
import { Pruning } from "./prune.js";
import { StoredInventory } from "./stored-inventory.js";

/** What {@link reconcileAll} did. */
export type SetResult = SetOutcome<MaybeReconciled<KubeObject>>;

/**
 * Reconciles a set of objects: namespaces and CRDs, then policy and config, then workloads, then the rest.
 * A trigger whose source is in the set uses the new content, so there is one rollout. If that source fails, its workload
 * is not applied, and one that is about to be pruned counts as missing. Triggers for the whole set pass over Jobs.
 * An object that is declared twice fails in both places. One whose CRD is in the set waits up to 30 s for it to be
 * served, and up to 10 s for a changed schema to take effect.
 *
 * It resolves even if objects fail: check `ok`, or throw `error`. It rejects, before any write, for bad options
 * or an inventory that is damaged (`Corrupt`) or of a later format (`Unsupported`), and at any time for an abort.
 * Stopped at any point, the next pass finishes the work.
 * Two passes of one set with different content must not overlap, as each would prune the other's objects.
 *
 * With `check: "server"`, the server judges each object before it is written; with `stopOnError` too, all of them
 * before the first write. One that needs the set's own Namespace or CRD is checked here first, and there once that exists.
 *
 * @example
 * const options = { namespace: "shop", set: "web", prune: true, check: "server", stopOnError: true, wait: true } as const;
 * const { error } = await reconcileAll(client, objects, options);
 * if (error) throw error;
 */
export function reconcileAll<T extends ObjectInput>(
  client: Client,
  objects: readonly T[],
  options?: ReconcileAllOptions & { readonly prune?: false; readonly enabled?: true; readonly onImmutable?: "fail" },
): Promise<SetResult>;
/** To delete or recreate, the client must be able to delete. */
export function reconcileAll<T extends ObjectInput>(
  client: Client & Deleter,
  objects: readonly T[],
  options: ReconcileAllOptions & { readonly prune?: false },
): Promise<SetResult>;
/** To prune, it must also be able to list. */
export function reconcileAll<T extends ObjectInput>(
  client: Client & Deleter & Lister,
  objects: readonly T[],
  options?: ReconcileAllOptions,
): Promise<SetResult>;
export async function reconcileAll(
  client: Host,
  objects: readonly ObjectInput[],
  options: ReconcileAllOptions = {},
): Promise<SetResult> {
  const fieldManager = options?.fieldManager ?? client.fieldManager;
  const set = readSet(objects, { ...options, fieldManager, catalog: options?.catalog ?? hooksOf(client).catalog });
  const run = startRun(client, set, options, objects.length);
  if (set.pruning && !(client.list && client.delete)) badOption("prune", "needs a client with list and delete");
  run.signal?.throwIfAborted();
  const inventory = set.identity && !set.pruneKinds ? new StoredInventory(client, set.identity, run.signal) : undefined;
  await inventory?.load();

  const { results, warnings } = await applyMembers(run, inventory);
  if (set.pruning === undefined) return summarizeSet(results, [], warnings);
  if (results.some(({ error }) => error)) return summarizeSet(results, [], [...warnings, PRUNING_SKIPPED]);
  const pruning = new Pruning(run, inventory, false);
  await pruning.prune(results);
  if (pruning.warnings.length > 0 && options.owner)
    hooksOf(client).onWarnings?.(refOf(options.owner), pruning.warnings);
  return summarizeSet(results, pruning.pruned, [...warnings, ...pruning.warnings]);
}
