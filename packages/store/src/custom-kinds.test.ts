import { describe, expect, test } from "@jest/globals";
import { kindsIn } from "@deploywright/model";
import { type ClusterClient, createCatalog, type KubeObject, refOf, unwrap } from "deploywright";
import { decodeObject, encode } from "./backend/codec.js";
import { objectKey, queryPrefix } from "./backend/keys.js";
import { MemoryBackend } from "./backend/memory-backend.js";
import { createStoreClient } from "./client.js";
import { createMemoryClient } from "./memory-client.js";

const text = { type: "string" };
const version = (name: string, spec: object, more: object = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: {
    openAPIV3Schema: {
      type: "object",
      properties: {
        spec: { type: "object", properties: spec },
        status: { type: "object", properties: { phase: text } },
      },
    },
  },
  ...more,
});
const SPEC = { size: { type: "integer", maximum: 5 }, colour: { ...text, default: "red" } };
const crdOf = (versions: object[] = [version("v1", SPEC)], more: object = {}, plural = "widgets") => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.example.com` },
  spec: { group: "example.com", scope: "Namespaced", names: { plural, kind: "Widget" }, versions, ...more },
});
const widget = (spec: object = {}, metadata: object = {}, at = "v1") => ({
  apiVersion: `example.com/${at}`,
  kind: "Widget",
  metadata: { name: "a", namespace: "prod", ...metadata },
  spec,
});
const widgets = { apiVersion: "example.com/v1", kind: "Widget" };

async function clientWith(crd: object): Promise<ClusterClient> {
  const client = createMemoryClient();
  await client.create(crd);
  return client;
}

describe.each([
  ["a stored CRD", clientWith],
  ["a CRD in the catalog", async (crd: object) => createMemoryClient({ catalog: unwrap(createCatalog([crd])) })],
])("%s", (_, open) => {
  test("prunes, defaults and validates", async () => {
    const client = await open(crdOf());
    await expect(client.create(widget({ size: 6 }))).rejects.toMatchObject({
      reason: "Invalid",
      causes: [{ field: "spec.size", reason: "FieldValueInvalid" }],
    });
    expect((await client.dryRun("create", widget({ sise: 1 }))).warnings).toEqual(['unknown field "spec.sise"']);
    expect((await client.create(widget({ size: 1, sise: 1 }))).spec).toEqual({ size: 1, colour: "red" });
  });

  test("decides the scope", async () => {
    const homeless = widget({}, { namespace: undefined });
    await expect((await open(crdOf())).create(homeless)).rejects.toMatchObject({ field: "metadata.namespace" });
    const client = await open(crdOf(undefined, { scope: "Cluster" }));
    expect((await client.create(widget())).metadata.namespace).toBeUndefined();
    expect(await client.get(refOf(widget()))).toBeDefined();
    expect((await client.list({ ...widgets, namespace: "other" })).items).toHaveLength(1);
  });

  test("without a status subresource, status is data, and a status write says why it fails", async () => {
    const client = await open(crdOf());
    const created = await client.create({ ...widget(), status: { phase: "New" } });
    const updated = await client.update({ ...created, status: { phase: "Up" } });
    expect([created.status, updated.status, updated.metadata.generation]).toEqual([
      { phase: "New" },
      { phase: "Up" },
      2,
    ]);
    await expect(client.updateStatus(updated)).rejects.toMatchObject({
      retryable: false,
      message: expect.stringContaining("no status subresource"),
    });
  });

  test("with one, each write keeps to its own part", async () => {
    const client = await open(crdOf([version("v1", SPEC, { subresources: { status: {} } })]));
    const created = await client.create({ ...widget({ size: 1 }), status: { phase: "New" } });
    expect(created.status).toBeUndefined();
    const updated = await client.updateStatus({ ...created, spec: { size: 9 }, status: { phase: "Up", typo: 1 } });
    expect([updated.spec, updated.status, updated.metadata.generation]).toEqual([created.spec, { phase: "Up" }, 1]);
  });

  test("serves its versions, each through its own schema and the storage version's", async () => {
    const v2 = version("v2", { size: { type: "integer" }, shape: text });
    const client = await open(crdOf([version("v1", SPEC), v2, version("v3", SPEC, { served: false })]));
    expect((await client.create(widget({ size: 1, shape: "round" }, {}, "v2"))).spec).toEqual({ size: 1 });
    expect(await client.get(refOf(widget()))).toMatchObject({ ...widgets, spec: { size: 1, colour: "red" } });
    await expect(client.get(refOf(widget({}, {}, "v3")))).rejects.toMatchObject({ reason: "UnknownKind" });
  });

  test("adds selectable fields", async () => {
    const client = await open(crdOf([version("v1", SPEC, { selectableFields: [{ jsonPath: ".spec.size" }] })]));
    await client.create(widget({ size: 1 }));
    await client.create(widget({}, { name: "b" }));
    const names = async (fieldSelector: string) =>
      (await client.list({ ...widgets, fieldSelector })).items.map(({ metadata }) => metadata.name);
    expect([await names("spec.size=1"), await names("spec.size=")]).toEqual([["a"], ["b"]]);
    await expect(names("spec.colour=red")).rejects.toMatchObject({ reason: "BadRequest" });
  });
});

describe("a stored CRD", () => {
  test("is established at once, and a dry run of it takes no effect", async () => {
    const client = createMemoryClient();
    await client.dryRun("create", crdOf());
    expect((await client.dryRun("create", widget({ any: 1 }))).object.spec).toEqual({ any: 1 });
    const stored = await client.create(crdOf());
    expect(stored.status?.conditions).toContainEqual(expect.objectContaining({ type: "Established", status: "True" }));
    expect(stored.status).toMatchObject({ acceptedNames: { kind: "Widget" }, storedVersions: ["v1"] });
    expect((await client.update(stored)).metadata.resourceVersion).toBe(stored.metadata.resourceVersion);
  });

  test("takes effect anew when it changes, on reads too", async () => {
    const client = await clientWith(crdOf());
    await client.create(widget({ size: 1 }));
    const versions = [version("v1", { colour: text, shape: { ...text, default: "round" } })];
    await client.patch(refOf(crdOf()), { spec: { versions } }, { type: "merge" });
    expect((await client.get(refOf(widget())))?.spec).toEqual({ colour: "red", shape: "round" });
  });

  test("is not established if another has its kind, and then takes nothing with it", async () => {
    const client = await clientWith(crdOf());
    await client.create(widget());
    const rival = await client.create(crdOf([version("v1", {})], {}, "rivals"));
    expect(rival.status?.conditions).toContainEqual(expect.objectContaining({ type: "Established", status: "False" }));
    await client.delete(refOf(rival));
    expect(await client.get(refOf(rival))).toBeUndefined();
    expect((await client.get(refOf(widget())))?.spec).toEqual({ colour: "red" });
  });

  test("takes its objects with it, and waits for their finalizers", async () => {
    const client = await clientWith(crdOf());
    const held = await client.create(widget({}, { finalizers: ["example.com/hold"] }));
    await client.create(widget({}, { name: "b", namespace: "dev" }));
    await client.delete(refOf(crdOf()));
    expect((await client.list(widgets)).items.map(({ metadata }) => metadata.name)).toEqual(["a"]);
    expect((await client.get(refOf(crdOf())))?.metadata.deletionTimestamp).toBeDefined();
    await expect(client.create(widget({}, { name: "c" }))).rejects.toMatchObject({ reason: "Forbidden" });

    await client.patch(refOf(held), { metadata: { finalizers: null } }, { type: "merge" });
    expect([await client.get(refOf(crdOf())), (await client.list(widgets)).items]).toEqual([undefined, []]);
  });
});

describe("on a shared back end", () => {
  const catalog = unwrap(createCatalog([]));

  /** Stores objects unchecked, as the first release would. */
  async function backendWith(...objects: object[]): Promise<MemoryBackend> {
    const backend = new MemoryBackend(100);
    for (const [index, object] of (objects as KubeObject[]).entries()) {
      const value = encode({ ...object, metadata: { ...object.metadata, uid: `uid-${index}` } });
      await backend.commit({ expect: [], writes: [{ key: objectKey(refOf(object)), value }] });
    }
    return backend;
  }

  test("a CRD neither prunes nor deletes without a catalog", async () => {
    const client = createStoreClient(await backendWith());
    await client.create(crdOf());
    await client.create(widget({ size: 9, any: 1 }));
    await client.delete(refOf(crdOf()));
    expect(await client.get(refOf(crdOf()))).toBeUndefined();
    expect((await client.get(refOf(widget())))?.spec).toEqual({ size: 9, any: 1 });
  });

  test("with one, a CRD that another process stores takes effect with the next call", async () => {
    const backend = await backendWith();
    const client = createStoreClient(backend, { catalog });
    await client.create(widget({ size: 9 }));
    await createStoreClient(backend).create(crdOf());
    await expect(client.create(widget({ size: 9 }, { name: "b" }))).rejects.toMatchObject({ reason: "Invalid" });
  });

  const held = { name: "a", finalizers: ["example.com/hold"] };
  const required = {
    ...version("v1", SPEC),
    schema: { openAPIV3Schema: { type: "object", required: ["x"], properties: { x: text } } },
  };
  test.each<[string, object, object]>([
    ["breaks the schema", widget({ size: 9, any: 1 }, held), crdOf([required])],
    ["lacks its namespace", widget({ any: 1 }, { ...held, namespace: undefined }), crdOf()],
    ["has a namespace too many", widget({ any: 1 }, held), crdOf(undefined, { scope: "Cluster" })],
    ["is at a version that is not served", widget({ any: 1 }, held, "v9"), crdOf()],
    ["has a CRD that is invalid", widget({ any: 1 }, held), crdOf([{ name: "v1" }])],
    ["is of a misspelt kind", { ...widget({ any: 1 }, held), apiVersion: "apps/v1", kind: "deployment" }, crdOf()],
    [
      "is of a retired version",
      { ...widget({ any: 1 }, held), apiVersion: "apps/v1beta1", kind: "Deployment" },
      crdOf(),
    ],
    ["is a CRD that is invalid", { ...crdOf([{ name: 1 }], { names: 1 }, "bad"), metadata: held }, crdOf()],
  ])("an old object that %s is read whole, and can be deleted", async (_, object, crd) => {
    const client = createStoreClient(await backendWith(crd, object), { catalog });
    const { name, ...query } = refOf(object);
    expect(await client.get({ ...query, name })).toMatchObject(JSON.parse(JSON.stringify(object)));
    expect((await client.list(query)).items.map(({ metadata }) => metadata.name)).toContain(name);
    await client.delete({ ...query, name });
    const terminating = (await client.get({ ...query, name }))!;
    await client.update({ ...terminating, metadata: { ...terminating.metadata, finalizers: [] } });
    expect(await client.get({ ...query, name })).toBeUndefined();
  });

  // The first release knew no more of most kinds than their scope, and stored whatever it was given.
  describe.each([
    ["empty parts", { spec: {}, status: {} }],
    ["wrongly typed parts", { spec: "text", status: 1, data: [], webhooks: {}, subsets: 1, value: "x" }],
    ["wrongly typed fields", { spec: { template: 1, versions: 1, names: 1, limits: 1, ports: 1, replicas: "x" } }],
  ])("an old object of any built-in kind that holds %s", (_, content) => {
    test.each([{}, { catalog }])("is read whole, and can be deleted (%#)", async (options) => {
      const objects = kindsIn(catalog).map(({ apiVersion, kind, load }, index) => {
        const namespace = load().namespaced ? "prod" : undefined;
        return { apiVersion, kind, metadata: { ...held, name: `a${index}`, namespace }, ...content };
      });
      const client = createStoreClient(await backendWith(...objects), options);
      const stuck: string[] = [];
      for (const object of objects) {
        const ref = refOf(object);
        try {
          expect(await client.get(ref)).toMatchObject(content);
          await client.delete(ref, { propagation: "Background" });
          const terminating = (await client.get(ref))!;
          await client.update({ ...terminating, metadata: { ...terminating.metadata, finalizers: [] } });
          expect(await client.get(ref)).toBeUndefined();
        } catch (error) {
          stuck.push(`${object.kind}: ${(error as Error).message.slice(0, 200)}`);
        }
      }
      expect(stuck).toEqual([]);
    });
  });

  test("a kind that does not exist cannot be created, nor used to write past validation", async () => {
    const client = createStoreClient(await backendWith());
    const stored = await client.create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "a", namespace: "prod" },
    });
    await expect(client.create({ ...widget(), apiVersion: "v1" })).rejects.toMatchObject({ reason: "UnknownKind" });
    await expect(client.update({ ...stored, apiVersion: "v2", data: 1 })).rejects.toMatchObject({
      reason: "UnknownKind",
    });
  });

  test("a write keeps the digits of an integer past 2^53 that it does not change", async () => {
    const backend = await backendWith(widget({ id: "ID" }));
    const key = objectKey(refOf(widget()));
    const value = (await backend.get(key))!.value.replace('"ID"', "1234567890123456789");
    await backend.commit({ expect: [], writes: [{ key, value }] });
    const client = createStoreClient(backend);
    const patched = await client.patch(refOf(widget()), { spec: { size: 1 } }, { type: "merge" });
    await client.updateStatus({ ...patched, status: { phase: "Up" } });
    const [entry] = (await backend.range({ prefix: queryPrefix(widgets), limit: 1 })).entries;
    expect(entry!.value).toContain('"id":1234567890123456789');
    expect(decodeObject(entry!)).toMatchObject({ spec: { size: 1 }, status: { phase: "Up" } });
  });
});

test.each([
  ["apps/v1", "deployment"],
  ["apps/v1beta1", "Deployment"],
  ["v1", "Deployment"],
])("%s %s is an UnknownKind that names the nearest", async (apiVersion, kind) => {
  const client = createMemoryClient();
  const object = { ...widget(), apiVersion, kind };
  const calls = [() => client.create(object), () => client.get(refOf(object)), () => client.list({ apiVersion, kind })];
  for (const call of calls) {
    await expect(call()).rejects.toMatchObject({
      reason: "UnknownKind",
      message: expect.stringContaining("Deployment in apps/v1"),
    });
  }
});
