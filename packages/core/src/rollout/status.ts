import {
  type Condition,
  type DaemonSet,
  type Deployment,
  type DeploymentConfig,
  getIn,
  isObject,
  latestVersionOf,
  printable,
  type StatefulSet,
} from "@deploywright/model";
import { describeObject, ROLLING_KINDS, type RollingWorkload, workloadKind } from "./workload-input.js";

/** Where a rollout stands. `paused` means unfinished, and not moving until someone acts. */
export type RolloutState = "progressing" | "complete" | "failed" | "paused";

/** A rollout's state, and one line for people that names the workload. */
export type RolloutStatus = { state: RolloutState; message: string };

type Verdict = readonly [state: RolloutState, detail: string];

const ROLLED_OUT: Verdict = ["complete", "successfully rolled out"];
const progressing = (detail: string): Verdict => ["progressing", detail];

/**
 * Where a Deployment's, StatefulSet's, DaemonSet's or DeploymentConfig's rollout stands, by kubectl's rules.
 * A status older than the spec is never `complete` or `failed`. Any other input is `failed`, and the message says why.
 */
export function rolloutStatus(workload: object): RolloutStatus {
  const [state, detail] = judge(workload);
  return { state, message: printable(`${describeObject(workload)}: ${detail}`) };
}

function judge(input: unknown): Verdict {
  const kind = workloadKind(input);
  if (!isObject(input) || !ROLLING_KINDS.some((known) => known === kind)) {
    return ["failed", `has no rollout. Only these kinds do: ${ROLLING_KINDS.join(", ")}`];
  }
  const workload = { ...input, spec: input.spec ?? {} } as RollingWorkload;
  const verdict = isObserved(workload)
    ? judgeObserved(kind, workload)
    : progressing("waiting for its controller to observe the latest spec");
  const held = verdict[0] === "progressing" && getIn(workload, ["spec", "paused"]) === true;
  return held ? ["paused", `paused until it is resumed; ${verdict[1]}`] : verdict;
}

function isObserved({ metadata, status }: RollingWorkload): boolean {
  if (!isObject(status) || Object.values(status).every((value) => value === undefined)) return false;
  return (status.observedGeneration ?? 0) >= (metadata?.generation ?? 0) && status.observedGeneration !== 0;
}

function judgeObserved(kind: string | undefined, workload: RollingWorkload): Verdict {
  if (kind === "Deployment") return judgeDeployment(workload as Deployment);
  if (kind === "StatefulSet") return judgeStatefulSet(workload as StatefulSet);
  if (kind === "DaemonSet") return judgeDaemonSet(workload as DaemonSet);
  return judgeDeploymentConfig(workload as DeploymentConfig);
}

/** One of an object's conditions. */
export function conditionOf(object: unknown, type: string): Condition | undefined {
  const conditions = getIn(object, ["status", "conditions"]);
  return Array.isArray(conditions) ? (conditions as Condition[]).find((found) => found?.type === type) : undefined;
}

