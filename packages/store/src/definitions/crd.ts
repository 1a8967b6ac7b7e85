// What the API server's own controllers do to a CustomResourceDefinition. Here it happens within the write.
import {
  type Condition,
  CRD_KIND,
  type Definition,
  getIn,
  groupOf,
  isObject,
  type JsonObject,
  type KindName,
  type KubeObject,
  quote,
} from "@deploywright/model";

/** It holds a deleted CRD until its objects have gone. */
export const CLEANUP = "customresourcecleanup.apiextensions.k8s.io";

export const isCrd = ({ apiVersion, kind }: KindName): boolean =>
  kind === CRD_KIND.kind && apiVersion === CRD_KIND.apiVersion;

function conditionsOf(crd: KubeObject): Condition[] {
  const conditions = getIn(crd, ["status", "conditions"]);
  return Array.isArray(conditions) ? (conditions.filter(isObject) as Condition[]) : [];
}

const statusOf = (crd: KubeObject, type: string): string | undefined =>
  conditionsOf(crd).find((condition) => condition.type === type)?.status;

/** Whether a stored CRD serves its kind. One that an earlier release stored has no conditions. */
export const isInEffect = (crd: KubeObject): boolean => statusOf(crd, "Established") !== "False";

/** The kind that a CRD defines, at no version in particular. Undefined if it was stored unchecked, and names none. */
export function definedKind(crd: KubeObject): KindName | undefined {
  const group = getIn(crd, ["spec", "group"]);
  const kind = getIn(crd, ["spec", "names", "kind"]);
  return typeof group === "string" && typeof kind === "string" ? { apiVersion: `${group}/`, kind } : undefined;
}

export const defines = (crd: Definition, { apiVersion, kind }: KindName): boolean =>
  crd.kind === kind && crd.group === groupOf(apiVersion);

/** A CRD with its names accepted and itself established, unless one of `others` has its kind. */
export function establish(crd: KubeObject, others: readonly Definition[], time: string): KubeObject {
  const defined = definedKind(crd);
  const isTaken = defined && others.some((other) => defines(other, defined) && other.name !== crd.metadata.name);
  if (isTaken && statusOf(crd, "Established") !== "True") {
    return withConditions(crd, time, [
      condition("NamesAccepted", "False", "KindConflict", `${quote(defined.kind)} is already in use`),
      condition("Established", "False", "NotAccepted", "not all names are accepted"),
    ]);
  }
  const status = { ...(crd.status as JsonObject), acceptedNames: getIn(crd, ["spec", "names"]) };
  return withConditions({ ...crd, status }, time, [
    condition("NamesAccepted", "True", "NoConflicts", "no conflicts found"),
    condition("Established", "True", "InitialNamesAccepted", "the initial names have been accepted"),
  ]);
}

export function markTerminating(crd: KubeObject): KubeObject {
  return withConditions(crd, crd.metadata.deletionTimestamp!, [
    condition("Terminating", "True", "InstanceDeletionInProgress", "CustomResource deletion is in progress"),
  ]);
}

function condition(type: string, status: string, reason: string, message: string): Condition {
  return { type, status, reason, message };
}

function withConditions(crd: KubeObject, time: string, wanted: readonly Condition[]): KubeObject {
  const conditions = conditionsOf(crd);
  for (const next of wanted) {
    if (statusOf(crd, next.type) === next.status) continue;
    const index = conditions.findIndex(({ type }) => type === next.type);
    conditions[index === -1 ? conditions.length : index] = { ...next, lastTransitionTime: time };
  }
  return { ...crd, status: { ...(crd.status as JsonObject), conditions } };
}
