import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { getIn, type JsonObject } from "../../object/json.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import { SPEC_TEMPLATE } from "../workload/rules.js";

const gates = podFeatureGates(SPEC_TEMPLATE);

export const SERVER: ByKind<ServerRules> = {
  "apps/StatefulSet": {
    ...gates,
    dropDisabledFields(object) {
      gates.dropDisabledFields(object);
      delete (getIn(object, ["spec", "updateStrategy", "rollingUpdate"]) as JsonObject | undefined)?.maxUnavailable;
    },
  },
};
