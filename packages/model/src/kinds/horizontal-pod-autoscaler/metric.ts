import { getOwn } from "../../object/json.js";
import type { Check } from "../../validation/check.js";

type Target = { type?: string; value?: string; averageValue?: string; averageUtilization?: number };
type Source = "containerResource" | "external" | "object" | "pods" | "resource";

export type Metric = { type?: string } & { [source in Source]?: { target?: Target } };

/** The field that describes each type of metric. */
const SOURCES: Readonly<Record<string, Source>> = {
  ContainerResource: "containerResource",
  External: "external",
  Object: "object",
  Pods: "pods",
  Resource: "resource",
};

export function validateMetric(metric: Metric, check: Check): void {
  check.requiredOneOf("type", metric.type, Object.keys(SOURCES));
  const source = getOwn(SOURCES, metric.type ?? "");
  if (!source) return;
  if (metric[source]) validateTarget(metric[source].target ?? {}, source, check.at(source, "target"));
  else check.at(source).missing(`is required for the type ${metric.type}`);
}

function validateTarget({ type, value, averageValue, averageUtilization }: Target, source: Source, check: Check): void {
  check.required("type", type);
  check.atLeast("averageUtilization", averageUtilization, 1);
  if (source === "resource" || source === "containerResource") {
    if (averageValue === undefined) check.required("averageUtilization", averageUtilization);
    else if (averageUtilization !== undefined)
      check.at("averageValue").forbidden("may not be set beside averageUtilization");
  } else if (source === "pods" || value === undefined) check.required("averageValue", averageValue);
}
