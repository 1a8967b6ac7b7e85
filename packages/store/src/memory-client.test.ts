import { describe, expect, jest, test } from "@jest/globals";
import { type KubeObject, refOf } from "deploywright";
import { createTestClock } from "deploywright/testing";
import { CONFIG_MAPS, configMap, deployment, service, widget } from "../../../test/support/store-objects.js";
import { MemoryBackend } from "./backend/memory-backend.js";
import { createStoreClient } from "./client.js";
import { createMemoryClient } from "./memory-client.js";

describe("where fakes usually differ from a server", () => {
  test("an update changes the spec and the generation, and not the status", async () => {
    const client = createMemoryClient();
    const created = await client.create(deployment("web"));
    const updated = await client.update({
      ...created,
      spec: { ...created.spec, replicas: 3 },
      status: { readyReplicas: 3 },
    });
    expect([updated.spec.replicas, updated.status, updated.metadata.generation]).toEqual([3, {}, 2]);
  });

  test("a status write with a stale version is a 409", async () => {
    const client = createMemoryClient();
    const stale = await client.create(deployment("web"));
    await client.updateStatus({ ...stale, status: { replicas: 1 } });
    await expect(client.updateStatus({ ...stale, status: { replicas: 2 } })).rejects.toMatchObject({ code: 409 });
  });

  test("a timestamp may be a Date or a string", async () => {
    const client = createMemoryClient();
    const created = await client.create(configMap("a"));
    const creationTimestamp = new Date(created.metadata.creationTimestamp!);
    expect(await client.update({ ...created, metadata: { ...created.metadata, creationTimestamp } })).toEqual(created);
  });

  test("a CRD's hyphenated schema keys and a custom object's nulls round-trip", async () => {
    const client = createMemoryClient();
    const spec = { "x-kubernetes-preserve-unknown-fields": true, nothing: null };
    expect((await client.get(refOf(await client.create(widget("a", spec)))))?.spec).toEqual(spec);
  });
});

test("a seed and a clock make every assigned value repeatable", async () => {
  const run = (seed: number) => {
    const client = createMemoryClient({ seed, clock: createTestClock(0) });
    return client.create({ ...service(""), metadata: { namespace: "prod", generateName: "web-" } });
  };
  expect(await run(1)).toEqual(await run(1));
  expect((await run(1)).metadata).toMatchObject({
    creationTimestamp: "1970-01-01T00:00:00Z",
    uid: expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/),
  });
  expect((await run(2)).metadata.uid).not.toBe((await run(1)).metadata.uid);
});

test("a generated name that is taken is drawn again", async () => {
  const backend = new MemoryBackend(100);
  const create = () => createStoreClient(backend, { seed: 1 }).create(configMap("", { generateName: "a-" }));
  expect((await create()).metadata.name).not.toBe((await create()).metadata.name);
});

test("a custom kind may be cluster-wide, and is served at any version", async () => {
  const client = createMemoryClient();
  await client.create({ ...widget("a"), metadata: { name: "a" } });
  const ref = { apiVersion: "example.com/v2", kind: "Widget", name: "a" };
  expect(await client.get(ref)).toMatchObject({ apiVersion: "example.com/v2", metadata: { generation: 1 } });
  expect(await client.get({ ...ref, namespace: "prod" })).toBeUndefined();
});

test("past ten managers, the oldest are merged", async () => {
  const clock = createTestClock();
  const client = createMemoryClient({ clock });
  let object = await client.create(configMap("a"), { fieldManager: "m0" });
  for (let index = 1; index < 12; index++) {
    await clock.advance(1000);
    object = await client.update({ ...object, data: { ...object.data, [index]: "" } }, { fieldManager: `m${index}` });
  }
  const [merged, ...others] = object.metadata.managedFields!;
  expect(merged).toMatchObject({
    manager: "ancient-changes",
    fieldsV1: { "f:data": { "f:key": {}, "f:1": {}, "f:2": {} } },
  });
  expect(others.map(({ manager }) => manager)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11].map((index) => `m${index}`));
});

describe("admission", () => {
  const inject = (object: any) => {
    const { containers } = object.spec.template.spec;
    containers[0].image = "mirror/web:1";
    if (containers.length === 1) containers.push({ name: "side", image: "side:1" });
  };

  test("edits are defaulted and stored, and credited to nobody", async () => {
    const client = createMemoryClient({ admission: [inject] });
    const { spec, metadata } = await client.create(deployment("web"));
    expect(spec.template.spec.containers).toMatchObject([
      { image: "mirror/web:1" },
      { imagePullPolicy: "IfNotPresent" },
    ]);
    expect(JSON.stringify(metadata.managedFields)).toContain("f:image");
    expect(JSON.stringify(metadata.managedFields)).not.toContain("side");
  });

  test("an update that admission turns back into the stored object is a no-op", async () => {
    const clock = createTestClock();
    const client = createMemoryClient({ clock, admission: [inject] });
    const created = await client.create(deployment("web"));
    await clock.advance(5000);
    expect(await client.update(deployment("web"))).toEqual(created);
  });

  test("a hook is told the old object, can return another, and does not see status writes", async () => {
    const hook = jest.fn(async (object: KubeObject, _request: object) => ({ ...object, spec: { size: 2 } }));
    const client = createMemoryClient({ admission: [hook] });
    const created = await client.create(widget("a"));
    await client.updateStatus({ ...(await client.update(created)), status: { ready: true } });
    expect(created.spec).toEqual({ size: 2 });
    expect(hook.mock.calls.map(([, request]) => request)).toEqual([
      { operation: "CREATE" },
      { operation: "UPDATE", oldObject: created },
    ]);
  });

  test.each<[string, (object: any) => void, string]>([
    ["refuses", () => Promise.reject({ code: 403, message: "no" }), "Forbidden"],
    ["breaks the object", (object) => void (object.metadata.labels = { a: "not valid" }), "Invalid"],
    ["moves the object", (object) => void (object.metadata.namespace = "other"), "BadRequest"],
  ])("nothing is stored when a hook %s", async (_, hook, reason) => {
    const client = createMemoryClient({ admission: [hook] });
    await expect(client.create(configMap("a"))).rejects.toMatchObject({ reason });
    expect((await client.list({ ...CONFIG_MAPS, namespace: undefined })).items).toEqual([]);
  });
});

