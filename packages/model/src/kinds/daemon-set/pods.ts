import type { PodRules, RolloutVerdict } from "../../catalog/pod-rules.js";
import { awaitingDeletion, CONTROLLER_REVISIONS, ROLLED_OUT, underWay, updatesOnDelete } from "../workload/rollout.js";
import type { DaemonSet } from "../workload/workload.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  DaemonSet: {
    apiVersion: "apps/v1",
    podCount: ({ live, countAt, nodes }) => nodes(live && (countAt(live, "status.desiredNumberScheduled") ?? 0)),
    rollout: {
      isRecognised: (has) =>
        has("status.desiredNumberScheduled") ||
        (has("spec.updateStrategy") && !["spec.replicas", "spec.serviceName", "spec.podManagementPolicy"].some(has)),
      judge: judgeDaemonSet,
      surge: (set) =>
        updatesOnDelete(set) ? undefined : { path: "spec.updateStrategy.rollingUpdate.maxSurge", fallback: 0 },
      history: CONTROLLER_REVISIONS,
    },
  },
};

function judgeDaemonSet(set: DaemonSet): RolloutVerdict {
  const { status = {} } = set;
  const desired = status.desiredNumberScheduled ?? 0;
  const updated = status.updatedNumberScheduled ?? 0;
  const available = status.numberAvailable ?? 0;
  const hasOldPods = updated < Math.min(desired, status.currentNumberScheduled ?? desired);
  if (hasOldPods && updatesOnDelete(set)) return awaitingDeletion(updated, desired);
  if (updated < desired) return underWay(`${updated} out of ${desired} new pods have been updated`);
  if (available < desired) return underWay(`${available} of ${desired} updated pods are available`);
  return ROLLED_OUT;
}
