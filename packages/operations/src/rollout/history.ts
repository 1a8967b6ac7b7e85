import { type Revision, revisionKindOf, revisionsOf, ROLLING_KINDS } from "@deploywright/core";
import {
  DEPLOYMENT_LABELS,
  formatLabelSelector,
  getIn,
  type KubeObject,
  type LabelSelector,
  unwrap,
} from "@deploywright/model";
import type { Client, Lister } from "../port/ports.js";
import { listAll } from "../port/read.js";
import { readExisting, targetRef, type WorkloadTarget } from "./target.js";

/** The revisions of a Deployment, StatefulSet, DaemonSet or DeploymentConfig, oldest first. */
export async function rolloutHistory(
  client: Pick<Client, "get"> & Lister,
  target: WorkloadTarget,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Revision[]> {
  const ref = targetRef(target, ROLLING_KINDS, "list revisions");
  const workload = await readExisting(client, ref, { signal });
  return unwrap(revisionsOf(workload, await listSelected(client, workload, revisionKindOf(ref.kind), signal)));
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
    workload.kind === "DeploymentConfig"
      ? { [DEPLOYMENT_LABELS.configName]: name }
      : (getIn(workload, ["spec", "selector"]) as LabelSelector | undefined);
  const labelSelector = unwrap(formatLabelSelector(selector ?? {}));
  return (await listAll(client, { ...type, namespace, labelSelector }, { signal })).items;
}
