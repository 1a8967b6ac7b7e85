import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import type { Check } from "../../validation/check.js";
import { type Metric, validateMetric } from "./metric.js";

type Autoscaler = KubeObject & {
  spec: {
    scaleTargetRef: { kind: string; name: string };
    minReplicas: number;
    maxReplicas: number;
    targetCPUUtilizationPercentage?: number;
    metrics?: Metric[];
  };
};

/** Version 1 has no fields for these parts of the status, so the server shows them as annotations. */
const STATUS_ANNOTATIONS = [
  "autoscaling.alpha.kubernetes.io/conditions",
  "autoscaling.alpha.kubernetes.io/current-metrics",
];
const DOUBLE_OR_ALL = { type: "Percent", value: 100, periodSeconds: 15 };

function validate({ spec }: Autoscaler, root: Check): void {
  const check = root.at("spec");
  check.atLeast("minReplicas", spec.minReplicas, 0);
  check.atLeast("maxReplicas", spec.maxReplicas, Math.max(1, spec.minReplicas));
  check.at("scaleTargetRef").required("kind", spec.scaleTargetRef.kind);
  check.at("scaleTargetRef").required("name", spec.scaleTargetRef.name);
  check.atLeast("targetCPUUtilizationPercentage", spec.targetCPUUtilizationPercentage, 1);
}

export const horizontalPodAutoscalerV1 = kindRules<Autoscaler>({
  apiVersion: "autoscaling/v1",
  kind: "HorizontalPodAutoscaler",
  types: { "autoscaling.HorizontalPodAutoscalerSpec": { defaults: { minReplicas: 1 } } },

  afterRead({ metadata, spec }) {
    const hasOtherMetrics = metadata.annotations?.["autoscaling.alpha.kubernetes.io/metrics"] !== undefined;
    if (spec && !hasOtherMetrics) spec.targetCPUUtilizationPercentage ??= 80;
  },

  carryOver(next, live) {
    for (const key of STATUS_ANNOTATIONS) {
      const value = live.metadata.annotations?.[key];
      if (value !== undefined) (next.metadata.annotations ??= {})[key] = value;
    }
  },

  validate,
});

export const horizontalPodAutoscalerV2 = kindRules<Autoscaler>({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  types: {
    "autoscaling.v2.HorizontalPodAutoscalerSpec": {
      defaults: {
        minReplicas: 1,
        metrics: [
          { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } },
        ],
      },
    },
    "autoscaling.v2.HorizontalPodAutoscalerBehavior": { defaults: { scaleUp: {}, scaleDown: {} } },
    "autoscaling.v2.HorizontalPodAutoscalerBehavior.scaleUp": {
      defaults: {
        stabilizationWindowSeconds: 0,
        selectPolicy: "Max",
        policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, DOUBLE_OR_ALL],
      },
    },
    "autoscaling.v2.HorizontalPodAutoscalerBehavior.scaleDown": {
      defaults: { selectPolicy: "Max", policies: [DOUBLE_OR_ALL] },
    },
  },

  validate(autoscaler, root) {
    validate(autoscaler, root);
    root.at("spec").each("metrics", autoscaler.spec.metrics, validateMetric);
  },
});
