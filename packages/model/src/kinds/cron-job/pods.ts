import type { PodRules } from "../../catalog/pod-rules.js";
import { getIn } from "../../object/json.js";
import { jobPodCount } from "../job/pods.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  CronJob: {
    apiVersion: "batch/v1",
    templatePath: ["spec", "jobTemplate", "spec", "template"],
    podCount: (input) =>
      getIn(input.object, ["spec", "suspend"]) === true ? 0 : jobPodCount(input, "spec.jobTemplate.spec", 0),
  },
};
