import type { PodRules } from "../catalog/pod-rules.js";
import { getIn, getOwn, isObject } from "../object/json.js";
import { PODS_TABLES } from "./pods.generated.js";

/** What a workload is taken for when nothing says otherwise. */
export const USUAL_WORKLOAD = "Deployment";

const entries = (): [string, PodRules][] => PODS_TABLES.flatMap((table) => Object.entries(table));

/** How a kind runs pods, if it is known to. It goes by the name alone, as callers may leave out the apiVersion. */
export function podRulesOf(kind: string | undefined): PodRules | undefined {
  return kind === undefined ? undefined : PODS_TABLES.find((table) => getOwn(table, kind))?.[kind];
}

/** The names of the kinds that run pods and pass a test. */
export function kindsWithPods(test: (rules: PodRules) => unknown): string[] {
  return entries()
    .filter(([, rules]) => test(rules))
    .map(([kind]) => kind);
}

/** A workload's kind. client-node leaves it off the items of a list, and then the fields tell. */
export function workloadKind(workload: unknown): string | undefined {
  if (!isObject(workload)) return undefined;
  if (typeof workload.kind === "string") return workload.kind;
  const has = (path: string): boolean => getIn(workload, path.split(".")) != null;
  const [recognised] = kindsWithPods(({ rollout }) => rollout?.isRecognised(has));
  return recognised ?? (has("spec.strategy") || has("spec.template") ? USUAL_WORKLOAD : undefined);
}
