// One story of a CRD and its objects, told to each client. The server's version is the one that counts.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type ClusterClient, createCatalog, DeploywrightError, refOf, unwrap } from "deploywright";
import { createEtcdClient } from "deploywright/etcd";
import { createMemoryClient } from "deploywright/memory";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createMasker } from "../support/allocations.js";
import { withManagersByName } from "../support/differential.js";
import { eventually } from "../support/eventually.js";

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
}, 300_000);
afterAll(() => plane?.stop());

const text = { type: "string" };
const version = (name: string, properties: object, more: object = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: {
    openAPIV3Schema: {
      type: "object",
      properties: {
        spec: { type: "object", properties },
        status: { type: "object", properties: { phase: { ...text, enum: ["Up", "Down"] } } },
      },
    },
  },
  ...more,
});
const size = { type: "integer", maximum: 5, "x-kubernetes-validations": [{ rule: "self >= oldSelf" }] };
const V1 = version("v1", { size, colour: { ...text, default: "red" } }, { subresources: { status: {} } });
const V2 = version("v2", { size, shape: { ...text, default: "round" } }, { deprecated: true });
const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: { group: "example.com", scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions: [V1, V2] },
};
const widget = (at: string, name: string, body: object = {}) => ({
  apiVersion: `example.com/${at}`,
  kind: "Widget",
  metadata: { name, namespace: "default" },
  ...body,
});

async function story(client: ClusterClient): Promise<Record<string, unknown>> {
  const told: Record<string, unknown> = {};
  const note = async (title: string, call: Promise<any>) => {
    told[title] = await call.then(
      (answer) => createMasker()(withManagersByName(answer)),
      (error: unknown) => {
        if (!(error instanceof DeploywrightError)) throw error;
        return [error.reason, error.causes?.map(({ field }) => field)];
      },
    );
  };
  const crd = async () => {
    const { spec, status, metadata } = (await client.get(refOf(CRD))) as any;
    const conditions = status.conditions.map(({ type, status }: any) => `${type} ${status}`);
    return { spec, status: { ...status, conditions }, finalizers: metadata.finalizers };
  };
  const [a, b] = [refOf(widget("v1", "a")), refOf(widget("v2", "b"))];
  const merge = { type: "merge" } as const;

  await client.create(CRD);
  await eventually(async () => expect((await crd()).status.conditions).toContain("Established True"));
  await eventually(() => client.list(b));
  await note("the CRD", crd());
  await note("a create", client.create(widget("v1", "a", { spec: { size: 2, typo: 1 }, status: { phase: "Up" } })));
  await note("at another version", client.get({ ...a, apiVersion: b.apiVersion }));
  await note("a create there", client.create(widget("v2", "b", { spec: { shape: "flat" }, status: { phase: "Up" } })));
  await note("back at the storage version", client.get({ ...b, apiVersion: a.apiVersion }));
  await note(
    "its warnings",
    client.dryRun("create", widget("v2", "c", { typo: 1 })).then(({ warnings }) => ({ warnings: warnings.sort() })),
  );
  await note("status as data", client.patch(b, { status: { phase: "Down" } }, merge));
  await note(
    "a status that it lacks",
    client.patch(b, { status: { phase: "Up" } }, { ...merge, subresource: "status" }),
  );
  await note("a bad status", client.patch(a, { status: { phase: "?" } }, { ...merge, subresource: "status" }));
  await note("a transition rule", client.patch(a, { spec: { size: 1 } }, merge));
  await note("a strategic patch", client.patch(a, {}, { type: "strategic" }));
  await note("another scope", client.patch(refOf(CRD), { spec: { scope: "Cluster" } }, merge));

  const stricter = { ...V1, schema: version("v1", { size: { ...size, maximum: 1 }, colour: text }).schema };
  await client.patch(refOf(CRD), { spec: { versions: [stricter, V2] } }, merge);
  await eventually(() =>
    expect(client.dryRun("create", widget("v1", "c", { spec: { size: 2 } }))).rejects.toThrow("spec.size"),
  );
  await note(
    "ratcheting",
    client.patch(a, { metadata: { finalizers: ["example.com/hold"] }, spec: { colour: "blue" } }, merge),
  );
  await note(
    "a status beside an invalid spec",
    client.patch(a, { status: { phase: "Up" } }, { ...merge, subresource: "status" }),
  );
  await note(
    "a new storage version",
    client
      .patch(
        refOf(CRD),
        {
          spec: {
            versions: [
              { ...stricter, storage: false },
              { ...V2, storage: true },
            ],
          },
        },
        merge,
      )
      .then(({ status }: any) => status.storedVersions),
  );

  await client.delete(refOf(CRD));
  await eventually(async () => expect(await client.get(b)).toBeUndefined());
  await note(
    "the deleted CRD",
    crd().then(({ status, finalizers }) => [status.conditions, finalizers]),
  );
  await note("a create then", client.create(widget("v1", "d")));
  await client.patch(a, { metadata: { finalizers: null } }, merge);
  await eventually(async () => expect(await client.get(refOf(CRD))).toBeUndefined());
  return told;
}

test("a stored CRD takes effect in memory, and on etcd with a catalog, as it does on the server", async () => {
  const expected = await story(plane.client as ClusterClient);
  expect(await story(createMemoryClient())).toEqual(expected);
  const etcd = createEtcdClient({ endpoints: plane.etcdEndpoint, catalog: unwrap(createCatalog([])) });
  try {
    expect(await story(etcd)).toEqual(expected);
  } finally {
    await etcd.close();
  }
});

test("kubectl moves from client-side to server-side apply without a conflict, as on the server", async () => {
  const annotation = "kubectl.kubernetes.io/last-applied-configuration";
  const settings = (data: object) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "a", namespace: "default" },
    data,
  });
  async function migrate(client: ClusterClient) {
    const first = settings({ kept: "1", edited: "1" });
    const metadata = { ...first.metadata, annotations: { [annotation]: JSON.stringify(first) } };
    await client.create({ ...first, metadata }, { fieldManager: "kubectl-client-side-apply" });
    await client.patch(refOf(first), { data: { edited: "2" } }, { type: "merge", fieldManager: "editor" });
    const apply = (data: object, fieldManager: string) =>
      client.patch(refOf(first), settings(data), { type: "apply", fieldManager }).then(
        (object) => createMasker()(withManagersByName(object)),
        ({ causes }) => causes.map(({ field }: any) => field),
      );
    return [
      await apply({ kept: "3" }, "other"),
      await apply({ kept: "3", edited: "3" }, "kubectl"),
      await apply({ kept: "3" }, "kubectl"),
    ];
  }
  const expected = await migrate(plane.client as ClusterClient);
  expect(expected.map(Array.isArray)).toEqual([true, true, false]);
  expect(await migrate(createMemoryClient())).toEqual(expected);
});
