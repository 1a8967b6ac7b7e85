import { DEPLOYMENT_LABELS as LABELS, getOwn, type Pod } from "@deploywright/model";
import { notice } from "../controller/action.js";
import { replicasOf, scale } from "../controller/history.js";
import { hasEnded } from "./pods.js";
import { availableOf, DONE, isObserved, type Outcome, type Rollout, timeoutAt, waitFor } from "./rollout.js";

// Application pods are listed only during this stage, not watched.
const POLL_MS = 1000;

/** Scales every other deployment to 0 and waits for its pods to end, terminating ones included. A timeout only warns. */
export function stopOld(rollout: Rollout): Outcome {
  const { others, pods, now } = rollout;
  const actions = others.flatMap((other) => scale(other, 0));
  if (actions.length > 0) return { state: "working", actions, wakeAt: now + POLL_MS };

  const names = new Set(others.map(({ metadata }) => metadata.name));
  const isOld = (pod: Pod): boolean => names.has(getOwn(pod.metadata.labels, LABELS.podDeployment) ?? "");
  const stopped = others.every((other) => isObserved(other) && !other.status?.replicas);
  if (stopped && pods.filter(isOld).every(hasEnded)) return DONE;
  if (now < timeoutAt(rollout)) return { state: "working", wakeAt: now + POLL_MS };
  const message = `Old pods are still running after ${rollout.timeoutSeconds}s. ${rollout.deployment.metadata.name} starts anyway.`;
  return { state: "done", actions: [notice("Warning", "OldPodsRemain", message)] };
}

/** Scales the new deployment to `count`, and waits until that many pods are available. */
export function scaleAndAwait(rollout: Rollout, count: number): Outcome {
  const { deployment, now } = rollout;
  // A retried rollout may already have more.
  const replicas = Math.min(rollout.desired, Math.max(count, replicasOf(deployment)));
  if (replicas !== replicasOf(deployment)) return { state: "working", replicas, progress: { movedAt: now } };
  const available = availableOf(deployment);
  return available >= count ? DONE : waitFor(rollout, `new pods: ${available} of ${count} are available`);
}
