import { type Condition, conditionOf, type Deployment, formatTime, type ReplicaSet } from "@deploywright/model";
import type { Round } from "../round.js";
import { availableOf, boundsOf, sizeOf, sum } from "./replica-sets.js";

export type Status = NonNullable<Deployment["status"]>;

const NO_DEADLINE = 2 ** 31 - 1;
const COMPLETE = "NewReplicaSetAvailable";
const TIMED_OUT = "ProgressDeadlineExceeded";
export const CREATE_ERROR = "ReplicaSetCreateError";
const PAUSED = "DeploymentPaused";

const hasDeadline = ({ spec }: Deployment): boolean => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;
const progressOf = (status: Status): Condition | undefined => conditionOf({ status }, "Progressing");

function without(status: Status, type: string): Status {
  return { ...status, conditions: status.conditions?.filter((condition) => condition.type !== type) };
}

/** A condition that says the same as before stays as it is, message and all, unless it is to be `renewed`. */
function withCondition(status: Status, next: Condition, now: number, renewed = false): Status {
  const old = conditionOf({ status }, next.type);
  if (!renewed && old?.status === next.status && old.reason === next.reason) return status;
  const lastUpdateTime = formatTime(now);
  const lastTransitionTime = old?.status === next.status ? old.lastTransitionTime : lastUpdateTime;
  const others = without(status, next.type).conditions ?? [];
  return { ...status, conditions: [...others, { ...next, lastUpdateTime, lastTransitionTime }] };
}

const progressing = (status: string, reason: string, message: string): Condition => ({
  type: "Progressing",
  status,
  reason,
  message,
});

/** Notes a pause or a resumption, so that time spent paused does not count against the deadline. */
export function withPause(deployment: Deployment, now: number): Status {
  const { status = {}, spec } = deployment;
  const reason = progressOf(status)?.reason;
  if (!hasDeadline(deployment) || reason === TIMED_OUT) return status;
  if (spec.paused) return withCondition(status, progressing("Unknown", PAUSED, "Deployment is paused"), now);
  if (reason !== PAUSED) return status;
  return withCondition(status, progressing("Unknown", "DeploymentResumed", "Deployment is resumed"), now);
}

/** Notes the ReplicaSet that the rollout is heading for. */
export function withNewest(
  deployment: Deployment,
  status: Status,
  set: ReplicaSet,
  isNew: boolean,
  now: number,
): Status {
  if (!hasDeadline(deployment) || (!isNew && progressOf(status))) return status;
  const [reason, verb] = isNew ? ["NewReplicaSetCreated", "Created"] : ["FoundNewReplicaSet", "Found"];
  return withCondition(status, progressing("True", reason, `${verb} new replica set "${set.metadata.name}"`), now);
}

export function withCreateError(status: Status, message: string, now: number): Status {
  return withCondition(status, progressing("False", CREATE_ERROR, message), now);
}

/** Counts the pods, and says whether enough of them are available. */
export function withCounts(
  deployment: Deployment,
  status: Status,
  newest: ReplicaSet | undefined,
  sets: readonly ReplicaSet[],
  now: number,
): Status {
  const availableReplicas = sum(sets, availableOf);
  const counted = {
    ...status,
    observedGeneration: deployment.metadata.generation,
    replicas: sum(sets, (set) => set.status?.replicas),
    updatedReplicas: newest?.status?.replicas ?? 0,
    readyReplicas: sum(sets, (set) => set.status?.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.max(0, sum(sets, sizeOf) - availableReplicas),
  };
  const available =
    availableReplicas >= sizeOf(deployment) - boundsOf(deployment).unavailable
      ? { status: "True", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." }
      : {
          status: "False",
          reason: "MinimumReplicasUnavailable",
          message: "Deployment does not have minimum availability.",
        };
  return withCondition(counted, { type: "Available", ...available }, now);
}

export function isComplete(deployment: Deployment, { replicas, updatedReplicas, availableReplicas }: Status): boolean {
  return [replicas, updatedReplicas, availableReplicas].every((count = 0) => count === sizeOf(deployment));
}

/** Says whether the rollout is complete, has moved since the stored status, or has run out of time. */
export function withProgress(
  round: Round,
  deployment: Deployment,
  status: Status,
  newest: ReplicaSet | undefined,
): Status {
  if (!hasDeadline(deployment)) return without(status, "Progressing");
  const last = progressOf(status);
  if (last?.reason === COMPLETE && status.replicas === status.updatedReplicas) return status;
  const subject = newest ? `ReplicaSet "${newest.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  if (isComplete(deployment, status)) {
    return withCondition(status, progressing("True", COMPLETE, `${subject} has successfully progressed.`), round.now);
  }
  if (hasMoved(deployment.status ?? {}, status)) {
    return withCondition(
      status,
      progressing("True", "ReplicaSetUpdated", `${subject} is progressing.`),
      round.now,
      true,
    );
  }
  if (!last?.lastUpdateTime || last.reason === COMPLETE || last.reason === TIMED_OUT) return status;
  if (!round.isOverdue(Date.parse(last.lastUpdateTime) + deployment.spec.progressDeadlineSeconds! * 1000))
    return status;
  return withCondition(status, progressing("False", TIMED_OUT, `${subject} has timed out progressing.`), round.now);
}

function hasMoved(before: Status, after: Status): boolean {
  const oldPods = ({ replicas = 0, updatedReplicas = 0 }: Status): number => replicas - updatedReplicas;
  const rising = ["updatedReplicas", "readyReplicas", "availableReplicas"] as const;
  return oldPods(after) < oldPods(before) || rising.some((count) => (after[count] ?? 0) > (before[count] ?? 0));
}

/** Passes on the first ReplicaSet's failure to create pods. */
export function withReplicaFailure(status: Status, sets: readonly ReplicaSet[], now: number): Status {
  const failure = sets.map((set) => conditionOf(set, "ReplicaFailure")).find(Boolean);
  return failure ? withCondition(status, failure, now) : without(status, "ReplicaFailure");
}
