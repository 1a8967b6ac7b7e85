import { expect, test } from "@jest/globals";
import {
  deleteDeployment,
  describeDeployment,
  getDeployment,
  listDeployments,
  pauseRollout,
  reconcile,
  restartRollout,
  resumeRollout,
  rolloutHistory,
  scaleWorkload,
  undoRollout,
  waitForRollout,
} from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { runDeploymentConfigControllers } from "deploywright/runtime";
import { createTestCluster } from "deploywright/testing";
import { inNamespace, observed, workload } from "../../../../test/support/deploy-tools.js";

const web = { namespace: "shop", name: "web" };
const declared = inNamespace("shop", workload("Deployment", "web", "web:1", { replicas: 2 }));

test("a direct edit is someone else's to the planner, even through a controller's client", async () => {
  const host = createMemoryClient();
  const client = {
    ...observed(host).client,
    fieldManager: "operator",
    update: (object: any, options?: object) => host.update(object, { fieldManager: "operator", ...options }),
  };
  await reconcile(client, declared);
  await scaleWorkload(client, web, 5);
  await restartRollout(client, web);
  await pauseRollout(client, web);
  expect(await reconcile(client, declared)).toMatchObject({
    changes: [{ path: "spec.replicas", before: 5, after: 2 }],
    overridden: [],
  });
});

test("an edit that loses a race keeps the winner's change, and one with nothing to do writes nothing", async () => {
  const host = createMemoryClient();
  await host.create(declared);
  const { client, writes } = observed(host, (verb) => verb === "update" && scaleWorkload(host, web, 7));
  expect((await pauseRollout(client, web)).object.spec).toMatchObject({ paused: true, replicas: 7 });
  expect(await pauseRollout(client, web)).toMatchObject({ changed: false });
  await expect(scaleWorkload(client, web, 1, { currentReplicas: 2 })).rejects.toThrow(/is 7/);
  expect(writes).toHaveLength(2);
});

test("every operation names a missing workload, and refuses a target without a namespace", async () => {
  const client = createMemoryClient();
  for (const operation of [
    getDeployment,
    describeDeployment,
    rolloutHistory,
    undoRollout,
    waitForRollout,
    restartRollout,
    resumeRollout,
  ]) {
    await expect(operation(client, web)).rejects.toMatchObject({
      reason: "NotFound",
      message: expect.stringContaining("Deployment shop/web"),
    });
    await expect(operation(client, { name: "web" })).rejects.toMatchObject({ field: "metadata.namespace" });
    await expect(operation(client, { ...web, kind: "Service" })).rejects.toMatchObject({ reason: "Unsupported" });
  }
  expect(await deleteDeployment(client, web)).toBe(false);
});

test("Deployments are listed by name, descending unless asked, and deleted in the background", async () => {
  const client = createMemoryClient();
  for (const name of ["b", "a-2", "a-10"]) {
    await client.create({ ...declared, metadata: { name, namespace: "shop", labels: { group: name[0] } } });
  }
  await client.create(inNamespace("other", declared));
  const names = async (options: any) => (await listDeployments(client, options)).map(({ metadata }) => metadata.name);
  expect(await names("shop")).toEqual(["b", "a-2", "a-10"]);
  expect(await names({ labelSelector: "group!=b", order: "ascending" })).toEqual(["a-10", "a-2", "web"]);

  const sent: unknown[] = [];
  const deleter = { delete: async (_: unknown, options?: object) => void sent.push(options) };
  await deleteDeployment(deleter, web);
  await deleteDeployment(deleter, declared, { propagation: "Orphan" });
  expect(sent).toEqual([{ propagation: "Background" }, { propagation: "Orphan" }]);
});

test("a DeploymentConfig is waited for, listed, undone and restarted under its own controllers", async () => {
  const cluster = createTestCluster();
  const { client, clock } = cluster;
  cluster.run({ run: (signal: AbortSignal) => runDeploymentConfigControllers({ client, clock, signal }) });
  cluster.setPodBehavior({ image: "bad:2" }, "unready");
  const finish = async (write: Promise<{ object: any }>) =>
    cluster.until(waitForRollout(client, (await write).object, { clock }).then(({ status }) => status));
  const config = (image: string) => ({
    apiVersion: "apps.openshift.io/v1",
    kind: "DeploymentConfig",
    metadata: web,
    spec: { replicas: 2, template: workload("Deployment", "web", image).spec.template },
  });
  const target = { ...web, kind: "DeploymentConfig" };
  try {
    expect(await finish(reconcile(client, config("web:1")))).toMatchObject({ latestVersion: 1, availableReplicas: 2 });
    await expect(finish(reconcile(client, config("bad:2")))).rejects.toMatchObject({ reason: "RolloutFailed" });
    expect(await finish(undoRollout(client, target))).toMatchObject({ latestVersion: 3, updatedReplicas: 2 });
    expect(await finish(restartRollout(client, target))).toMatchObject({ latestVersion: 4, updatedReplicas: 2 });
    const history = await rolloutHistory(client, target);
    expect(history.flatMap(({ images }) => images)).toEqual(["web:1", "bad:2", "web:1", "web:1"]);
  } finally {
    await cluster.close();
  }
});

test.each<[string, (client: any, options: any) => Promise<unknown>]>([
  ["scale", (client, options) => scaleWorkload(client, web, 5, options)],
  ["undo", (client, options) => undoRollout(client, web, options)],
  ["restart", (client, options) => restartRollout(client, web, options)],
  ["pause", (client, options) => pauseRollout(client, web, options)],
  ["resume", (client, options) => resumeRollout(client, web, options)],
  ["delete", (client, options) => deleteDeployment(client, web, options)],
])("%s refuses dryRun, and writes nothing", async (_, edit) => {
  const host = createMemoryClient();
  await host.create(declared);
  const { client, writes } = observed(host);
  await expect(edit(client, { dryRun: true })).rejects.toMatchObject({ field: "dryRun" });
  expect(writes).toEqual([]);
});

test("an object without its kind is edited by its uid, and never a namesake of another kind", async () => {
  const client = createMemoryClient();
  const kinds = ["Deployment", "StatefulSet", "ReplicaSet"];
  const stored = await Promise.all(kinds.map((kind) => client.create({ ...declared, kind })));
  const [deployment, statefulSet, replicaSet] = stored.map(({ apiVersion: _apiVersion, kind: _kind, ...item }) => item);
  const counts = () =>
    Promise.all(
      kinds.map(async (kind) => (await client.get<any>({ apiVersion: "apps/v1", kind, ...web }))?.spec.replicas),
    );

  await scaleWorkload(client, statefulSet, 0);
  await expect(scaleWorkload(client, replicaSet, 0)).rejects.toMatchObject({ field: "kind" });
  await expect(deleteDeployment(client, statefulSet)).rejects.toMatchObject({ reason: "Unsupported" });
  await expect(deleteDeployment(client, replicaSet)).rejects.toMatchObject({ reason: "Conflict" });
  expect(await counts()).toEqual([2, 0, 2]);
  await scaleWorkload(client, deployment, 1);
  expect(await counts()).toEqual([1, 0, 2]);
});
