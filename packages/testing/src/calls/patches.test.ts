import { expect, test } from "@jest/globals";
import { createCatalog, refOf, unwrap } from "deploywright";
import { buildConfigMap, buildDeployment, checkConvergence, createTestCluster } from "deploywright/testing";
import { describeCall } from "./call.js";

const settings = buildConfigMap("settings", { a: "1" });
const ref = refOf(settings);
const merge = { type: "merge" } as const;

test("a patch is logged as an update, with what it changed, and a dry run is no write", async () => {
  const web = buildDeployment("web");
  const cluster = createTestCluster({ objects: [web], workloads: false });
  await cluster.client.dryRun("create", settings);
  await cluster.client.patch(ref, settings, { type: "apply" });
  await cluster.client.patch(refOf(web), { spec: { replicas: 3 } }, { ...merge, subresource: "scale" });
  await cluster.client.patch(refOf(web), { status: { replicas: 1 } }, { ...merge, subresource: "status" });

  expect(cluster.calls.map(describeCall)).toEqual([
    "dry-run create ConfigMap default/settings",
    "patch ConfigMap default/settings",
    "patch scale of Deployment default/web (spec.replicas: 1 -> 3)",
    expect.stringContaining("patchStatus Deployment default/web (status.replicas"),
  ]);
  expect(cluster.writes().map(({ verb, patch, changed }) => [verb, patch, changed])).toEqual([
    ["update", "apply", true],
    ["update", "merge", true],
    ["updateStatus", "merge", true],
  ]);
  expect((await cluster.objects()).map(({ kind }) => kind)).toContain("ConfigMap");
});

test("a patch whose reply is lost has been done", async () => {
  const cluster = createTestCluster({ objects: [settings] });
  cluster.inject({ patch: "merge" }, "lostReply");
  await cluster.client.update(settings);
  await expect(cluster.client.patch(ref, { data: { a: "2" } }, merge)).rejects.toMatchObject({
    reason: "UnknownOutcome",
  });
  expect((await cluster.admin.get(ref))?.data).toEqual({ a: "2" });
});

test("a conflict befalls only a patch that states a resourceVersion", async () => {
  const cluster = createTestCluster({ objects: [settings] });
  cluster.inject({ verb: "update" }, "conflict");
  const { resourceVersion } = (await cluster.client.patch(ref, { data: { a: "2" } }, merge)).metadata;
  const conditional = cluster.client.patch(ref, { metadata: { resourceVersion }, data: { a: "3" } }, merge);
  await expect(conditional).rejects.toMatchObject({ reason: "Conflict" });
});

test("a fault for a verb waits for the write, and one for dry runs spares it", async () => {
  const cluster = createTestCluster();
  cluster.inject({ verb: "create" }, "serverError");
  await cluster.client.dryRun("create", settings);
  await expect(cluster.client.create(settings)).rejects.toMatchObject({ code: 500 });
  cluster.inject({ dryRun: true }, "serverError");
  await cluster.client.create(settings);
  await expect(cluster.client.dryRun("update", settings)).rejects.toMatchObject({ code: 500 });
});

test("the explorer finds a patch that is not safe to send twice", async () => {
  const { failures } = await checkConvergence({
    objects: [{ ...settings, metadata: { ...settings.metadata, finalizers: ["example.com/a"] } }],
    faults: ["lostReply"],
    async reconcile(client) {
      if ((await client.get(ref))?.metadata.labels?.done) return;
      await client.patch(ref, [{ op: "add", path: "/metadata/finalizers/-", value: "example.com/b" }], {
        type: "json",
      });
      await client.patch(ref, { metadata: { labels: { done: "yes" } } }, merge);
    },
  });
  expect(failures.map(({ kind }) => kind)).toEqual(["diverged"]);
});

const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "apps.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "apps", kind: "App" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { size: { type: "integer", default: 1 } } } },
      },
    ],
  },
};
const app = { apiVersion: "example.com/v1", kind: "App", metadata: { name: "shop" }, typo: 1 };

test.each([
  ["a catalog", { objects: [app], catalog: unwrap(createCatalog([crd])) }],
  ["a CRD that comes after them", { objects: [app, crd] }],
])("%s applies to the first objects of a cluster, and of the explorer", async (_, options) => {
  const at = { ...refOf(app), namespace: "default" };
  const seen = [await createTestCluster(options).admin.get(at)];
  await checkConvergence({ ...options, faults: [], reconcile: async (client) => void seen.push(await client.get(at)) });
  expect(seen.map((object) => [object?.size, object?.typo])).toEqual([
    [1, undefined],
    [1, undefined],
  ]);
});
