// What the rollouts of several kinds have in common, by kubectl's rules.
import type { HistoryRules, RolloutVerdict } from "../../catalog/pod-rules.js";
import { getIn } from "../../object/json.js";

type ReplicaCounts = { replicas?: number; updatedReplicas?: number; availableReplicas?: number };

export const ROLLED_OUT: RolloutVerdict = ["complete", "successfully rolled out"];
export const underWay = (detail: string): RolloutVerdict => ["progressing", detail];

export const CONTROLLER_REVISIONS: HistoryRules = {
  holder: { apiVersion: "apps/v1", kind: "ControllerRevision" },
  read: ({ revision, data }) => ({ revision, template: getIn(data, ["spec", "template"]) }),
  restores: "template",
};

export function awaitedReplicas(desired: number, status: ReplicaCounts = {}): RolloutVerdict | undefined {
  const updated = status.updatedReplicas ?? 0;
  const old = (status.replicas ?? 0) - updated;
  const available = status.availableReplicas ?? 0;
  if (updated < desired) return underWay(`${updated} out of ${desired} new replicas have been updated`);
  if (old > 0) return underWay(`${old} old replicas are pending termination`);
  if (available < updated) return underWay(`${available} of ${updated} updated replicas are available`);
  return undefined;
}

/** Whether a workload's controller leaves old pods running until someone deletes them. */
export function updatesOnDelete(workload: unknown): boolean {
  return getIn(workload, ["spec", "updateStrategy", "type"]) === "OnDelete";
}

export function awaitingDeletion(updated: number, desired: number): RolloutVerdict {
  const detail = `${updated} out of ${desired} new pods have been updated, and OnDelete replaces a pod only when it is deleted`;
  return ["paused", detail];
}
