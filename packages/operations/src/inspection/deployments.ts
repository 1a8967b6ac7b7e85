import { type DeploymentSummary, sortByName, summarizeDeployment } from "@deploywright/core";
import { type Deployment, DeploywrightError, unwrap } from "@deploywright/model";
import type { Client, DeleteOptions, Deleter, Lister } from "../port/ports.js";
import { listAll } from "../port/read.js";
import { assertNoDryRun } from "../port/write.js";
import { deleteIfThere } from "../reconcile/delete.js";
import { listSelected } from "../rollout/history.js";
import { readExisting, targetRef, uidToConfirm, type WorkloadTarget } from "../rollout/target.js";

const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };

/** Which Deployments to list. Without a namespace it spans all of them. */
export type ListDeploymentsOptions = {
  /** Default: all namespaces. */
  namespace?: string;
  /** As `kubectl -l` takes it. `formatLabelSelector` builds one. */
  labelSelector?: string;
  /** As `kubectl --field-selector` takes it. `formatFieldSelector` builds one. */
  fieldSelector?: string;
  /** By name. Default `descending`. */
  order?: "ascending" | "descending";
  /** Aborting it rejects the call with the signal's reason. */
  signal?: AbortSignal;
};

/** Every Deployment that matches, by name. A string stands for `{ namespace }`. */
export async function listDeployments(
  client: Lister,
  options: ListDeploymentsOptions | string = {},
): Promise<Deployment[]> {
  const given: ListDeploymentsOptions = typeof options === "string" ? { namespace: options } : options;
  const { namespace, labelSelector, fieldSelector, order = "descending", signal } = given;
  if (order !== "ascending" && order !== "descending") {
    throw new DeploywrightError("BadRequest", 'order must be "ascending" or "descending"');
  }
  const query = { ...DEPLOYMENT, namespace, labelSelector, fieldSelector };
  return sortByName((await listAll<Deployment>(client, query, { signal })).items, order);
}

/** One Deployment. Rejects with NotFound if it does not exist. */
export async function getDeployment(
  client: Pick<Client, "get">,
  target: WorkloadTarget,
  options: {
    /** Read past any cache. */
    fresh?: boolean;
    /** Aborting it rejects the call with the signal's reason. */
    signal?: AbortSignal;
  } = {},
): Promise<Deployment> {
  return readExisting<Deployment>(client, targetRef(target, [DEPLOYMENT.kind], "get a Deployment"), options);
}

/** Deletes a Deployment, by default with Background propagation. Resolves to false if the host says it did not exist. */
export async function deleteDeployment(
  client: Deleter,
  target: WorkloadTarget,
  options: DeleteOptions = {},
): Promise<boolean> {
  assertNoDryRun(options);
  const ref = targetRef(target, [DEPLOYMENT.kind], "delete a Deployment");
  const uid = options.uid ?? uidToConfirm(target);
  return deleteIfThere(client, ref, uid === undefined ? options : { ...options, uid });
}

/** What a Deployment runs and what holds it back. Rejects with NotFound if it does not exist. */
export async function describeDeployment(
  client: Pick<Client, "get"> & Lister,
  target: WorkloadTarget,
  {
    signal,
  }: {
    /** Aborting it rejects the call with the signal's reason. */
    signal?: AbortSignal;
  } = {},
): Promise<DeploymentSummary> {
  const deployment = await getDeployment(client, target, { signal });
  const [replicaSets, pods] = await Promise.all([
    listSelected(client, deployment, { apiVersion: "apps/v1", kind: "ReplicaSet" }, signal),
    listSelected(client, deployment, { apiVersion: "v1", kind: "Pod" }, signal),
  ]);
  const summary = unwrap(summarizeDeployment(deployment, { replicaSets, pods }));
  // A namespace's events are many, and say nothing of a Deployment that is well.
  const isWell = summary.rollout.state === "complete" && summary.pods.running >= summary.replicas.desired;
  if (isWell && summary.unhealthyPods.length === 0) return summary;
  const query = { apiVersion: "v1", kind: "Event", namespace: deployment.metadata.namespace };
  const events = (await listAll(client, query, { signal })).items;
  return unwrap(summarizeDeployment(deployment, { replicaSets, pods, events }));
}
