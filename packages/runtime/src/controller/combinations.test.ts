import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, type KubeObject, type Query, reconcile, refOf, type WatchOptions } from "deploywright";
import { type ReconcileContext, setStatus, withFinalizer } from "deploywright/runtime";
import { APPS, cluster, hang, make, PARTS } from "../../../../test/support/controllers.js";

type Client = ReconcileContext["client"];
const APP = refOf(make(APPS, "a"));
const PART = refOf(make(PARTS, "p"));
const caches = [
  ["whole", {}],
  ["trimmed", { transform: () => ({}) }],
] as const;

describe.each(caches)("with %s objects in the cache", (_, how) => {
  test.each<[string, (client: Client, app: KubeObject, count: string) => Promise<unknown>]>([
    ["merge patch", (client, _, count) => client.patch!(APP, { metadata: { labels: { count } } }, { type: "merge" })],
    [
      "JSON patch",
      (client, _, value) => client.patch!(APP, [{ op: "add", path: "/spec/a~1b", value }], { type: "json" }),
    ],
    [
      "status patch",
      (client, _, count) => client.patch!(APP, { status: { count } }, { type: "merge", subresource: "status" }),
    ],
    [
      "delete",
      async (client, owner) => {
        await reconcile(client, make(PARTS, "p"), { owner });
        await client.delete(PART);
      },
    ],
  ])("a failed reconcile's own %s does not cut its backoff short", async (_, write) => {
    const { store, start, settle } = cluster();
    await store.create(make(APPS, "a", { spec: {} }));
    let count = 0;
    const { runs } = await start({
      for: { ...APPS, ...how },
      owns: [{ ...PARTS, ...how }],
      async reconcile(app, { client }) {
        if (++count > 50) return;
        await write(client, app, String(count));
        throw new Error("no");
      },
    });
    await settle(1000);
    expect(runs).toHaveLength(8);
  });

  test("skipStatusChanges skips a change of status, and no other", async () => {
    const { store, start } = cluster();
    const app = await store.create(make(APPS, "a", { spec: 1 }));
    const { runsAfter } = await start({ for: { ...APPS, ...how }, skipStatusChanges: true });
    const patch = (body: object) => runsAfter(store.patch(APP, body, { type: "merge" }));
    expect(await runsAfter(setStatus(store, app, { seen: 1 }))).toEqual([]);
    expect(await patch({ spec: 2 })).toEqual(["a"]);
    expect(await patch({ metadata: { annotations: { paused: "yes" } } })).toEqual(["a"]);
  });

  test("a child that came and went while no watch saw it is made again", async () => {
    const { store, client, start, settle } = cluster();
    await store.create(make(APPS, "a"));
    let expire: (() => void) | undefined;
    async function* watch(query: Query, options?: WatchOptions) {
      if (query.kind === "Part" && expire === undefined)
        await new Promise((_, reject) => (expire = () => reject(new DeploywrightError("Expired", "too old"))));
      yield* client.watch(query, options);
    }
    await start({
      client: { ...client, watch },
      owns: [{ ...PARTS, ...how }],
      reconcile: async (owner, { client }) => {
        await reconcile(client, make(PARTS, "p"), { owner });
      },
    });
    await store.delete(PART);
    expire?.();
    await settle(1000);
    expect(await store.get(PART)).toBeDefined();
  });

  test("an object that leaves the selector before its first reconcile of this run is released", async () => {
    const { store, start, settle } = cluster();
    await store.create(make(APPS, "a", {}, { labels: { ours: "yes" } }));
    const query = { ...APPS, ...how, labelSelector: "ours" };
    const guard = (app: KubeObject, { client }: ReconcileContext) =>
      withFinalizer(client, app, "example.com/f", { apply() {}, cleanUp() {} });
    (await start({ for: query, reconcile: guard })).stop.abort();
    await start({ for: { ...query, predicate: () => false }, reconcile: guard });
    await store.patch(APP, { metadata: { labels: { ours: null } } }, { type: "merge" });
    await settle();
    await store.delete(APP);
    await settle();
    expect(await store.get(APP)).toBeUndefined();
  });
});

test("a patch that changes nothing does not hide the change that its answer shows", async () => {
  const { store, faults, start, settle } = cluster();
  await store.create(make(APPS, "a", { spec: { ours: 1 } }));
  let catchUp = () => {};
  faults.lag = new Promise<void>((resolve) => (catchUp = resolve));
  const { runs } = await start({
    maxRetries: 0,
    async reconcile(_, { client }) {
      await store.patch(APP, { spec: { theirs: 1 } }, { type: "merge" });
      await client.patch!(APP, { spec: { ours: 1 } }, { type: "merge" });
      throw new Error("no");
    },
  });
  catchUp();
  await settle();
  expect(runs).toEqual(["a", "a"]);
});

test("a deleted object of a cluster-scoped kind is not reconciled from the slower watch of a list of namespaces", async () => {
  const { store, client, start } = cluster();
  const ref = refOf(await store.create({ ...APPS, metadata: { name: "a" } }));
  const list = () => store.list(APPS);
  async function* watch({ namespace }: Query, options?: WatchOptions) {
    if (namespace === "y") await hang();
    yield* store.watch(APPS, options);
  }
  const { runs, runsAfter } = await start({
    client: { ...client, list, watch },
    for: { ...APPS, namespaces: ["x", "y"] },
  });
  expect(runs).toEqual(["a"]);
  expect(await runsAfter(store.delete(ref))).toEqual([]);
});
