import type { ByKind } from "../../catalog/by-kind.js";
import { explain, failed, numberAt, progressing, type ReadinessRule, ready } from "../../catalog/readiness-rule.js";
import { conditionOf, conditionsOf } from "../../object/conditions.js";
import { getIn } from "../../object/json.js";

export const READINESS: ByKind<ReadinessRule> = {
  "batch/Job"(job) {
    for (const condition of conditionsOf(job).filter(({ status }) => status === "True")) {
      if (condition.type === "Complete") return ready("complete");
      if (condition.type === "Failed") return failed(explain(condition, "failed"));
    }
    if (conditionOf(job, "Suspended", "True")) return progressing("suspended");
    if (!getIn(job, ["status", "startTime"])) return progressing("waiting to start");
    return progressing(
      ["active", "succeeded", "failed"].map((count) => `${numberAt(job, `status.${count}`)} ${count}`).join(", "),
    );
  },
};
