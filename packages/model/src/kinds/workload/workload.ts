import type { Condition, ObjectMeta, StringMap } from "../../object/object.js";
import type { PodTemplate } from "../pod-template/pod.js";
import type { LabelSelector } from "../../selector/label-selector.js";

export type { LabelSelector };

/** A count of pods, or a percentage such as "25%". */
export type IntOrPercent = number | string;

/** How far a rolling update may go above and below the replica count. */
export type RollingBounds = { maxSurge?: IntOrPercent; maxUnavailable?: IntOrPercent };

/** The status fields that the replicated kinds share. */
export type ReplicaStatus = {
  observedGeneration?: number;
  replicas?: number;
  readyReplicas?: number;
  availableReplicas?: number;
  conditions?: Condition[];
};

/** An object that keeps pods running from a template. */
export type Workload<Spec, Status, Selector = LabelSelector> = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: { selector: Selector; template: PodTemplate; minReadySeconds?: number } & Spec;
  status?: Status;
};

/** An apps/v1 Deployment. */
export type Deployment = Workload<
  {
    replicas?: number;
    paused?: boolean;
    revisionHistoryLimit?: number;
    progressDeadlineSeconds?: number;
    strategy?: { type?: string; rollingUpdate?: RollingBounds };
  },
  ReplicaStatus & { updatedReplicas?: number; unavailableReplicas?: number; collisionCount?: number }
>;

/** An apps/v1 ReplicaSet. */
export type ReplicaSet = Workload<{ replicas?: number }, ReplicaStatus & { fullyLabeledReplicas?: number }>;

/** A v1 ReplicationController. */
export type ReplicationController = Workload<
  { replicas?: number },
  ReplicaStatus & { fullyLabeledReplicas?: number },
  StringMap
>;

/** An apps/v1 StatefulSet. */
export type StatefulSet = Workload<
  {
    replicas?: number;
    serviceName?: string;
    podManagementPolicy?: string;
    revisionHistoryLimit?: number;
    ordinals?: { start?: number };
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number; maxUnavailable?: IntOrPercent } };
    volumeClaimTemplates?: { metadata?: Partial<ObjectMeta>; spec?: Record<string, unknown> }[];
  },
  ReplicaStatus & {
    currentReplicas?: number;
    updatedReplicas?: number;
    currentRevision?: string;
    updateRevision?: string;
  }
>;

/** An apps/v1 DaemonSet. */
export type DaemonSet = Workload<
  { revisionHistoryLimit?: number; updateStrategy?: { type?: string; rollingUpdate?: RollingBounds } },
  {
    observedGeneration?: number;
    desiredNumberScheduled?: number;
    currentNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberMisscheduled?: number;
    numberReady?: number;
    numberAvailable?: number;
    numberUnavailable?: number;
    conditions?: Condition[];
  }
>;

/**
 * A rolling update's bounds in pods. Surge rounds up and unavailable down; if both come to 0,
 * one pod may be unavailable, or nothing could ever be replaced.
 */
export function resolveRollingBounds(bounds: RollingBounds, replicas: number): { surge: number; unavailable: number } {
  const surge = Math.ceil(podsOf(bounds.maxSurge, replicas));
  const unavailable = Math.floor(podsOf(bounds.maxUnavailable, replicas));
  return { surge, unavailable: surge === 0 && unavailable === 0 ? 1 : unavailable };
}

function podsOf(bound: IntOrPercent | undefined, replicas: number): number {
  return typeof bound === "string" ? (Number.parseInt(bound, 10) * replicas) / 100 : (bound ?? 0);
}
