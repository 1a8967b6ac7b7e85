import type { ByKind } from "../../catalog/by-kind.js";
import {
  awaitedPods,
  numberAt,
  podsAre,
  progressing,
  type Readiness,
  type ReadinessRule,
  ready,
  surplusPods,
} from "../../catalog/readiness-rule.js";
import { getIn } from "../../object/json.js";
import { updatesOnDelete } from "../workload/rollout.js";

export const READINESS: ByKind<ReadinessRule> = {
  "apps/StatefulSet"(set) {
    if (updatesOnDelete(set)) return ready("its pods are replaced only when they are deleted");
    const wanted = numberAt(set, "spec.replicas", 1);
    return (
      awaitedPods(set, wanted, { replicas: "created", readyReplicas: "ready" }) ??
      surplusPods(set, wanted) ??
      awaitedUpdate(set, wanted) ??
      ready(podsAre(wanted, "ready"))
    );
  },
};

function awaitedUpdate(set: unknown, wanted: number): Readiness | undefined {
  const partition = numberAt(set, "spec.updateStrategy.rollingUpdate.partition", -1);
  if (partition !== -1) return awaitedPods(set, wanted - partition, { updatedReplicas: "updated" });
  const isSettled =
    (getIn(set, ["status", "currentRevision"]) ?? "") === (getIn(set, ["status", "updateRevision"]) ?? "");
  return (
    awaitedPods(set, wanted, { currentReplicas: "at the current revision" }) ??
    (isSettled ? undefined : progressing("waiting for its new revision to become the current one"))
  );
}
