import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";

export const SERVER: ByKind<ServerRules> = {
  "batch/CronJob": podFeatureGates(["spec", "jobTemplate", "spec", "template"]),
};
