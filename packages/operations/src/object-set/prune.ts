import {
  finalizerWarning,
  foreignFinalizersOf,
  inWaves,
  judgeForPruning,
  type Location,
  locationKey,
  objectKey,
  type PruneVerdict,
} from "@deploywright/core";
import {
  DeploywrightError,
  describeRef,
  formatFieldSelector,
  hasReason,
  type KubeObject,
  type Query,
  type Ref,
  unwrap,
} from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import type { Client, Deleter, Lister } from "../port/ports.js";
import { retryOnConflict } from "../port/retry.js";
import { writeObject } from "../port/write.js";
import { awaitGone } from "../readiness/gone.js";
import { deleteIfThere } from "../reconcile/delete.js";
import type { ObjectResult, SetRun } from "./set-run.js";
import { isUnserved, listInventoried, listObjects, type Search } from "./search.js";
import type { StoredInventory } from "./stored-inventory.js";

/** A verdict, with the list that found its object. */
type Found = PruneVerdict & { readonly query: Query };

const STOPPED = "Pruning stopped at a failure, so that nothing is deleted out of order";

/** Deletes what has left a set, and then takes the kinds that are shown to be empty out of its inventory. */
export class Pruning {
  readonly pruned: ObjectResult[] = [];
  readonly warnings: string[] = [];
  private readonly client: Client & Deleter & Lister;
  private readonly search: Search;
  /** The keys of the locations that may still hold something of ours. */
  private readonly inUse: Set<string>;
  /** Nothing is deleted after a failure. */
  private readonly keepsOrder: boolean;
  private hasFailed = false;

  /** `mustBeComplete`: a kind that cannot be found is a failure, and not only a warning. */
  constructor(
    private readonly run: SetRun,
    private readonly inventory: StoredInventory | undefined,
    private readonly mustBeComplete: boolean,
  ) {
    const { client, set, signal } = run;
    const controlledBy = set.pruning?.owner?.uid;
    this.client = client as Client & Deleter & Lister;
    this.search = { signal, ...(controlledBy !== undefined && { controlledBy }) };
    this.inUse = new Set(set.locations.map(locationKey));
    this.keepsOrder = !run.dryRun && (run.waits || run.stopOnError);
  }

  async prune(results: readonly ObjectResult[]): Promise<void> {
    const { run, inventory } = this;
    const locations = inventory?.locationsWith(run.set.locations) ?? run.set.pruneKinds ?? [];
    // One object can be served under two names, as after a move to another API group.
    const declared = new Set(results.flatMap((result) => (result.error ? [] : (result.object?.metadata.uid ?? []))));
    const found = (await mapLimited(locations, run.concurrency, (location) => this.find(location, declared))).flat();
    const distinct = [...new Map(found.map((each) => [objectKey(each.ref), each])).values()];
    const deletes = distinct.filter(({ outcome }) => outcome === "delete").length;

    for (const stage of inWaves(distinct).flat().reverse()) {
      if (this.hasFailed && this.keepsOrder) {
        for (const { query } of stage) this.inUse.add(locationKey(query));
        if (!this.warnings.includes(STOPPED)) this.warnings.push(STOPPED);
      } else await this.pruneStage(stage, deletes);
    }

    const emptied = locations.filter((location) => !this.inUse.has(locationKey(location)));
    if (inventory === undefined || emptied.length === 0 || run.dryRun) return;
    await inventory.remove(emptied, this.client).catch((error: unknown) => {
      this.pruned.push(run.done(run.failure({ ref: inventory.ref }, error)));
    });
  }

  private failed(location: Location, ref: Ref, error: unknown): ObjectResult {
    this.inUse.add(locationKey(location));
    this.hasFailed = true;
    return this.run.done(this.run.failure({ ref }, error));
  }

  private async find(location: Query, declaredUids: ReadonlySet<string>): Promise<Found[]> {
    const { client, search, inventory } = this;
    const { set, dryRun } = this.run;
    const { apiVersion, kind, namespace } = location;
    const everything = { apiVersion, kind, ...(namespace && { namespace }), name: "*" };
    const labelSelector = [location.labelSelector, set.pruning?.label].filter(Boolean).join(",");
    const query = { ...location, ...(labelSelector && { labelSelector }) };
    const isDeclared = this.inUse.has(locationKey(location));
    try {
      // A kind that a dry run declares may be yet to be defined.
      const mayBeUnserved = inventory === undefined || (isDeclared && dryRun);
      const listed = mayBeUnserved
        ? await listObjects(client, query, search).catch((error: unknown) => {
            if (!isUnserved(error)) throw error;
            return { query, items: [] };
          })
        : await listInventoried(client, query, search);
      if (listed === undefined) {
        this.warnings.push(
          `${describeRef(everything)} is forgotten: the server no longer has it in ${location.apiVersion}`,
        );
        return [];
      }
      return listed.items
        .filter(({ metadata }) => !declaredUids.has(metadata.uid ?? ""))
        .flatMap((live) => this.judge(listed.query, live) ?? []);
    } catch (error) {
      const explained = withWayOut(error, everything, inventory?.ref);
      if (isUnserved(explained) && !this.mustBeComplete && !this.run.wait && !this.run.stopOnError) {
        this.inUse.add(locationKey(location));
        this.warnings.push(explained.message);
      } else this.pruned.push(this.failed(location, everything, explained));
      return [];
    }
  }

