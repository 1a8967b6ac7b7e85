import type { ByKind } from "../../catalog/by-kind.js";
import { progressing, type ReadinessRule, ready } from "../../catalog/readiness-rule.js";
import { getIn } from "../../object/json.js";

export const READINESS: ByKind<ReadinessRule> = {
  "/Service"(service) {
    const lacksAddress = getIn(service, ["spec", "type"]) === "LoadBalancer" && !getIn(service, ["spec", "clusterIP"]);
    return lacksAddress ? progressing("waiting for a cluster IP") : ready("exists");
  },
};
