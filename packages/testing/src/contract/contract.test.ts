import { describe, expect, test } from "@jest/globals";
import { type Client, type ClusterClient, type KubeObject, type Ref, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createTestCluster } from "../cluster/test-cluster.js";
import { clientContract } from "./contract.js";

const ports = ["delete", "updateStatus", "list", "watch", "patch", "dryRun"] as const;

describe.each([
  ["the memory client", createMemoryClient()],
  ["a test cluster's client", createTestCluster().client],
])("%s", (_, client) => {
  test.each(clientContract({ ports }))("$name", ({ run }) => expect(run(client)).resolves.toBeUndefined());
});

test("a host without patch and dryRun passes the default cases", async () => {
  const { patch: _patch, dryRun: _dryRun, ...host } = createMemoryClient();
  for (const { run } of clientContract()) await expect(run(host)).resolves.toBeUndefined();
});

describe("a host that is only a Map", () => {
  const objects = new Map<string, string>();
  const keyOf = ({ kind, namespace, name }: Ref) => `${kind}/${namespace}/${name}`;
  const write = (mustExist: boolean) => async (object: KubeObject) => {
    if (objects.has(keyOf(refOf(object))) !== mustExist) throw { code: mustExist ? 404 : 409 };
    objects.set(keyOf(refOf(object)), JSON.stringify(object));
    return structuredClone(object);
  };
  const host: Client = {
    get: async (ref) => JSON.parse(objects.get(keyOf(ref)) ?? "null"),
    create: write(false),
    update: write(true),
  };

  const cases = clientContract({ ports: [], without: ["versions", "serverRules", "managedFields"] });
  test.each(cases)("$name", ({ run }) => expect(run(host)).resolves.toBeUndefined());
});

const unconditional = (object: any) => ({ ...object, metadata: { ...object.metadata, resourceVersion: undefined } });

test.each<[string, (real: ClusterClient) => object, string]>([
  [
    "ignores resourceVersion",
    (real) => ({ update: (object: any) => real.update(unconditional(object)) }),
    "is a Conflict",
  ],
  [
    "accepts a stale status",
    (real) => ({ updateStatus: (object: any) => real.updateStatus(unconditional(object)) }),
    "a status write with a stale",
  ],
  ["drops delete options", (real) => ({ delete: (ref: Ref) => real.delete(ref) }), "preconditions"],
  ["drops the field manager", (real) => ({ update: (object: any) => real.update(object) }), "managedFields"],
  ["ignores paging", (real) => ({ list: (query: any) => real.list(query) }), "one snapshot"],
  [
    "watches from now",
    (real) => ({ watch: (query: any, { signal }: any) => real.watch(query, { signal }) }),
    "from a list's resourceVersion",
  ],
  [
    "ignores a watch's signal",
    (real) => ({ watch: (query: any, { resourceVersion }: any) => real.watch(query, { resourceVersion }) }),
    "an abort",
  ],
  [
    "writes in a dry run",
    (real) => ({ dryRun: async (verb: "create", object: any) => ({ object: await real[verb](object), warnings: [] }) }),
    "stores nothing",
  ],
  [
    "always forces an apply",
    (real) => ({ patch: (ref: Ref, body: any, options: any) => real.patch(ref, body, { ...options, force: true }) }),
    "only by force",
  ],
  [
    "sends every patch as a merge patch",
    (real) => ({ patch: (ref: Ref, body: any) => real.patch(ref, body, { type: "merge" }) }),
    "merges lists by key",
  ],
])("a host that %s fails", async (_, breakIt, caseName) => {
  const real = createMemoryClient();
  const { run } = clientContract({ ports, timeoutMs: 300 }).find(({ name }) => name.includes(caseName))!;
  await expect(run({ ...real, ...breakIt(real) })).rejects.toMatchObject({ code: "ERR_ASSERTION" });
  await real.close();
});

test.each([
  ["once takes a freed address back passes", 1, undefined],
  ["never frees an address fails", Infinity, "Invalid"],
])("a host that %s", async (_, times, reason) => {
  const real = createMemoryClient();
  let taken = 0;
  async function deleteAndTakeBack(ref: Ref) {
    const { spec } = await real.get<any>(ref);
    await real.delete(ref);
    if (taken++ >= times) return;
    const metadata = { name: `holder-${taken}`, namespace: ref.namespace };
    const holder = { clusterIP: spec.clusterIP, ports: [{ port: 80 }] };
    await real.create({ apiVersion: "v1", kind: "Service", metadata, spec: holder });
  }
  const { run } = clientContract({ ports }).find(({ name }) => name.includes("frees its address"))!;
  expect(await run({ ...real, delete: deleteAndTakeBack }).catch((error) => error.reason)).toBe(reason);
});

test("the cases leave nothing behind", async () => {
  const client = createMemoryClient();
  for (const { run } of clientContract({ ports })) await run(client);
  for (const kind of ["ConfigMap", "Secret", "Service"])
    expect((await client.list({ apiVersion: "v1", kind })).items).toEqual([]);
});

test("a misspelt port is refused, as it would silently leave cases out", () => {
  expect(() => clientContract({ ports: ["Lister" as any] })).toThrow('not "Lister"');
});