  private judge(query: Query, live: KubeObject): Found | undefined {
    const verdict = judgeForPruning(this.run.set, query, live);
    return verdict === undefined ? undefined : { ...verdict, query };
  }

  /** `deletes`: how many objects this pass deletes, in all its stages. */
  private async pruneStage(stage: readonly Found[], deletes: number): Promise<void> {
    const { run } = this;
    const results = new Map<Ref, ObjectResult>();
    const verdicts = await mapLimited(stage, run.concurrency, async (found) => {
      const { ref, query } = found;
      const verdict = await this.carryOut(found).catch((error: unknown) => {
        results.set(ref, this.failed(query, ref, error));
      });
      if (verdict?.outcome === "delete") {
        const { target: _, ...report } = verdict.plan;
        results.set(ref, run.done({ ref, ...report }));
      }
      return verdict ? [{ ...verdict, ref }] : [];
    });

    const going = new Map<Ref, Query>();
    for (const verdict of verdicts.flat()) {
      const { ref, query, live } = verdict;
      if (verdict.outcome === "keep") {
        this.warnings.push(verdict.warning);
        if (verdict.release === undefined) this.inUse.add(locationKey(query));
      } else if (run.waits) going.set(ref, query);
      else if (foreignFinalizersOf(live).length > 0) {
        this.inUse.add(locationKey(query));
        const isAlone = deletes === (verdict.outcome === "delete" ? 1 : 0);
        if (!isAlone && !run.wait) this.warnings.push(finalizerWarning(ref, live));
      }
    }

    const failures = going.size > 0 ? await awaitGone(run.client, [...going.keys()], run.timing, run.onReadiness) : [];
    for (const {
      subject: { ref },
      error,
    } of failures)
      results.set(ref, this.failed(going.get(ref)!, ref, error));
    if (failures.length > 0) for (const query of going.values()) this.inUse.add(locationKey(query));
    for (const { ref } of stage) if (results.has(ref)) this.pruned.push(results.get(ref)!);
  }

  /** Gives the verdict that was carried out. An object that changed after we looked is judged again. */
  private carryOut(found: Found): Promise<Found | undefined> {
    const { client } = this;
    const { set, dryRun, signal, logger } = this.run;
    return retryOnConflict(async (lostRace) => {
      const verdict = lostRace ? await this.judgeAgain(found) : found;
      if (verdict === undefined || dryRun) return verdict;
      if (verdict.outcome === "keep" && verdict.release) {
        await writeObject(client, "update", verdict.release, { fieldManager: set.pruning?.fieldManager, signal });
      }
      if (verdict.outcome !== "delete") return verdict;
      const { uid, resourceVersion, ...ref } = verdict.plan.target;
      const wasThere = await deleteIfThere(client, ref, { uid, resourceVersion, signal }, verdict.live);
      // A gateway's 404 can pass for the server's.
      if (!wasThere && (await this.judgeAgain(found))?.outcome === "delete") {
        throw new DeploywrightError(
          "Conflict",
          `${describeRef(ref)}: its delete was answered with 404, but it is still listed`,
        );
      }
      logger?.info({ object: describeRef(ref), action: "delete" }, "pruned");
      return verdict;
    }, signal);
  }

  /** By a list, since only that shows an object to be gone. */
  private async judgeAgain({ ref, query }: Found): Promise<Found | undefined> {
    const fieldSelector = unwrap(formatFieldSelector({ "metadata.name": ref.name }));
    const { items } = await listObjects(this.client, { ...query, fieldSelector }, { ...this.search, fresh: true });
    const live = items.find(
      ({ metadata }) => metadata.name === ref.name && (metadata.namespace ?? ref.namespace) === ref.namespace,
    );
    return live === undefined ? undefined : this.judge(query, live);
  }
}

function withWayOut(error: unknown, everything: Ref, inventory: Ref | undefined): unknown {
  if (inventory === undefined || !(hasReason(error, "Forbidden") || isUnserved(error))) return error;
  const problem =
    error.reason === "Forbidden"
      ? `${describeRef(everything)} cannot be pruned: ${error.message}. Allow listing it`
      : `${error.message}. Try again`;
  return new DeploywrightError(error.reason, `${problem}, or take it out of ${describeRef(inventory)}.`, {
    cause: error,
  });
}