function judgeDeployment(deployment: Deployment): Verdict {
  const progress = conditionOf(deployment, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") return ["failed", "exceeded its progress deadline"];
  return awaitedReplicas(deployment.spec.replicas ?? 1, deployment.status) ?? ROLLED_OUT;
}

type ReplicaCounts = { replicas?: number; updatedReplicas?: number; availableReplicas?: number };

function awaitedReplicas(desired: number, status: ReplicaCounts = {}): Verdict | undefined {
  const updated = status.updatedReplicas ?? 0;
  const old = (status.replicas ?? 0) - updated;
  const available = status.availableReplicas ?? 0;
  if (updated < desired) return progressing(`${updated} out of ${desired} new replicas have been updated`);
  if (old > 0) return progressing(`${old} old replicas are pending termination`);
  if (available < updated) return progressing(`${available} of ${updated} updated replicas are available`);
  return undefined;
}

/** Whether a workload's controller leaves old pods running until someone deletes them. */
export function updatesOnDelete(workload: unknown): boolean {
  return getIn(workload, ["spec", "updateStrategy", "type"]) === "OnDelete";
}

function awaitingDeletion(updated: number, desired: number): Verdict {
  const detail = `${updated} out of ${desired} new pods have been updated, and OnDelete replaces a pod only when it is deleted`;
  return ["paused", detail];
}

function judgeStatefulSet(set: StatefulSet): Verdict {
  const { spec, status = {} } = set;
  const desired = spec.replicas ?? 1;
  const ready = status.readyReplicas ?? 0;
  const updated = status.updatedReplicas ?? 0;
  const onDelete = updatesOnDelete(set);
  if (onDelete && updated < Math.min(desired, status.replicas ?? desired)) return awaitingDeletion(updated, desired);
  if (ready < desired) return progressing(`waiting for ${desired - ready} pods to be ready`);
  if (onDelete) return ["complete", "every pod is up to date and ready (OnDelete)"];

  const rollingUpdate = spec.updateStrategy?.rollingUpdate;
  if (rollingUpdate == null && status.updateRevision !== undefined) {
    const settled = status.updateRevision === status.currentRevision;
    return settled ? ROLLED_OUT : progressing(`${updated} pods are at revision ${status.updateRevision}`);
  }
  const partition = rollingUpdate?.partition ?? 0;
  const due = desired - partition;
  if (updated < due) return progressing(`${updated} out of ${due} new pods have been updated`);
  return partition > 0 ? ["complete", `rolled out to partition ${partition}: ${updated} new pods`] : ROLLED_OUT;
}

function judgeDaemonSet(set: DaemonSet): Verdict {
  const { status = {} } = set;
  const desired = status.desiredNumberScheduled ?? 0;
  const updated = status.updatedNumberScheduled ?? 0;
  const available = status.numberAvailable ?? 0;
  const hasOldPods = updated < Math.min(desired, status.currentNumberScheduled ?? desired);
  if (hasOldPods && updatesOnDelete(set)) return awaitingDeletion(updated, desired);
  if (updated < desired) return progressing(`${updated} out of ${desired} new pods have been updated`);
  if (available < desired) return progressing(`${available} of ${desired} updated pods are available`);
  return ROLLED_OUT;
}

function judgeDeploymentConfig(config: DeploymentConfig): Verdict {
  const { spec, status } = config;
  const version = latestVersionOf(config);
  const progress = conditionOf(config, "Progressing");
  // A new version is stored before the controller hears of it, and until then the verdict is an earlier version's.
  const judged = /replication controller "[^"]*-(\d+)"/.exec(progress?.message ?? "")?.[1];
  if (Number(judged) < version) return progressing(`waiting for version ${version} to start`);
  // The controller retries a failed create, so that is not the end of the rollout.
  if (progress?.status === "False" && progress.reason !== "ReplicationControllerCreateError") {
    return ["failed", [progress.reason ?? "failed", progress.message].filter(Boolean).join(": ")];
  }
  if (version === 0) return progressing(awaitedFirstVersion(config));
  // A test config has no pods once its rollout is over.
  const awaited = spec.test ? undefined : awaitedReplicas(spec.replicas ?? 0, status);
  if (awaited !== undefined) return awaited;
  // Where the controller writes no conditions at all, only pods of the new version show that it has run.
  const hasNewPods = !spec.test && Boolean(status?.updatedReplicas) && !conditionOf(config, "Available");
  const finished = progress === undefined ? hasNewPods : progress.reason === "NewReplicationControllerAvailable";
  return finished
    ? ["complete", `version ${version} successfully rolled out`]
    : progressing(`waiting for version ${version} to finish`);
}

function awaitedFirstVersion({ spec: { triggers } }: DeploymentConfig): string {
  if (!Array.isArray(triggers)) return "waiting for its first version";
  const images = triggers.flatMap((trigger) => {
    const params = trigger?.imageChangeParams;
    return params && !params.lastTriggeredImage ? [params.from?.name] : [];
  });
  if (images.length > 0) return `waiting for the image of ${images.join(", ")}`;
  return triggers.length === 0
    ? "waiting for a manual rollout, as it has no triggers"
    : "waiting for its first version";
}

/**
 * The ReplicaSet that a Deployment's missed deadline is about. The controller keeps that condition
 * through an undo until a count moves, so it may be about an earlier rollout.
 */
export function timedOutReplicaSet(workload: object): string | undefined {
  if (workloadKind(workload) !== "Deployment") return undefined;
  return /^ReplicaSet "([^"]+)" has timed out/.exec(conditionOf(workload, "Progressing")?.message ?? "")?.[1];
}
