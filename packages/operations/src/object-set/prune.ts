import {
  inStages,
  judgeForPruning,
  type Location,
  locationKey,
  type ObjectSet,
  type PruneVerdict,
  stageOf,
} from "@deploywright/core";
import { DeploywrightError, describeRef, hasReason, type Ref } from "@deploywright/model";
import type { Client, Deleter, Lister } from "../port/ports.js";
import { listAll, readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";
import { deleteIfThere } from "./delete.js";
import type { ObjectResult, Pass } from "./pass.js";
import { mapLimited } from "./pool.js";
import type { StoredInventory } from "./stored-inventory.js";

type Found = { location: Location; verdict: PruneVerdict };

/** Deletes what has left the set, and then takes the kinds that it has emptied out of the inventory. */
export async function prune(
  client: Client & Deleter & Lister,
  set: ObjectSet,
  inventory: StoredInventory,
  results: readonly ObjectResult[],
  pass: Pass,
): Promise<{ pruned: ObjectResult[]; warnings: string[] }> {
  const { concurrency, signal, dryRun } = pass;
  const pruned: ObjectResult[] = [];
  const warnings: string[] = [];
  const declared = new Set(set.locations.map(locationKey));
  const inUse = new Set(declared);
  // One object can be served under two names, as after a move to another API group.
  const declaredUids = new Set(results.flatMap((result) => (result.error ? [] : (result.object?.metadata.uid ?? []))));

  async function search(location: Location): Promise<Found[]> {
    const everything = { ...location, name: "*" };
    try {
      const { items } = await listAll(client, { ...location, labelSelector: set.pruning?.label }, { signal });
      return items
        .filter(({ metadata }) => !declaredUids.has(metadata.uid ?? ""))
        .flatMap((live) => judgeForPruning(set, location, live) ?? [])
        .map((verdict) => ({ location, verdict }));
    } catch (error) {
      if (!hasReason(error, "UnknownKind", "NotFound")) {
        inUse.add(locationKey(location));
        pruned.push(pass.failed({ ref: everything }, withWayOut(error, everything, inventory.ref)));
      } else if (!declared.has(locationKey(location))) {
        warnings.push(`${describeRef(everything)} is forgotten: the server no longer has it in ${location.apiVersion}`);
      }
      return [];
    }
  }

  function remove({ location, verdict }: Found): Promise<PruneVerdict | undefined> {
    return retryOnConflict(async (lostRace) => {
      // It changed after we looked, perhaps its owner too, so it is judged again.
      const live = lostRace ? await readObject(client, verdict.ref, { fresh: true, signal }) : undefined;
      const current = lostRace ? live && judgeForPruning(set, location, live) : verdict;
      if (current?.plan === undefined || dryRun) return current;
      const { uid, resourceVersion, ...ref } = current.plan.target;
      await deleteIfThere(client, ref, { uid, resourceVersion, signal });
      pass.logger?.info({ object: describeRef(ref), action: "delete" }, "pruned");
      return current;
    }, signal);
  }

  async function settle(found: Found): Promise<ObjectResult[]> {
    const { ref } = found.verdict;
    let verdict: PruneVerdict | undefined;
    try {
      verdict = await remove(found);
    } catch (error) {
      inUse.add(locationKey(found.location));
      return [pass.failed({ ref }, error)];
    }
    if (verdict === undefined) return [];
    if (verdict.plan === undefined) {
      inUse.add(locationKey(found.location));
      warnings.push(verdict.warning);
      return [];
    }
    const { target: _, ...report } = verdict.plan;
    return [pass.done({ ref, ...report })];
  }

  const locations = inventory.locationsWith(set.locations);
  const found = (await mapLimited(locations, concurrency, search)).flat();
  for (const stage of inStages(found, ({ location }) => -stageOf(location))) {
    for (const settled of await mapLimited(stage, concurrency, settle)) pruned.push(...settled);
  }
  const emptied = locations.filter((location) => !inUse.has(locationKey(location)));
  if (emptied.length > 0 && !dryRun) {
    await inventory.remove(emptied, client).catch((error: unknown) => {
      pruned.push(pass.failed({ ref: inventory.ref }, error));
    });
  }
  return { pruned, warnings };
}

function withWayOut(error: unknown, everything: Ref, inventory: Ref): unknown {
  if (!hasReason(error, "Forbidden")) return error;
  const message = `${describeRef(everything)} cannot be pruned: ${error.message}. Allow listing it, or take it out of ${describeRef(inventory)}.`;
  return new DeploywrightError(error.reason, message, { cause: error });
}
