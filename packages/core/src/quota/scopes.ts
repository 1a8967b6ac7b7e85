import { getIn } from "@deploywright/model";
import type { Footprint } from "./footprint.js";

type Scope = { scopeName?: unknown; operator?: unknown; values?: unknown };

const listAt = (value: unknown, ...path: string[]): unknown[] => {
  const list = getIn(value, path);
  return Array.isArray(list) ? list : [];
};

/** The conditions that a pod must all meet for a quota to count it. */
export function scopesOf(quota: object): Scope[] {
  return [
    ...listAt(quota, "spec", "scopes").map((scopeName) => ({ scopeName, operator: "Exists" })),
    ...listAt(quota, "spec", "scopeSelector", "matchExpressions").map((scope) => (scope ?? {}) as Scope),
  ];
}

export function isInScope(scope: Scope, pods: Footprint): boolean {
  const terminates = typeof pods.spec.activeDeadlineSeconds === "number";
  switch (scope.scopeName) {
    case "Terminating":
      return terminates;
    case "NotTerminating":
      return !terminates;
    case "BestEffort":
      return isBestEffort(pods);
    case "NotBestEffort":
      return !isBestEffort(pods);
    case "PriorityClass":
      return matchesPriorityClass(scope, pods.spec.priorityClassName);
    case "CrossNamespacePodAffinity":
      return hasCrossNamespaceAffinity(pods);
    default:
      return false;
  }
}

function isBestEffort({ pod }: Footprint): boolean {
  return [pod.podLevel, ...pod.containers]
    .flatMap(({ requests, limits }) => [requests, limits])
    .every((amounts) => !amounts.get("cpu")?.nanos && !amounts.get("memory")?.nanos);
}

function matchesPriorityClass(scope: Scope, name: unknown): boolean {
  if (scope.operator === "Exists") return Boolean(name);
  if (scope.operator === "DoesNotExist") return !name;
  return listAt(scope, "values").includes(name) === (scope.operator === "In");
}

function hasCrossNamespaceAffinity({ spec }: Footprint): boolean {
  return ["podAffinity", "podAntiAffinity"]
    .flatMap((key) => [
      ...listAt(spec, "affinity", key, "requiredDuringSchedulingIgnoredDuringExecution"),
      ...listAt(spec, "affinity", key, "preferredDuringSchedulingIgnoredDuringExecution").map((weighted) =>
        getIn(weighted, ["podAffinityTerm"]),
      ),
    ])
    .some((term) => listAt(term, "namespaces").length > 0 || getIn(term, ["namespaceSelector"]) != null);
}
