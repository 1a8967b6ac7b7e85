import type { ByKind } from "../../catalog/by-kind.js";
import {
  awaitedPods,
  numberAt,
  podsAre,
  progressing,
  type ReadinessRule,
  ready,
} from "../../catalog/readiness-rule.js";

export const READINESS: ByKind<ReadinessRule> = {
  "apps/DaemonSet"(set) {
    // Until its controller has seen it, it wants no pods and has them all.
    if (
      ["metadata.generation", "status.observedGeneration", "status.desiredNumberScheduled"].some(
        (path) => numberAt(set, path, -1) === -1,
      )
    )
      return progressing("waiting for its controller to observe it");
    const wanted = numberAt(set, "status.desiredNumberScheduled");
    const counts = {
      currentNumberScheduled: "scheduled",
      updatedNumberScheduled: "updated",
      numberAvailable: "available",
      numberReady: "ready",
    };
    return awaitedPods(set, wanted, counts) ?? ready(podsAre(wanted, "available"));
  },
};
