import type { ByKind } from "../../catalog/by-kind.js";
import { progressing, type ReadinessRule, ready } from "../../catalog/readiness-rule.js";
import { getIn } from "../../object/json.js";

export const READINESS: ByKind<ReadinessRule> = {
  "/PersistentVolumeClaim": (claim) =>
    getIn(claim, ["status", "phase"]) === "Bound" ? ready("bound to a volume") : progressing("not bound to a volume"),
};
