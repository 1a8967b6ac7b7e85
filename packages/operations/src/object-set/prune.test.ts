import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, planAll, reconcile, reconcileAll, refOf, type TypedPorts, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { configMap, namespaceNamed, observed, secret, service } from "../../../../test/support/deploy-tools.js";
import { describePruning } from "../../../../test/support/pruning.js";

describePruning(() => createMemoryClient());

const namespace = "shop";
const options = { namespace, set: "app", prune: true };
const INVENTORY = { apiVersion: "v1", kind: "ConfigMap", namespace, name: "deploywright-app-19db026af1cd9cae" };
const annotated = (object: any) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { "deploywright/prune": "false" } },
});

async function everything(client: TypedPorts): Promise<any[]> {
  const lists = ["ConfigMap", "Secret", "Service"].map((kind) => client.list({ apiVersion: "v1", kind }));
  return (await Promise.all(lists)).flatMap(({ items }) => items);
}

describe("the stored format", () => {
  test("is this, for good", async () => {
    const client = createMemoryClient();
    await reconcileAll(client, [service("web"), secret("db", "x"), namespaceNamed(namespace)], {
      ...options,
      prune: false,
    });
    expect((await client.get(INVENTORY))?.data).toEqual({
      version: "1",
      kinds:
        '[{"apiVersion":"v1","kind":"Secret","namespace":"shop"},{"apiVersion":"v1","kind":"Service","namespace":"shop"}]',
    });
    expect((await everything(client))[1].metadata.labels).toEqual({
      "set.deploywright/app-19db026af1cd9cae": "308b0eafd6d74633",
    });
    const owner = { apiVersion: "example.com/v1", kind: "App", metadata: { name: "app", namespace, uid: "u" } };
    await reconcileAll(client, [secret("owned", "x")], { owner, prune: true });
    expect(
      (await client.get({ ...INVENTORY, name: "deploywright-bbb5cab80f3b131e" }))?.metadata.ownerReferences,
    ).toEqual([{ apiVersion: "example.com/v1", kind: "App", name: "app", uid: "u" }]);
  });

  test.each([
    [{ version: "2", kinds: "[]" }, "Unsupported"],
    [{ version: "1", kinds: "[{" }, "Corrupt"],
    [{ version: "1", kinds: '[{"kind":"Secret"}]' }, "Corrupt"],
    [{ unrelated: "data" }, "Corrupt"],
  ])("%j is refused before any write", async (data, reason) => {
    const host = createMemoryClient();
    await reconcile(host, configMap(INVENTORY.name, data), { namespace });
    const { client, writes } = observed(host);
    await expect(reconcileAll(client, [secret("db", "x")], options)).rejects.toMatchObject({ reason });
    expect(writes).toEqual([]);
  });
});

test("after a crash at any call, the next pass leaks nothing, whatever it declares", async () => {
  const [first, second] = [
    [configMap("a"), secret("b", "x")],
    [configMap("a"), service("c")],
  ];
  let crashes = 0;
  for (let crashed = true; crashed; crashes++) {
    for (const next of [first, second, []]) {
      const [host, reference] = [createMemoryClient(), createMemoryClient()];
      await reconcileAll(host, first, options);
      let calls = 0;
      const { client } = observed(host, () => {
        if (calls++ >= crashes) throw new Error("crashed");
      });
      await reconcileAll(client, second, options).catch(() => {});
      crashed = calls > crashes;

      const contents = async (of: TypedPorts) => {
        expect((await reconcileAll(of, next, options)).error).toBeUndefined();
        return (await everything(of)).map((object) => [refOf(object), object.data]);
      };
      expect(await contents(host)).toEqual(await contents(reference));
    }
  }
  expect(crashes).toBeGreaterThan(9);
});

test("an inventory that cannot be written stops every write that it would have to remember", async () => {
  const { client, writes } = observed(createMemoryClient(), (verb, subject) => {
    if (verb === "create" && subject.includes("deploywright-")) throw new DeploywrightError("Forbidden", "no");
  });
  const { results } = await reconcileAll(client, [secret("db", "x"), namespaceNamed(namespace)], options);
  expect(results).toMatchObject([{ action: "create" }, { error: { reason: "Forbidden" } }]);
  expect(writes).toEqual(["create Namespace/shop"]);
});

test("a kind that cannot be listed or deleted is reported and remembered, and hides no other", async () => {
  const host = createMemoryClient();
  await reconcileAll(host, [configMap("a"), secret("b", "x"), service("c")], options);
  const { client } = observed(host, (verb, subject) => {
    if (subject === "Secret/*" || `${verb} ${subject}` === "delete Service/c")
      throw new DeploywrightError("Forbidden", "no");
  });
  expect((await reconcileAll(client, [], options)).pruned).toMatchObject([
    { error: { message: expect.stringContaining(INVENTORY.name) } },
    { action: "delete" },
    { error: { reason: "Forbidden" } },
  ]);
  await reconcileAll(host, [], options);
  expect(await everything(host)).toEqual([]);
});

test("what opts out or is shared is kept with a warning, and a Namespace is never pruned", async () => {
  const client = createMemoryClient();
  await reconcileAll(
    client,
    [namespaceNamed(namespace), annotated(secret("a", "x")), service("b"), service("c")],
    options,
  );
  await reconcile(client, service("b"), { namespace, fieldManager: "other" });
  await reconcileAll(client, [service("c")], { ...options, set: "other", fieldManager: "other" });
  expect(await reconcileAll(client, [], options)).toMatchObject({
    pruned: [],
    warnings: [/deploywright\/prune/, /another field manager/, /another set/].map((text) =>
      expect.stringMatching(text),
    ),
  });
  expect(await client.get(refOf(namespaceNamed(namespace)))).toBeDefined();
});

test("an owner's objects from before pruning was on are found, unless the owner opts out", async () => {
  const client = createMemoryClient();
  const owner = await client.create({
    apiVersion: "example.com/v1",
    kind: "App",
    metadata: { name: "app", namespace },
  });
  await reconcileAll(client, [secret("a", "x"), secret("b", "x")], { owner });
  expect((await reconcileAll(client, [secret("a", "x")], { owner: annotated(owner), prune: true })).pruned).toEqual([]);
  expect((await reconcileAll(client, [secret("a", "x")], { owner, prune: true })).pruned).toHaveLength(1);
});

test("an object that moves to another set, or to another version of its kind, is not pruned", async () => {
  const client = createMemoryClient();
  const widget = (version: string) => ({
    apiVersion: `example.com/${version}`,
    kind: "Widget",
    metadata: { name: "w" },
  });
  await reconcileAll(client, [secret("a", "x"), widget("v1")], options);
  await reconcileAll(client, [secret("a", "x")], { ...options, set: "other" });
  expect(await reconcileAll(client, [widget("v2")], options)).toMatchObject({ pruned: [] });
});

test("planAll prunes among the live objects that it is given", async () => {
  const client = createMemoryClient();
  await reconcileAll(client, [configMap("a"), secret("b", "x")], options);
  const live = await everything(client);
  const { uid, resourceVersion } = live.at(-1).metadata;
  expect(unwrap(planAll([configMap("a")], live, options))).toMatchObject({
    results: [{ action: "none" }],
    pruned: [{ action: "delete", target: { kind: "Secret", name: "b", uid, resourceVersion } }],
  });
  expect(unwrap(planAll([configMap("a", { key: 1 })], live, options)).pruned).toEqual([]);
});
