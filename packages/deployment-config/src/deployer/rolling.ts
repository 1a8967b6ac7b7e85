import { type ReplicationController, resolveRollingBounds } from "@deploywright/model";
import type { RolloutAction } from "../controller/action.js";
import { replicasOf, scale, total } from "../controller/history.js";
import { availableOf, DONE, isObserved, type Outcome, type Rollout, timeoutAt, waitFor } from "./rollout.js";

/**
 * One step of a Rolling rollout.
 * Guarantees: it never raises the pods, wanted or existing, past desired + surge, and never lowers the available ones
 * below desired − unavailable.
 * Assumes: a ReplicationController that is scaled down deletes its unavailable pods first.
 */
export function roll(rollout: Rollout): Outcome {
  const { deployment, others, desired, progress, strategy, now } = rollout;
  const current = replicasOf(deployment);
  const remaining = total(others, replicasOf);
  if (current === desired && remaining === 0) return DONE;

  const countsAt = (replicas: number) => ({ movedAt: now, counts: `${replicas}/${remaining}` });
  const target = Math.min(desired, current + room(rollout));
  if (target !== current) {
    return { state: "working", replicas: target, progress: { ...countsAt(target), raisedAt: now } };
  }
  if (progress.counts !== countsAt(current).counts) return { state: "working", progress: countsAt(current) };

  const restedAt = (progress.raisedAt ?? -Infinity) + (strategy.rollingParams?.updatePeriodSeconds ?? 0) * 1000;
  if (now < restedAt) return { state: "working", wakeAt: restedAt };
  const actions = lower(rollout);
  if (actions.length > 0) return { state: "working", actions, wakeAt: Math.max(now + 1000, timeoutAt(rollout)) };
  return waitFor(rollout, `new pods: ${availableOf(deployment)} of ${current} are available`);
}

function boundsOf({ strategy, desired }: Rollout): { most: number; least: number } {
  const { surge, unavailable } = resolveRollingBounds(strategy.rollingParams ?? {}, desired);
  return { most: desired + surge, least: Math.max(0, desired - unavailable) };
}

/** Pods that have been asked to go count until their controller says that they have. */
function room(rollout: Rollout): number {
  const { deployment, others } = rollout;
  if (!others.every(isObserved)) return 0;
  const occupied = total(others, (other) => Math.max(replicasOf(other), other.status?.replicas ?? 0));
  return Math.max(0, boundsOf(rollout).most - occupied - replicasOf(deployment));
}

/** How many of the other deployments' pods must stay. */
const neededOf = (rollout: Rollout): number => Math.max(0, boundsOf(rollout).least - availableOf(rollout.deployment));

/** What each failed or superseded deployment keeps: only available pods, and only as many as the minimum needs. */
function leftovers(rollout: Rollout): Map<ReplicationController, number> {
  const { others, old } = rollout;
  let needed = Math.max(0, neededOf(rollout) - (old ? availableOf(old) : 0));
  const kept = new Map<ReplicationController, number>();
  for (const other of others) {
    if (other === old) continue;
    const count = Math.min(needed, availableOf(other));
    kept.set(other, count);
    needed -= count;
  }
  return kept;
}

/** Scales down what earlier rollouts left behind. */
export function trimLeftovers(rollout: Rollout): RolloutAction[] {
  return [...leftovers(rollout)].flatMap(([other, count]) => scale(other, count));
}

function lower(rollout: Rollout): RolloutAction[] {
  const { old } = rollout;
  const keptElsewhere = [...leftovers(rollout).values()].reduce((sum, count) => sum + count, 0);
  return old ? scale(old, Math.min(replicasOf(old), neededOf(rollout) - keptElsewhere)) : [];
}
