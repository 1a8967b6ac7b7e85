import type { ByKind } from "../../catalog/by-kind.js";
import {
  awaitedPods,
  explain,
  failed,
  numberAt,
  podsAre,
  progressing,
  type ReadinessRule,
  ready,
  surplusPods,
} from "../../catalog/readiness-rule.js";
import { conditionOf } from "../../object/conditions.js";

/** With this deadline, the controller writes no Progressing condition. */
const NO_DEADLINE = 2 ** 31 - 1;

export const READINESS: ByKind<ReadinessRule> = {
  "apps/Deployment"(deployment) {
    const progress = conditionOf(deployment, "Progressing");
    if (progress?.reason === "ProgressDeadlineExceeded") return failed(explain(progress, ""));
    const wanted = numberAt(deployment, "spec.replicas", 1);
    const awaited =
      awaitedPods(deployment, wanted, { replicas: "created", updatedReplicas: "updated" }) ??
      surplusPods(deployment, wanted) ??
      awaitedPods(deployment, numberAt(deployment, "status.updatedReplicas"), { availableReplicas: "available" }) ??
      awaitedPods(deployment, wanted, { readyReplicas: "ready" });
    if (awaited) return awaited;
    const hasDeadline = numberAt(deployment, "spec.progressDeadlineSeconds", NO_DEADLINE) !== NO_DEADLINE;
    if (hasDeadline && !(progress?.status === "True" && progress.reason === "NewReplicaSetAvailable"))
      return progressing("waiting for its new ReplicaSet to be available");
    return conditionOf(deployment, "Available", "True")
      ? ready(podsAre(wanted, "available"))
      : progressing("waiting for the condition Available");
  },
};
