import type { Deployment, ReplicaSet } from "@deploywright/model";
import { availableOf, boundsOf, DESIRED_REPLICAS, MAX_REPLICAS, oldestFirst, sizeOf, sum } from "./replica-sets.js";

/** The ReplicaSets to resize, and their new sizes. */
export type Sizes = Map<ReplicaSet, number>;

const hasPods = (set: ReplicaSet): boolean => sizeOf(set) > 0;

/** How large the newest ReplicaSet may be now. */
export function allowedSize(deployment: Deployment, newest: ReplicaSet, old: readonly ReplicaSet[]): number {
  const room = sizeOf(deployment) + boundsOf(deployment).surge - sum(old, sizeOf);
  return Math.min(sizeOf(deployment), Math.max(sizeOf(newest), room));
}

/** One step of a rolling update: grow the newest, or else shrink the old as far as availability allows. */
export function rollingStep(deployment: Deployment, newest: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const size = allowedSize(deployment, newest, old);
  if (size !== sizeOf(newest)) return new Map([[newest, size]]);

  const minAvailable = sizeOf(deployment) - boundsOf(deployment).unavailable;
  let removable = sum(old, sizeOf) + availableOf(newest) - minAvailable;
  if (removable <= 0) return new Map();
  const sizes: Sizes = new Map();
  // Pods that are not available go first, as losing them costs nothing.
  for (const set of old) {
    const count = Math.max(0, Math.min(removable, sizeOf(set) - availableOf(set)));
    sizes.set(set, sizeOf(set) - count);
    removable -= count;
  }
  let spare = Math.max(0, sum([newest, ...old], availableOf) - minAvailable);
  for (const [set, left] of sizes) {
    const count = Math.min(spare, left);
    spare -= count;
    if (left - count === sizeOf(set)) sizes.delete(set);
    else sizes.set(set, left - count);
  }
  return sizes;
}

/** Whether the Deployment's size has changed since its ReplicaSets were sized. */
export function wasScaled(deployment: Deployment, sets: readonly ReplicaSet[]): boolean {
  const sizedFor = (set: ReplicaSet): number =>
    Number(set.metadata.annotations?.[DESIRED_REPLICAS] ?? sizeOf(deployment));
  return sets.some((set) => hasPods(set) && sizedFor(set) !== sizeOf(deployment));
}

/** Follows a change of size without moving the rollout on. */
export function scalingStep(deployment: Deployment, newest: ReplicaSet | undefined, old: readonly ReplicaSet[]): Sizes {
  const replicas = sizeOf(deployment);
  const active = [...old, ...(newest ? [newest] : [])].filter(hasPods);
  if (active.length <= 1) {
    const only = active[0] ?? newest ?? old.at(-1);
    return new Map(only && (hasPods(only) || replicas > 0) ? [[only, replicas]] : []);
  }
  const isSaturated =
    newest && sizeOf(newest) === replicas && availableOf(newest) === replicas && !wasScaled(deployment, [newest]);
  if (isSaturated) return new Map(old.filter(hasPods).map((set) => [set, 0]));
  return inProportion(deployment, active);
}

function inProportion(deployment: Deployment, active: readonly ReplicaSet[]): Sizes {
  const total = sum(active, sizeOf);
  const allowed = sizeOf(deployment) > 0 ? sizeOf(deployment) + boundsOf(deployment).surge : 0;
  const direction = Math.sign(allowed - total);
  // Among equals, growth favours the newer and shrinking takes from the older.
  const ordered = [...active].sort((a, b) => sizeOf(b) - sizeOf(a) || -direction * oldestFirst(a, b));
  let left = allowed - total;
  const sizes: Sizes = new Map();
  for (const set of ordered) {
    const allowedBefore = Number(set.metadata.annotations?.[MAX_REPLICAS]) || total;
    const share = Math.round((sizeOf(set) * allowed) / allowedBefore) - sizeOf(set);
    const change = left === 0 ? 0 : direction > 0 ? Math.min(share, left) : Math.max(share, left);
    sizes.set(set, sizeOf(set) + change);
    left -= change;
  }
  const largest = ordered[0]!;
  return sizes.set(largest, Math.max(0, sizes.get(largest)! + left));
}
