import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { validateLabelSelector } from "../../validation/metadata.js";
import { pathSegmentProblem } from "../../validation/names.js";
import { validateIntOrPercent } from "../workload/rules.js";
import type { IntOrPercent, LabelSelector } from "../workload/workload.js";

type Budget = KubeObject & {
  spec: {
    minAvailable?: IntOrPercent;
    maxUnavailable?: IntOrPercent;
    selector?: LabelSelector;
    unhealthyPodEvictionPolicy?: string;
  };
};

export const podDisruptionBudget = kindRules<Budget>({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  hasGeneration: true,
  nameProblem: pathSegmentProblem,
  types: { "policy.PodDisruptionBudgetSpec": { oneOf: ["minAvailable", "maxUnavailable"] } },

  validate({ spec }, root) {
    const check = root.at("spec");
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined)
      check.fail("may set only one of minAvailable and maxUnavailable");
    validateIntOrPercent("minAvailable", spec.minAvailable, check, 100);
    validateIntOrPercent("maxUnavailable", spec.maxUnavailable, check, 100);
    validateLabelSelector(spec.selector, check.at("selector"));
    check.oneOf("unhealthyPodEvictionPolicy", spec.unhealthyPodEvictionPolicy, ["IfHealthyBudget", "AlwaysAllow"]);
  },
});
