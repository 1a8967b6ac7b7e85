import { describe, expect, test } from "@jest/globals";
import { type Client, type FullClient, type KubeObject, type Ref, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { clientContract } from "./contract.js";

describe("the memory client", () => {
  const client = createMemoryClient();
  test.each(clientContract())("$name", ({ run }) => expect(run(client)).resolves.toBeUndefined());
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

test.each<[string, (real: FullClient) => object, string]>([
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
])("a host that %s fails", async (_, breakIt, caseName) => {
  const real = createMemoryClient();
  const { run } = clientContract({ timeoutMs: 300 }).find(({ name }) => name.includes(caseName))!;
  await expect(run({ ...real, ...breakIt(real) })).rejects.toMatchObject({ code: "ERR_ASSERTION" });
  await real.close();
});

test("the cases leave nothing behind", async () => {
  const client = createMemoryClient();
  for (const { run } of clientContract()) await run(client);
  for (const kind of ["ConfigMap", "Secret", "Service"])
    expect((await client.list({ apiVersion: "v1", kind })).items).toEqual([]);
});

test("a misspelt port is refused, as it would silently leave cases out", () => {
  expect(() => clientContract({ ports: ["Lister" as any] })).toThrow('not "Lister"');
});
