import { expect, test } from "@jest/globals";
import { DeploywrightError, reconcile, refOf } from "deploywright";
import { createController } from "deploywright/runtime";
import { buildConfigMap, buildObject, buildPod, buildService, createTestCluster } from "deploywright/testing";

const RBAC = "rbac.authorization.k8s.io/v1";
const ROBOT = { namespace: "default", name: "robot" };
const reading = { apiGroups: [""], resources: ["configmaps"], verbs: ["get"] };
const bindingTo = (kind: string, name: string) =>
  buildObject(RBAC, "RoleBinding", name, { roleRef: { kind, name }, subjects: [{ kind: "ServiceAccount", ...ROBOT }] });

test("a ServiceAccount has the rights that are stored at the time of each call", async () => {
  const settings = buildConfigMap("settings");
  const cluster = createTestCluster({ objects: [settings, bindingTo("ClusterRole", "all")] });
  const client = cluster.clientFor(ROBOT);
  await expect(client.get(refOf(settings))).rejects.toThrow(
    'configmaps "settings" is forbidden: User "system:serviceaccount:default:robot" cannot get resource "configmaps" in API group "" in the namespace "default"',
  );

  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] };
  await cluster.admin.create(buildObject(RBAC, "ClusterRole", "all", { aggregationRule }, { namespace: "" }));
  const labelled = { namespace: "", labels: { part: "yes" } };
  await cluster.admin.create(buildObject(RBAC, "ClusterRole", "part", { rules: [reading] }, labelled));
  expect(await client.get(refOf(settings))).toBeDefined();
  await expect(client.delete(refOf(settings))).rejects.toMatchObject({ reason: "Forbidden", code: 403 });
  expect(cluster.calls.map(({ error }) => error)).toEqual(["Forbidden", undefined, "Forbidden"]);
  expect(() => cluster.clientFor({ name: "robot" } as never)).toThrow("namespace");
});

test("it cannot grant what it does not hold", async () => {
  const rules = [reading, { apiGroups: ["rbac.authorization.k8s.io"], resources: ["*"], verbs: ["create"] }];
  const objects = [buildObject(RBAC, "Role", "own", { rules }), bindingTo("Role", "own")];
  const client = createTestCluster({ objects }).clientFor(ROBOT);
  await client.create(buildObject(RBAC, "Role", "less", { rules: [reading] }));
  const more = buildObject(RBAC, "Role", "more", { rules: [{ ...reading, verbs: ["get", "delete"] }] });
  await expect(client.create(more)).rejects.toThrow(/not currently held: .*"configmaps".*"delete"/);
  await expect(client.create(bindingTo("ClusterRole", "cluster-admin"))).rejects.toThrow("not currently held");
});

test("the standard roles can be bound and added to, and are not granted for free", async () => {
  const binder = { apiGroups: ["rbac.authorization.k8s.io"], resources: ["rolebindings"], verbs: ["create"] };
  const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
  const more = buildObject(RBAC, "ClusterRole", "more", { rules: [binder] }, { namespace: "", labels });
  const client = createTestCluster({ objects: [more, bindingTo("ClusterRole", "edit")] }).clientFor(ROBOT);
  await client.create(buildConfigMap("settings"));
  await client.create(bindingTo("ClusterRole", "view"));
  await expect(client.create(bindingTo("ClusterRole", "admin"))).rejects.toThrow("not currently held");
});

test("failures() shows a reconcile that failed for good, until it succeeds", async () => {
  const site = buildObject("example.com/v1", "Site", "home", { spec: { service: "Bad_Name" } });
  const cluster = createTestCluster({ objects: [site] });
  const controller = createController<any>({
    client: cluster.client,
    name: "sites",
    for: { apiVersion: site.apiVersion, kind: site.kind },
    reconcile: async ({ spec }, { client }) => {
      await reconcile(client, buildService(spec.service));
    },
  });
  cluster.run(controller);
  await cluster.settle();
  const error = expect.objectContaining({ reason: "Invalid" });
  expect(cluster.failures()).toEqual([{ controller: "sites", ref: refOf(site), error, gaveUp: true }]);

  await cluster.admin.patch(refOf(site), { spec: { service: "web" } }, { type: "merge" });
  await cluster.settle();
  expect(cluster.failures()).toEqual([]);
  await cluster.close();
});

test.each([
  ["until its deletionTimestamp", { deletionTimestamp: "2030-01-01T00:00:30Z", deletionGracePeriodSeconds: 60 }],
  ["for its grace period, if that time has passed", { deletionTimestamp: "2024-05-01T00:00:00Z" }],
])("a terminating pod stays %s, whatever is written to it", async (_, deletion) => {
  const pod = buildPod("leaving");
  const cluster = createTestCluster({ objects: [{ ...pod, metadata: { ...pod.metadata, ...deletion } }] });
  await cluster.settle();
  await cluster.admin.patch(refOf(pod), { metadata: { labels: { seen: "yes" } } }, { type: "merge" });
  await cluster.admin.delete(refOf(pod));
  await cluster.advance(29_000);
  expect((await cluster.admin.get(refOf(pod)))?.metadata.deletionTimestamp).toBe("2030-01-01T00:00:30Z");
  await cluster.advance(1000);
  expect(await cluster.admin.get(refOf(pod))).toBeUndefined();
});

test("validating hooks see the statuses that the simulation writes", async () => {
  const refuse = ({ subresource }: { subresource?: string | undefined }) => {
    if (subresource) throw new DeploywrightError("Forbidden", "no status today");
  };
  const cluster = createTestCluster({ objects: [buildPod("web")], validating: [refuse] });
  await expect(cluster.settle()).rejects.toThrow("no status today");
});