describe("bad input", () => {
  const client = createMemoryClient();
  const cyclic: any = widget("a");
  cyclic.spec.self = cyclic;

  test.each<[string, () => Promise<unknown>, string, string]>([
    ["no object", () => client.create(null as any), "BadRequest", "Kubernetes object"],
    ["no name", () => client.create(configMap("")), "Invalid", "metadata.name or generateName"],
    ["no namespace", () => client.create(configMap("a", { namespace: undefined })), "Invalid", "metadata.namespace"],
    ["a name that is a path", () => client.get({ ...CONFIG_MAPS, name: "../other/a" }), "BadRequest", "metadata.name"],
    [
      "a namespace that is a path",
      () => client.list({ ...CONFIG_MAPS, namespace: "prod/a" }),
      "BadRequest",
      "namespace",
    ],
    ["a cycle", () => client.create(cyclic), "BadRequest", "cyclic"],
    [
      "an oversized object",
      () => client.create(widget("a", { text: "é".repeat(800_000) })),
      "RequestEntityTooLarge",
      "Widget prod/a: is too large",
    ],
    ["a bad selector", () => client.list({ ...CONFIG_MAPS, labelSelector: "a in b" }), "BadRequest", 'expected "("'],
    [
      "an unsupported field",
      () => client.list({ ...CONFIG_MAPS, fieldSelector: "constructor=" }),
      "BadRequest",
      "only by metadata.name",
    ],
    ["a fractional limit", () => client.list(CONFIG_MAPS, { limit: 1.5 }), "BadRequest", "limit"],
    [
      "a foreign resourceVersion",
      () => client.list(CONFIG_MAPS, { resourceVersion: "x" }),
      "BadRequest",
      "resourceVersion",
    ],
    [
      "an unknown propagation",
      () => client.delete(refOf(configMap("a")), { propagation: "Soon" as any }),
      "Invalid",
      "Background",
    ],
    ["status on a kind without one", () => client.updateStatus(configMap("a")), "NotFound", "no status subresource"],
  ])("%s", async (_, call, reason, message) => {
    await expect(call()).rejects.toMatchObject({ reason, message: expect.stringContaining(message) });
  });

  test("a kind cannot reach into another's keys", async () => {
    const apiVersion = "example.com/v1";
    await client.create({ apiVersion, kind: "Widget", metadata: { name: "private", namespace: "prod" } });
    expect((await client.list({ apiVersion, kind: "Widget/prod" })).items).toEqual([]);
  });

  test("an unknown field is dropped with a warning", async () => {
    const logger = { debug() {}, info() {}, error() {}, warn: jest.fn() };
    expect(await createMemoryClient({ logger }).create({ ...configMap("a"), dta: {} })).not.toHaveProperty("dta");
    expect(logger.warn).toHaveBeenCalledWith({ object: "ConfigMap prod/a" }, 'unknown field "dta"');
  });
});

test.each([
  ["hunter2", "is not JSON"],
  ['{"kind":"hunter2"}', "has no format version"],
  ['{"format":1,"value":["hunter2"]}', "is not what such a key holds"],
  ['{"format":2,"value":"hunter2"}', "has format 2"],
])("the stored value %s is Corrupt, and is not quoted", async (value, problem) => {
  const backend = new MemoryBackend(100);
  const client = createStoreClient(backend);
  await backend.commit({ expect: [], writes: [{ key: "objects//ConfigMap/prod/a", value }] });
  const watch = () => client.watch(CONFIG_MAPS, { resourceVersion: "1" })[Symbol.asyncIterator]().next();
  for (const call of [
    () => client.get(refOf(configMap("a"))),
    () => client.list(CONFIG_MAPS),
    () => client.update(configMap("a")),
    watch,
  ]) {
    const error = await call().catch((thrown) => thrown);
    expect(error).toMatchObject({ reason: "Corrupt", retryable: false, message: expect.stringContaining(problem) });
    expect(error.message).toContain("objects//ConfigMap/prod/a");
    expect(error.message).not.toContain("hunter2");
  }
  expect((await client.create(configMap("b"))).metadata.name).toBe("b");
});

test("an aborted or closed client writes nothing", async () => {
  const client = createMemoryClient();
  await expect(client.create(configMap("a"), { signal: AbortSignal.abort("stop") })).rejects.toBe("stop");
  expect((await client.list(CONFIG_MAPS)).items).toEqual([]);
  await client.close();
  await expect(client.create(configMap("a"))).rejects.toThrow("the client is closed");
});
