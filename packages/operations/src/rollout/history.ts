import { historyRulesOf, type Revision, revisionsOf, ROLLING_KINDS } from "@deploywright/core";
import {
  formatLabelSelector,
  getIn,
  type KubeObject,
  type LabelSelector,
  podRulesOf,
  unwrap,
} from "@deploywright/model";
import type { Client, Lister } from "../port/ports.js";
import { listAll } from "../port/read.js";
import { readExisting, targetRef, type WorkloadTarget } from "./target.js";

/** The revisions of a Deployment, StatefulSet, DaemonSet or DeploymentConfig, oldest first. */
export async function rolloutHistory(
  client: Pick<Client, "get"> & Lister,
  target: WorkloadTarget,
  {
    signal,
  }: {
    /** Aborting it rejects the call with the signal's reason. */
    signal?: AbortSignal;
  } = {},
): Promise<Revision[]> {
  const ref = targetRef(target, ROLLING_KINDS, "list revisions");
  const workload = await readExisting(client, ref, { signal });
  return unwrap(revisionsOf(workload, await listSelected(client, workload, historyRulesOf(ref.kind).holder, signal)));
}

/** The objects of one kind that a workload selects. Some may belong to another. */
export async function listSelected(
  client: Lister,
  workload: KubeObject,
  type: { apiVersion: string; kind: string },
  signal: AbortSignal | undefined,
): Promise<KubeObject[]> {
  const { name, namespace } = workload.metadata;
  const selector =
    podRulesOf(workload.kind)?.rollout?.history.labels?.(name) ??
    (getIn(workload, ["spec", "selector"]) as LabelSelector | undefined);
  const labelSelector = unwrap(formatLabelSelector(selector ?? {}));
  return (await listAll(client, { ...type, namespace, labelSelector }, { signal })).items;
}
