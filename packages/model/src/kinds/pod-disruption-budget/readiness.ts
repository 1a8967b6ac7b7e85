import type { ByKind } from "../../catalog/by-kind.js";
import { type ReadinessRule, ready } from "../../catalog/readiness-rule.js";

export const READINESS: ByKind<ReadinessRule> = {
  "policy/PodDisruptionBudget": () => ready("its controller has seen it"),
};
