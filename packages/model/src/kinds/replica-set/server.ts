import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import { SPEC_TEMPLATE } from "../workload/rules.js";

export const SERVER: ByKind<ServerRules> = {
  "apps/ReplicaSet": { ...podFeatureGates(SPEC_TEMPLATE), selectableFields: { "status.replicas": "0" } },
};
