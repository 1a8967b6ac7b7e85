import {
  annotationOf,
  type Condition,
  DEPLOYMENT_ANNOTATIONS as ANNOTATIONS,
  type DeploymentConfig,
  type DeploymentConfigStatus,
  deploymentPhase,
  describeTag,
  formatTime,
  getIn,
  imageTriggersOf,
  isDeploymentCancelled,
  type ReplicationController,
  resolveRollingBounds,
  tagOf,
} from "@deploywright/model";
import { replicasOf, total } from "./history.js";

/** A condition without its times. `moved` resets them although nothing else changed. */
export type Verdict = { status: "True" | "False" | "Unknown"; reason?: string; message: string; moved?: boolean };

type Counts = Required<
  Pick<
    DeploymentConfigStatus,
    "replicas" | "updatedReplicas" | "readyReplicas" | "availableReplicas" | "unavailableReplicas"
  >
>;

export function countsOf(history: readonly ReplicationController[], latest: ReplicationController | undefined): Counts {
  const availableReplicas = total(history, ({ status }) => status?.availableReplicas);
  return {
    replicas: total(history, ({ status }) => status?.replicas),
    updatedReplicas: latest?.status?.replicas ?? 0,
    readyReplicas: total(history, ({ status }) => status?.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.max(0, total(history, replicasOf) - availableReplicas),
  };
}

/** The Available condition of a config that has its defaults. */
export function availability({ spec }: DeploymentConfig, available: number): Verdict {
  const replicas = spec.replicas ?? 0;
  const rolling = spec.strategy?.type === "Rolling" ? spec.strategy.rollingParams : undefined;
  const allowedDown = rolling ? resolveRollingBounds(rolling, replicas).unavailable : 0;
  return available > 0 && available >= replicas - allowedDown
    ? { status: "True", message: "Enough pods are available." }
    : { status: "False", message: "Too few pods are available." };
}

/** The ImagesResolved condition, which exists only while a trigger has no image. */
export function imageWait(config: DeploymentConfig): Verdict | undefined {
  const awaited = imageTriggersOf(config).flatMap((params) => {
    const how = params.automatic ? "" : " (a manual trigger: start a rollout to resolve it)";
    return params.lastTriggeredImage ? [] : [describeTag(tagOf(params, config)) + how];
  });
  const message = `No version can start until these tags have an image: ${[...new Set(awaited)].join(", ")}`;
  return awaited.length > 0 ? { status: "False", reason: "UnresolvedImage", message } : undefined;
}

// `oc rollout status` goes by these reasons, and prints the messages.
export function created(name: string): Verdict {
  return {
    status: "True",
    reason: "NewReplicationControllerCreated",
    message: `created new replication controller "${name}"`,
  };
}

/** The Progressing condition, from the latest deployment and how the counts moved. */
export function progression(latest: ReplicationController, counts: Counts, before: DeploymentConfigStatus): Verdict {
  const subject = `replication controller "${latest.metadata.name}"`;
  const why = annotationOf(latest, ANNOTATIONS.statusReason);
  const detail = why ? `: ${why}` : "";
  switch (deploymentPhase(latest)) {
    case "New":
      return created(latest.metadata.name);
    case "Pending":
      return { status: "Unknown", message: `${subject} is waiting for its deployer pod to run` };
    case "Running": {
      const oldPods = ({ replicas = 0, updatedReplicas = 0 }: DeploymentConfigStatus) => replicas - updatedReplicas;
      const moved = counts.updatedReplicas > (before.updatedReplicas ?? 0) || oldPods(counts) < oldPods(before);
      const message = `${subject} is progressing`;
      // A crash may have lost any earlier report, so the lack of one must not count as a beginning.
      const hasBegun =
        counts.updatedReplicas > 0 ||
        counts.replicas < (before.replicas ?? 0) ||
        annotationOf(latest, ANNOTATIONS.deployerPodName) !== undefined ||
        conditionIn(before, "Progressing")?.message === message;
      if (!moved && !hasBegun) return created(latest.metadata.name);
      return { status: "True", reason: "ReplicationControllerUpdated", message, moved };
    }
    case "Complete":
      return {
        status: "True",
        reason: "NewReplicationControllerAvailable",
        message: `${subject} successfully rolled out`,
      };
    case "Failed":
      return isDeploymentCancelled(latest)
        ? { status: "False", reason: "RolloutCancelled", message: `the rollout of ${subject} was cancelled${detail}` }
        : {
            status: "False",
            reason: "ProgressDeadlineExceeded",
            message: `${subject} has failed progressing${detail}`,
          };
  }
}

const conditionsIn = ({ conditions }: DeploymentConfigStatus): Condition[] =>
  Array.isArray(conditions) ? conditions : [];

export function conditionIn(status: DeploymentConfigStatus, type: string): Condition | undefined {
  return conditionsIn(status).find((condition) => getIn(condition, ["type"]) === type);
}

/** A status's conditions with each of these types set, or removed. Other types stay, after them. */
export function withVerdicts(
  status: DeploymentConfigStatus,
  verdicts: Record<string, Verdict | undefined>,
  now: number,
): Condition[] {
  const ours = Object.entries(verdicts).flatMap(([type, verdict]) =>
    verdict ? [toCondition(type, verdict, conditionIn(status, type), formatTime(now))] : [],
  );
  const isForeign = (type: unknown): boolean => typeof type === "string" && !Object.hasOwn(verdicts, type);
  return [...ours, ...conditionsIn(status).filter((condition) => isForeign(getIn(condition, ["type"])))];
}

function toCondition(
  type: string,
  { moved, ...verdict }: Verdict,
  current: Condition | undefined,
  time: string,
): Condition {
  const holds = !moved && current?.status === verdict.status;
  if (holds && current.reason === verdict.reason && current.message === verdict.message) return current;
  return { type, ...verdict, lastUpdateTime: time, lastTransitionTime: (holds && current.lastTransitionTime) || time };
}
