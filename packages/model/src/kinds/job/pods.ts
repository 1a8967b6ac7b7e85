import type { PodCountInput, PodRules } from "../../catalog/pod-rules.js";
import { conditionOf } from "../../object/conditions.js";
import { getIn } from "../../object/json.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  Job: {
    apiVersion: "batch/v1",
    podCount(input) {
      const isFinished = ["Complete", "Failed"].some((type) => conditionOf(input.live, type, "True"));
      return isFinished ? 0 : jobPodCount(input, "spec", input.countAt(input.live, "status.succeeded") ?? 0);
    },
  },
};

/** How many pods the Job spec at a path runs at once. */
export function jobPodCount({ object, countAt }: PodCountInput, spec: string, succeeded: number): number {
  if (getIn(object, [...spec.split("."), "suspend"]) === true) return 0;
  const remaining = (countAt(object, `${spec}.completions`) ?? Infinity) - succeeded;
  return Math.max(0, Math.min(countAt(object, `${spec}.parallelism`) ?? 1, remaining));
}
