import type { ByKind } from "../../catalog/by-kind.js";
import {
  explain,
  failed,
  progressing,
  type Readiness,
  type ReadinessRule,
  ready,
} from "../../catalog/readiness-rule.js";
import { conditionOf } from "../../object/conditions.js";
import { getIn } from "../../object/json.js";
import type { Condition } from "../../object/object.js";

const SCHEDULING_GRACE_MS = 15_000;

export const READINESS: ByKind<ReadinessRule> = {
  "/Pod"(pod, now) {
    switch (getIn(pod, ["status", "phase"])) {
      case "Succeeded":
        return ready("complete");
      case "Failed":
        return failed(explain(getIn(pod, ["status"]) as Condition, "a container has failed"));
      case "Running":
        return judgeRunning(pod);
      case "Pending":
        return judgePending(pod, now);
      default:
        return progressing("waiting for its phase to be known");
    }
  },
};

function judgeRunning(pod: unknown): Readiness {
  if (conditionOf(pod, "Ready", "True")) return ready("running");
  const statuses = getIn(pod, ["status", "containerStatuses"]);
  const looping = (Array.isArray(statuses) ? statuses : [])
    .filter((status) => getIn(status, ["state", "waiting", "reason"]) === "CrashLoopBackOff")
    .map((status) => getIn(status, ["name"]));
  return looping.length > 0
    ? failed(`CrashLoopBackOff in ${looping.join(", ")}`)
    : progressing("running, but not ready");
}

function judgePending(pod: unknown, now: number | undefined): Readiness {
  const unscheduled = conditionOf(pod, "PodScheduled", "False");
  if (unscheduled?.reason !== "Unschedulable") return progressing("pending");
  const created = new Date((getIn(pod, ["metadata", "creationTimestamp"]) as string | Date | undefined) ?? 0).getTime();
  const isOverdue = now !== undefined && now - created >= SCHEDULING_GRACE_MS;
  return (isOverdue ? failed : progressing)(explain(unscheduled, ""));
}
