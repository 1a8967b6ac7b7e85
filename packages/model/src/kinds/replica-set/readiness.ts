import type { ByKind } from "../../catalog/by-kind.js";
import {
  awaitedPods,
  explain,
  numberAt,
  podsAre,
  progressing,
  type ReadinessRule,
  ready,
  surplusPods,
} from "../../catalog/readiness-rule.js";
import { conditionOf } from "../../object/conditions.js";

export const READINESS: ByKind<ReadinessRule> = {
  "apps/ReplicaSet"(set) {
    const failure = conditionOf(set, "ReplicaFailure", "True");
    if (failure) return progressing(explain(failure, "it cannot create or delete a pod"));
    const wanted = numberAt(set, "spec.replicas", 1);
    return (
      awaitedPods(set, wanted, {
        fullyLabeledReplicas: "created",
        availableReplicas: "available",
        readyReplicas: "ready",
      }) ??
      surplusPods(set, wanted) ??
      ready(podsAre(wanted, "available"))
    );
  },
};
