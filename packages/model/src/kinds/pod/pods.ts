import type { PodRules } from "../../catalog/pod-rules.js";
import { getIn } from "../../object/json.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  Pod: {
    apiVersion: "v1",
    templatePath: [],
    podCount: ({ live }) => (["Succeeded", "Failed"].includes(getIn(live, ["status", "phase"]) as string) ? 0 : 1),
  },
};
