import {
  badOption,
  definedKind,
  holdsOtherObjects,
  kindKey,
  type Member,
  objectAfter,
  plan,
  PRUNING_SKIPPED,
  readSet,
  type SetOutcome,
  SetSources,
  summarizeSet,
} from "@deploywright/core";
import { hasReason, type KubeObject, type ObjectInput, unwrap } from "@deploywright/model";
import type { Client, Deleter, Lister } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { type MaybeReconciled, reconcile } from "../reconcile/reconcile.js";
import { clockOf, sleep } from "../time/clock.js";
import { type ObjectResult, type ReconcileAllOptions, startPass } from "./pass.js";
import { mapLimited } from "./pool.js";
import { prune } from "./prune.js";
import { StoredInventory } from "./stored-inventory.js";

/** What {@link reconcileAll} did. */
export type SetResult = SetOutcome<MaybeReconciled<KubeObject>>;

type Host = Client & Partial<Deleter & Lister>;

const SERVING_DEADLINE_MS = 30_000;
const SERVING_POLL_MS = 100;

/**
 * Reconciles a set of objects: namespaces and CRDs, then policy and config, then workloads, then the rest.
 * A trigger whose source is in the set uses the new content, so there is one rollout.
 *
 * It resolves even if objects fail: check `ok`, or throw `error`. It rejects, before any write, for bad options
 * or an unreadable inventory, and at any time for an abort. Stopped at any point, the next pass finishes the work.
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
  const set = readSet(objects, { ...options, fieldManager: options?.fieldManager ?? client.fieldManager });
  const pass = startPass(options, objects.length);
  if (set.pruning && !(client.list && client.delete)) badOption("prune", "needs a client with list and delete");
  pass.signal?.throwIfAborted();
  const inventory = set.identity && new StoredInventory(client, set.identity, pass.signal);
  await inventory?.load();

  const sources = new SetSources(set);
  const definedKinds = new Set<string | undefined>();
  let recorded: Promise<void> | undefined;
  async function settle(member: Member): Promise<ObjectResult> {
    const { ref, index } = member;
    let outcome: MaybeReconciled<KubeObject>;
    try {
      if (member.refusal) throw member.refusal;
      // Nothing that could be pruned is written before the inventory knows of it. Its namespace may have to come first.
      if (!pass.dryRun && !holdsOtherObjects(ref)) await (recorded ??= inventory?.add(set.locations));
      outcome = await reconcileMember(client, member, sources, definedKinds.has(kindKey(ref)), options);
    } catch (error) {
      return pass.failed({ ref, index }, sources.explain(error, member));
    }
    definedKinds.add(definedKind(member));
    return pass.done({ ref, index, ...outcome });
  }

  const stages: ObjectResult[][] = [];
  for (const stage of set.stages) stages.push(await mapLimited(stage, pass.concurrency, settle));
  const results = stages.flat();
  if (set.pruning === undefined || inventory === undefined) return summarizeSet(results, [], []);
  if (results.some(({ error }) => error)) return summarizeSet(results, [], [PRUNING_SKIPPED]);
  const { pruned, warnings } = await prune(client as Client & Deleter & Lister, set, inventory, results, pass);
  return summarizeSet(results, pruned, warnings);
}

/** `isDefinedBySet`: its CRD is in the set, so the server may not serve its kind yet. */
async function reconcileMember(
  client: Host,
  member: Member,
  sources: SetSources,
  isDefinedBySet: boolean,
  { dryRun, signal, logger, clock = clockOf(client) }: ReconcileAllOptions,
): Promise<MaybeReconciled<KubeObject>> {
  const view: Host = {
    async get(ref, reading) {
      if (reading?.triggerSource && sources.declares(ref)) return sources.declared(ref, member);
      const live = await readObject(client, ref, reading).catch((error: unknown) => {
        if (dryRun && isDefinedBySet && hasReason(error, "UnknownKind")) return undefined;
        throw error;
      });
      return reading?.triggerSource ? sources.outside(ref, member, live) : live;
    },
    create: (object, writing) => client.create(object, writing),
    update: (object, writing) => client.update(object, writing),
    delete: client.delete?.bind(client),
  };
  const options = { ...sources.optionsOf(member), dryRun, signal, logger };

  for (const deadline = clock.now() + SERVING_DEADLINE_MS; ; await sleep(clock, SERVING_POLL_MS, signal)) {
    try {
      const outcome = await reconcile(view as Client & Deleter, member.desired, options);
      const object = outcome.object as KubeObject | undefined;
      sources.note(member, () =>
        dryRun ? objectAfter(unwrap(plan(member.desired, object, options)), object) : object,
      );
      return outcome as MaybeReconciled<KubeObject>;
    } catch (error) {
      if (!isDefinedBySet || !hasReason(error, "UnknownKind") || clock.now() >= deadline) throw error;
    }
  }
}
