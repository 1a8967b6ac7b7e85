import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, count, field, listAt, NAME, NONE, text } from "../../catalog/columns.js";
import type { KubeObject } from "../../object/object.js";

type Target = { averageUtilization?: number; averageValue?: string; value?: string };

/** Nothing measures here, so each current value is unknown. */
function targetsOf(autoscaler: KubeObject): string {
  const targets = listAt<Record<string, unknown>>(autoscaler, "spec.metrics").map((metric) => {
    const source = Object.values(metric).find((value) => typeof value === "object");
    const { averageUtilization, averageValue, value } = at<Target>(source, "target") ?? {};
    const name = at(source, "name");
    return `${name ? `${name}: ` : ""}<unknown>/${averageValue ?? value ?? `${averageUtilization}%`}`;
  });
  return targets.join(", ") || NONE;
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "autoscaling/HorizontalPodAutoscaler": [
    NAME,
    text(
      "Reference",
      (object) => `${at(object, "spec.scaleTargetRef.kind")}/${at(object, "spec.scaleTargetRef.name")}`,
    ),
    text("Targets", targetsOf),
    field("MinPods", "spec.minReplicas", "<unset>"),
    count("MaxPods", "spec.maxReplicas"),
    count("Replicas", "status.currentReplicas"),
    AGE,
  ],
  "autoscaling/Scale": [NAME, count("Desired", "spec.replicas"), count("Available", "status.replicas"), AGE],
};
