import type { HistoryRules, PodRules, RolloutVerdict } from "../../catalog/pod-rules.js";
import { conditionOf } from "../../object/conditions.js";
import { getIn, isObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import { countAnnotation } from "../deployment-config/phase.js";
import { awaitedReplicas, ROLLED_OUT } from "../workload/rollout.js";
import type { Deployment } from "../workload/workload.js";

export const REVISION_ANNOTATION = "deployment.kubernetes.io/revision";

export const PODS: Readonly<Record<string, PodRules>> = {
  Deployment: {
    apiVersion: "apps/v1",
    defaultReplicas: 1,
    rollout: {
      isRecognised: (has) => has("spec.progressDeadlineSeconds"),
      judge: judgeDeployment,
      surge: (workload) =>
        getIn(workload, ["spec", "strategy", "type"]) === "Recreate"
          ? undefined
          : { path: "spec.strategy.rollingUpdate.maxSurge", fallback: "25%" },
      scalesFirst: true,
      canPause: true,
      history: {
        holder: { apiVersion: "apps/v1", kind: "ReplicaSet" },
        read: readReplicaSet,
        restores: "templateAndAnnotations",
      },
    },
  },
};

function judgeDeployment(deployment: Deployment): RolloutVerdict {
  const progress = conditionOf(deployment, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") return ["failed", "exceeded its progress deadline"];
  return awaitedReplicas(deployment.spec.replicas ?? 1, deployment.status) ?? ROLLED_OUT;
}

function readReplicaSet(set: KubeObject): ReturnType<HistoryRules["read"]> {
  const template = getIn(set, ["spec", "template"]);
  const labels = getIn(template, ["metadata", "labels"]);
  if (isObject(labels)) delete labels["pod-template-hash"];
  return { revision: deploymentRevision(set), template };
}

/** The revision that a Deployment or ReplicaSet is at. */
export function deploymentRevision(object: KubeObject): number | undefined {
  return countAnnotation(object, REVISION_ANNOTATION);
}
