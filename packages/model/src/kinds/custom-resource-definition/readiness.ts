import type { ByKind } from "../../catalog/by-kind.js";
import { explain, failed, progressing, type ReadinessRule, ready } from "../../catalog/readiness-rule.js";
import { conditionsOf } from "../../object/conditions.js";

export const READINESS: ByKind<ReadinessRule> = {
  "apiextensions.k8s.io/CustomResourceDefinition"(definition) {
    for (const condition of conditionsOf(definition)) {
      const { type, status, reason } = condition;
      if (type === "Established" && status === "True") return ready("established");
      const isRefused = type === "NamesAccepted" || (type === "Established" && reason !== "Installing");
      if (isRefused && status === "False") return failed(explain(condition, `${type} is False`));
    }
    return progressing("waiting to be established");
  },
};
