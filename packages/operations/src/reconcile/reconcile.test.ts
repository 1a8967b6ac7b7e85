import { deploymentOf, objectOf } from "../../../../test/support/objects.js";
import { reconcile } from "./reconcile.js";

/** The least that a host can be: no resourceVersion, uid, defaults or managedFields. */
function mapHost(overrides = {}) {
  const objects = new Map();
  const calls: string[] = [];
  const put = (verb) => async (object) => {
    calls.push(verb);
    objects.set(`${object.kind}/${object.metadata.name}`, structuredClone(object));
    return object;
  };
  const get = async ({ kind, name }) => (calls.push("get"), objects.get(`${kind}/${name}`));
  return { calls, objects, get, create: put("create"), update: put("update"), ...overrides } as any;
}

const web = deploymentOf("web");
const web2 = deploymentOf("web", { container: { image: "web:2" } });
const failing = (error) => () => Promise.reject(error);

test("one read and at most one write per pass, on a Map", async () => {
  const host = mapHost();
  const actions: string[] = [];
  for (const desired of [web, web, web2, web2]) actions.push((await reconcile(host, desired)).action);
  expect([actions, host.calls]).toEqual([
    ["create", "none", "update", "none"],
    ["get", "create", "get", "get", "update", "get"],
  ]);
});

test("a dry run, and bad input, write nothing", async () => {
  const host = mapHost();
  expect(await reconcile(host, web, { dryRun: true })).toEqual(
    expect.not.objectContaining({ object: expect.anything() }),
  );
  await expect(reconcile(host, deploymentOf("web", { spec: { replicas: "1" } }))).rejects.toMatchObject({
    field: "spec.replicas",
  });
  await expect(reconcile(host, null as any)).rejects.toMatchObject({ reason: "Invalid" });
  expect(host.calls).toEqual(["get", "get"]);
});

test.each([
  [{ code: 404 }],
  [{ statusCode: 404 }],
  [{ body: JSON.stringify({ kind: "Status", code: 404, reason: "NotFound" }) }],
  [{ response: { body: { kind: "Status", code: 404 } } }],
])("a get that rejects with %j means absent", async (error) => {
  expect((await reconcile(mapHost({ get: failing(error) }), web)).action).toBe("create");
});

test("an error that is not HTTP passes through unchanged, and a Status keeps the server's path", async () => {
  const reset = Object.assign(new Error("reset"), { code: "ECONNRESET" });
  await expect(reconcile(mapHost({ create: failing(reset) }), web)).rejects.toBe(reset);
  const body = {
    kind: "Status",
    code: 422,
    reason: "Invalid",
    message: "no",
    details: { causes: [{ field: "spec.x[0]" }] },
  };
  await expect(reconcile(mapHost({ create: failing({ body }) }), web)).rejects.toMatchObject({
    reason: "Invalid",
    field: "spec.x[0]",
    retryable: false,
  });
});

test("a bare 409 is retried a bounded number of times, as AlreadyExists or Conflict", async () => {
  const host = mapHost();
  await expect(reconcile({ ...host, create: failing({ code: 409 }) }, web)).rejects.toMatchObject({
    reason: "AlreadyExists",
    retryable: true,
  });
  expect(host.calls).toHaveLength(8);
  await reconcile(host, web);
  await expect(reconcile({ ...host, update: failing({ code: 409 }) }, web2)).rejects.toMatchObject({
    reason: "Conflict",
  });
});

test("an object deleted between our read and our update is created", async () => {
  const host = mapHost();
  await reconcile(host, web);
  const update = () => (host.objects.clear(), Promise.reject({ code: 404 }));
  expect((await reconcile({ ...host, update }, web2)).action).toBe("create");
});

test("a delete sends its preconditions, a 404 is success, and a host that cannot delete is told so", async () => {
  const host = mapHost({ delete: jest.fn(failing({ code: 404 })) });
  await reconcile(host, web);
  Object.assign(host.objects.get("Deployment/web").metadata, { uid: "u", resourceVersion: "3" });
  expect(await reconcile(host, web, { enabled: false })).toEqual({
    action: "delete",
    changes: [],
    rollout: false,
    overridden: [],
    warnings: [],
  });
  expect(host.delete.mock.calls).toEqual([
    [
      { apiVersion: "apps/v1", kind: "Deployment", namespace: "default", name: "web" },
      { uid: "u", resourceVersion: "3", propagation: "Background" },
    ],
  ]);
  await expect(reconcile({ ...host, delete: undefined }, web, { enabled: false })).rejects.toMatchObject({
    reason: "Unsupported",
  });
});

test("reads trigger sources, and logs paths but no values", async () => {
  const host = mapHost();
  const logger: any = { info: jest.fn() };
  const pass = async (password) => {
    await reconcile(host, objectOf("v1", "Secret", "db", { stringData: { password } }), { logger });
    return (await reconcile(host, web, { logger, rolloutTriggers: [{ name: "db", secretName: "db" }] })).rollout;
  };
  expect([await pass("hunter2"), await pass("hunter2"), await pass("swordfish")]).toEqual([false, false, true]);
  expect(logger.info).toHaveBeenCalledTimes(4);
  expect(JSON.stringify(logger.info.mock.calls)).toMatch(/^(?!.*(hunter2|aHVudGVy)).*data\.password/);
});

test("writes under the client's field manager unless told another, and stops when aborted", async () => {
  const host = mapHost({ fieldManager: "operator" });
  expect(Object.keys((await reconcile(host, web)).object.metadata.annotations!)).toEqual([
    "applied.deploywright/operator",
  ]);
  await expect(reconcile(host, web2, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
  expect(host.calls).toEqual(["get", "create"]);
});

test.each([
  ["create", undefined, web, {}],
  ["update", web, web2, {}],
  ["delete", web, web, { enabled: false }],
])(
  "no %s starts after an abort during the read, although the host ignores the signal",
  async (_, first, desired, options) => {
    const host = mapHost({ delete: jest.fn() });
    if (first) await reconcile(host, first);
    host.calls.length = 0;
    const abort = new AbortController();
    const get = (ref) => host.get(ref).finally(() => abort.abort());
    await expect(reconcile({ ...host, get }, desired, { ...options, signal: abort.signal })).rejects.toMatchObject({
      name: "AbortError",
    });
    expect([host.calls, host.delete.mock.calls]).toEqual([["get"], []]);
  },
);
