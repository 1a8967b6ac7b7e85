import type { PodRules, RolloutVerdict } from "../../catalog/pod-rules.js";
import { conditionOf } from "../../object/conditions.js";
import { getIn } from "../../object/json.js";
import { awaitedReplicas, underWay } from "../workload/rollout.js";
import { type DeploymentConfig, latestVersionOf, REPLICATION_CONTROLLER } from "./deployment-config.js";
import { DEPLOYMENT_ANNOTATIONS, DEPLOYMENT_LABELS } from "./keys.js";
import { annotationOf, deploymentVersion } from "./phase.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  DeploymentConfig: {
    apiVersion: "apps.openshift.io/v1",
    defaultReplicas: 0,
    rollout: {
      isRecognised: (has) => has("spec.triggers") || has("status.latestVersion"),
      judge: judgeDeploymentConfig,
      surge(config) {
        if ((getIn(config, ["spec", "strategy", "type"]) || "Rolling") !== "Rolling") return undefined;
        // One that allows unavailable pods does not surge unless it says so.
        const unavailable = getIn(config, ["spec", "strategy", "rollingParams", "maxUnavailable"]) ?? 0;
        return {
          path: "spec.strategy.rollingParams.maxSurge",
          fallback: unavailable === 0 || unavailable === "0%" ? "25%" : 0,
        };
      },
      canPause: true,
      history: {
        holder: REPLICATION_CONTROLLER,
        labels: (name) => ({ [DEPLOYMENT_LABELS.configName]: name }),
        read: (holder) => ({
          revision: deploymentVersion(holder),
          template: getIn(holder, ["spec", "template"]),
          cause: annotationOf(holder, DEPLOYMENT_ANNOTATIONS.statusReason),
        }),
      },
    },
  },
};

export function judgeDeploymentConfig(config: DeploymentConfig): RolloutVerdict {
  const { spec, status } = config;
  const version = latestVersionOf(config);
  const progress = conditionOf(config, "Progressing");
  // A new version is stored before the controller hears of it, and until then the verdict is an earlier version's.
  const judged = /replication controller "[^"]*-(\d+)"/.exec(progress?.message ?? "")?.[1];
  if (Number(judged) < version) return underWay(`waiting for version ${version} to start`);
  // The controller retries a failed create, so that is not the end of the rollout.
  if (progress?.status === "False" && progress.reason !== "ReplicationControllerCreateError") {
    return ["failed", [progress.reason ?? "failed", progress.message].filter(Boolean).join(": ")];
  }
  if (version === 0) return underWay(awaitedFirstVersion(config));
  // A test config has no pods once its rollout is over.
  const awaited = spec.test ? undefined : awaitedReplicas(spec.replicas ?? 0, status);
  if (awaited !== undefined) return awaited;
  // Where the controller writes no conditions at all, only pods of the new version show that it has run.
  const hasNewPods = !spec.test && Boolean(status?.updatedReplicas) && !conditionOf(config, "Available");
  const finished = progress === undefined ? hasNewPods : progress.reason === "NewReplicationControllerAvailable";
  return finished
    ? ["complete", `version ${version} successfully rolled out`]
    : underWay(`waiting for version ${version} to finish`);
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
