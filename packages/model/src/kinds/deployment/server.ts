import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { equal } from "../../object/equal.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import { SPEC_TEMPLATE } from "../workload/rules.js";

export const SERVER: ByKind<ServerRules> = {
  "apps/Deployment": {
    ...podFeatureGates(SPEC_TEMPLATE),
    statusIgnores: ["labels"],
    // Its annotations are copied to its ReplicaSets, so they count as spec.
    startsGeneration: (next, current) => !equal(next.metadata.annotations, current.metadata.annotations),
  },
};
