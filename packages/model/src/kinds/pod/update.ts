// A running pod's spec is nearly all immutable.
import { equal } from "../../object/equal.js";
import { getIn, getOwn } from "../../object/json.js";
import { equalBySchema } from "../../schema/compare.js";
import { childSchema, itemSchema, type Schema } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { allContainers, type Container, type PodSpec } from "../pod-template/pod.js";
import type { Toleration } from "../pod-template/scheduling.js";

const OUTAGE_TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
/** Admission fills these in again on an update. */
const READMITTED = ["priority", "preemptionPolicy"];
/** Admission or the scheduler fills these in once. */
const ASSIGNED = [
  ...READMITTED,
  "nodeName",
  "serviceAccount",
  "serviceAccountName",
  "priorityClassName",
  "overhead",
  "imagePullSecrets",
  "ephemeralContainers",
];
const isTokenVolume = ({ name }: { name: string }): boolean => name.startsWith("kube-api-access-");

const tolerationsOf = (spec: PodSpec): Toleration[] => (spec.tolerations as Toleration[] | undefined) ?? [];
const gatesOf = (spec: PodSpec): string[] =>
  ((spec.schedulingGates ?? []) as { name: string }[]).map(({ name }) => name);

/** The taints for which admission would add a toleration. */
export function untoleratedOutages(spec: PodSpec): string[] {
  return OUTAGE_TAINTS.filter(
    (taint) =>
      !tolerationsOf(spec).some(({ key = taint, effect = "NoExecute" }) => key === taint && effect === "NoExecute"),
  );
}

/** Copies into a spec, in place, what the cluster added to the running pod's. No update may take it away. */
export function carryAdmitted(spec: PodSpec, live: PodSpec): void {
  for (const field of ASSIGNED) if (live[field] !== undefined) spec[field] ??= live[field];
  const outages = untoleratedOutages(spec);
  const added = tolerationsOf(live).filter(({ key = "" }) => outages.includes(key));
  if (added.length > 0) spec.tolerations = [...tolerationsOf(spec), ...added];

  const token = live.volumes?.find(isTokenVolume);
  if (!token || spec.volumes?.some(isTokenVolume)) return;
  spec.volumes = [...(spec.volumes ?? []), token];
  for (const container of allContainers(spec)) {
    const mount = allContainers(live)
      .find(({ name }) => name === container.name)
      ?.volumeMounts?.find(isTokenVolume);
    if (mount) container.volumeMounts = [...(container.volumeMounts ?? []), mount];
  }
}

export function validatePodUpdate(next: PodSpec, current: PodSpec, check: Check, schema: Schema): void {
  const isGated = gatesOf(current).length > 0;
  for (const field of new Set([...Object.keys(next), ...Object.keys(current)])) {
    const fieldSchema = childSchema(schema, field);
    if (fieldSchema.type === "any" || equalBySchema(next[field], current[field], fieldSchema)) continue;
    const at = check.at(field);
    if (field === "containers" || field === "initContainers")
      keepContainers(next[field], current[field], at, fieldSchema);
    else if (field === "tolerations") keepTolerations(next, current, at);
    else if (field === "activeDeadlineSeconds") {
      if ((next[field] ?? Infinity) > (current[field] ?? Infinity)) at.immutable(undefined, "can only be lowered");
    } else if (field === "schedulingGates") {
      if (gatesOf(next).some((gate) => !gatesOf(current).includes(gate)))
        at.immutable(undefined, "can only lose entries", "FieldValueForbidden");
    } else if (isGated && field === "nodeSelector") {
      const isKept = ([key, value]: [string, string]): boolean => getOwn(next.nodeSelector, key) === value;
      if (!Object.entries(current.nodeSelector ?? {}).every(isKept)) at.immutable(undefined, "can only gain entries");
    } else if (
      !(isGated && field === "affinity" && movesBetweenNodes(next, current)) &&
      !(READMITTED.includes(field) && next[field] === undefined)
    )
      refuse(at);
  }
}

/** Whether two specs differ in their affinity for nodes, and not for pods. A pod behind a gate may be told where to run. */
function movesBetweenNodes(next: PodSpec, current: PodSpec): boolean {
  const isSame = (part: string): boolean => equal(getIn(next.affinity, [part]), getIn(current.affinity, [part]));
  return !isSame("nodeAffinity") && isSame("podAffinity") && isSame("podAntiAffinity");
}

function keepContainers(next: Container[] = [], current: Container[] = [], check: Check, schema: Schema): void {
  if (next.length !== current.length)
    return check.immutable(undefined, "cannot gain or lose a container", "FieldValueForbidden");
  for (const [index, container] of next.entries()) {
    const before = current[index] as Container;
    for (const field of new Set([...Object.keys(container), ...Object.keys(before)])) {
      const fieldSchema = childSchema(itemSchema(schema), field);
      if (
        field !== "image" &&
        fieldSchema.type !== "any" &&
        !equalBySchema(container[field], before[field], fieldSchema)
      )
        refuse(check.at(index, field));
    }
  }
}

function keepTolerations(next: PodSpec, current: PodSpec, check: Check): void {
  const idOf = ({ key, operator, value, effect }: Toleration): string => [key, operator, value, effect].join(" ");
  const readmitted = untoleratedOutages(next).map((key) => ({ key, operator: "Exists", effect: "NoExecute" }));
  const kept = new Set([...tolerationsOf(next), ...readmitted].map(idOf));
  if (!tolerationsOf(current).every((toleration) => kept.has(idOf(toleration))))
    check.immutable(undefined, "can only gain entries, or change their tolerationSeconds", "FieldValueForbidden");
}

function refuse(check: Check): void {
  check.immutable("spec", "cannot change in a pod that exists", "FieldValueForbidden");
}
