import {
  attempt,
  conditionOf,
  type Deployment,
  getIn,
  isPodReady,
  labelMatcher,
  type ObjectMeta,
  type Pod,
  type ReplicaSet,
  type Result,
  type StringMap,
} from "@deploywright/model";
import { imagesOf } from "../rollout/history.js";
import { type RolloutStatus, rolloutStatus } from "../rollout/status.js";
import { isControlledBy, readList, readWorkload } from "../rollout/workload-input.js";
import { compareText, type DeploymentWarning, firstText, newestPerReason, warningsAbout } from "./events.js";

/** What a Deployment runs, and what holds it back. */
export type DeploymentSummary = {
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    labels: StringMap;
    annotations: StringMap;
    creationTimestamp?: string;
  };
  /** Of the regular containers, in order. */
  images: string[];
  replicas: { desired: number; updated: number; ready: number; available: number };
  /** The pods of every revision, by phase. */
  pods: { pending: number; running: number; succeeded: number; failed: number; unknown: number };
  /** Pods that are neither ready, finished nor being deleted, with what their own status says, such as CrashLoopBackOff. */
  unhealthyPods: { name: string; phase: string; reason?: string }[];
  /** The newest warning per reason, newest first: events on unhealthy pods, and what blocks the creation of pods. */
  warnings: DeploymentWarning[];
  rollout: RolloutStatus;
};

/** The objects around a Deployment. Each list may hold anything else too, such as a whole cache. */
export type DeploymentSurroundings = {
  /** They link the pods to the Deployment. */
  replicaSets: readonly object[];
  pods: readonly object[];
  /** v1 or events.k8s.io/v1 Events. */
  events?: readonly object[];
};

const PHASES = ["pending", "running", "succeeded", "failed"] as const;

/** Describes a Deployment from lists. Its pods are those that match its selector and belong to its ReplicaSets. */
export function summarizeDeployment(deployment: object, around: DeploymentSurroundings): Result<DeploymentSummary> {
  return attempt(() => {
    const own = readWorkload<Deployment>(deployment, ["Deployment"], "describe");
    const replicaSets = readList<ReplicaSet>(around?.replicaSets, "replicaSets").filter((set) =>
      isControlledBy(set, own),
    );
    const selects = labelMatcher(own.spec.selector);
    const pods = readList<Pod>(around?.pods, "pods").filter(
      (pod) => replicaSets.some((set) => isControlledBy(pod, set)) && selects(pod.metadata.labels),
    );
    const unhealthy = pods.filter(isUnhealthy).sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    const events = Array.isArray(around?.events) ? around.events : readList(around?.events, "events");
    const podSubjects = unhealthy.map(({ metadata }) => ({ kind: "Pod", metadata }));
    return {
      metadata: summarizeMetadata(own.metadata),
      images: imagesOf(own.spec.template),
      replicas: {
        desired: own.spec.replicas ?? 1,
        updated: own.status?.updatedReplicas ?? 0,
        ready: own.status?.readyReplicas ?? 0,
        available: own.status?.availableReplicas ?? 0,
      },
      pods: countPhases(pods),
      unhealthyPods: unhealthy.map(explainPod),
      warnings: newestPerReason([...warningsAbout(podSubjects, events), ...blockers(own, replicaSets, events)]),
      rollout: rolloutStatus(own),
    };
  });
}

function summarizeMetadata(metadata: ObjectMeta): DeploymentSummary["metadata"] {
  const { name, namespace, uid, labels, annotations, creationTimestamp } = metadata;
  return {
    name,
    ...(namespace && { namespace }),
    ...(uid && { uid }),
    labels: labels ?? {},
    annotations: annotations ?? {},
    ...(creationTimestamp && { creationTimestamp }),
  };
}

const phaseOf = (pod: Pod): string => firstText(pod, "status.phase") ?? "Pending";

function isUnhealthy(pod: Pod): boolean {
  // A pod on its way out fails its probes, which is no news.
  if (pod.metadata.deletionTimestamp != null || phaseOf(pod) === "Succeeded") return false;
  return phaseOf(pod) !== "Running" || !isPodReady(pod);
}

function countPhases(pods: readonly Pod[]): DeploymentSummary["pods"] {
  const counts = { pending: 0, running: 0, succeeded: 0, failed: 0, unknown: 0 };
  for (const pod of pods) counts[PHASES.find((phase) => phase === phaseOf(pod).toLowerCase()) ?? "unknown"]++;
  return counts;
}

function explainPod(pod: Pod): DeploymentSummary["unhealthyPods"][number] {
  const containers = ["initContainerStatuses", "containerStatuses"].flatMap((key) => getIn(pod.status, [key]) ?? []);
  const reason = [
    firstText(pod, "status.reason"),
    ...containers.map((container) => firstText(container, "state.waiting.reason")),
    ...["PodScheduled", "Ready"].map((type) => firstText(conditionOf(pod, type), "reason")),
  ].find((found) => found !== undefined);
  return { name: pod.metadata.name, phase: phaseOf(pod), ...(reason && { reason }) };
}

/** Why pods, or the ReplicaSet that would make them, cannot be created now. An old event alone proves nothing. */
function blockers(deployment: Deployment, replicaSets: ReplicaSet[], events: readonly unknown[]): DeploymentWarning[] {
  const lacksPods = (set: ReplicaSet): boolean => (set.status?.replicas ?? 0) < (set.spec?.replicas ?? 1);
  const subjects = replicaSets.filter(lacksPods).map(({ metadata }) => ({ kind: "ReplicaSet", metadata }));
  const fromEvents = warningsAbout(subjects, events);
  // Events expire after an hour; conditions stay while the cause does.
  const fromSets = replicaSets.flatMap((set) => fromCondition("ReplicaSet", set, "ReplicaFailure", "True"));
  const fromConditions = [
    ...(fromSets.length > 0 ? fromSets : fromCondition("Deployment", deployment, "ReplicaFailure", "True")),
    ...fromCondition("Deployment", deployment, "Progressing", "False").filter(
      ({ reason }) => reason === "ReplicaSetCreateError",
    ),
  ];
  return [...fromEvents, ...fromConditions.filter(({ reason }) => !fromEvents.some((seen) => seen.reason === reason))];
}

function fromCondition(kind: string, object: Deployment, type: string, status: string): DeploymentWarning[] {
  const condition = conditionOf(object, type);
  if (condition?.status !== status) return [];
  const firstSeen = firstText(condition, "lastTransitionTime");
  const lastSeen = firstText(condition, "lastUpdateTime") ?? firstSeen;
  const { reason = type, message = "" } = condition;
  const times = { ...(firstSeen && { firstSeen }), ...(lastSeen && { lastSeen }) };
  return [{ reason, message, kind, name: object.metadata.name, count: 1, ...times }];
}

/** Objects in the order of their names, and of their namespaces where names are equal. */
export function sortByName<T extends { metadata: ObjectMeta }>(
  objects: readonly T[],
  order: "ascending" | "descending",
): T[] {
  const sorted = [...objects].sort(
    ({ metadata: a }, { metadata: b }) =>
      compareText(a.name, b.name) || compareText(a.namespace ?? "", b.namespace ?? ""),
  );
  return order === "ascending" ? sorted : sorted.reverse();
}
