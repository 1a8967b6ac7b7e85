import type { PodRules, RolloutVerdict } from "../../catalog/pod-rules.js";
import { awaitingDeletion, CONTROLLER_REVISIONS, ROLLED_OUT, underWay, updatesOnDelete } from "../workload/rollout.js";
import type { StatefulSet } from "../workload/workload.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  StatefulSet: {
    apiVersion: "apps/v1",
    defaultReplicas: 1,
    rollout: {
      isRecognised: (has) =>
        has("spec.serviceName") ||
        has("spec.podManagementPolicy") ||
        (has("spec.updateStrategy") && has("spec.replicas")),
      judge: judgeStatefulSet,
      history: CONTROLLER_REVISIONS,
    },
  },
};

function judgeStatefulSet(set: StatefulSet): RolloutVerdict {
  const { spec, status = {} } = set;
  const desired = spec.replicas ?? 1;
  const ready = status.readyReplicas ?? 0;
  const updated = status.updatedReplicas ?? 0;
  const onDelete = updatesOnDelete(set);
  if (onDelete && updated < Math.min(desired, status.replicas ?? desired)) return awaitingDeletion(updated, desired);
  if (ready < desired) return underWay(`waiting for ${desired - ready} pods to be ready`);
  if (onDelete) return ["complete", "every pod is up to date and ready (OnDelete)"];

  const rollingUpdate = spec.updateStrategy?.rollingUpdate;
  if (rollingUpdate == null && status.updateRevision !== undefined) {
    const settled = status.updateRevision === status.currentRevision;
    return settled ? ROLLED_OUT : underWay(`${updated} pods are at revision ${status.updateRevision}`);
  }
  const partition = rollingUpdate?.partition ?? 0;
  const due = desired - partition;
  if (updated < due) return underWay(`${updated} out of ${due} new pods have been updated`);
  return partition > 0 ? ["complete", `rolled out to partition ${partition}: ${updated} new pods`] : ROLLED_OUT;
}
