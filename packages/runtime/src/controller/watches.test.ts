import { describe, expect, test } from "@jest/globals";
import { type KubeObject, reconcile, refOf } from "deploywright";
import { createHealthChecks, setStatus, withFinalizer } from "deploywright/runtime";
import { APPS, cluster, make, ownedBy, PARTS } from "../../../../test/support/controllers.js";

test("a list of namespaces is watched one by one, for the children too", async () => {
  const { store, start, reads } = cluster();
  const apps = [];
  for (const namespace of ["x", "y", "z"]) apps.push(await store.create(make(APPS, namespace, {}, { namespace })));
  const { runs, runsAfter } = await start({ for: { ...APPS, namespaces: ["x", "y", "x"] }, owns: [PARTS] });
  expect([runs, reads]).toEqual([
    ["x", "y"],
    ["list App x", "list App y", "list Part x", "list Part y"],
  ]);
  const parts = apps.map((app) =>
    store.create(make(PARTS, "p", {}, { namespace: app.metadata.namespace, ...ownedBy(app) })),
  );
  expect((await runsAfter(Promise.all(parts))).sort()).toEqual(["x", "y"]);
});

test("a predicate decides what wakes, from the first list on, but not whether an object is finalized", async () => {
  const { store, start } = cluster();
  const app = await store.create(make(APPS, "a", { spec: "on" }));
  const off = await store.create(make(APPS, "b", { spec: "off" }, { finalizers: ["example.com/f"] }));
  const { runs, runsAfter } = await start({
    for: { ...APPS, predicate: ({ object }) => object.spec === "on" },
    owns: [{ ...PARTS, predicate: ({ type }) => type === "DELETED" }],
  });
  expect(runs).toEqual(["a"]);
  expect(await runsAfter(store.create(make(PARTS, "p", {}, ownedBy(app))))).toEqual([]);
  expect(await runsAfter(store.delete(refOf(make(PARTS, "p"))))).toEqual(["a"]);
  expect(await runsAfter(store.update({ ...off, spec: "still off" }))).toEqual([]);
  expect(await runsAfter(store.delete(refOf(off)))).toEqual(["b"]);
});

test("a transform trims what maps see, and nothing that could be written back", async () => {
  const { store, start } = cluster();
  const app = await store.create(make(APPS, "a", { spec: { big: 1 } }));
  const part = await store.create(make(PARTS, "p", { spec: { big: 2 } }, ownedBy(app)));
  const transform = () => ({});
  const mapped: KubeObject[] = [];
  const specs: unknown[] = [];
  const { runsAfter } = await start({
    for: { ...APPS, transform },
    owns: [{ ...PARTS, transform }],
    watches: [{ query: { ...PARTS, transform }, map: (object) => (mapped.push(object), []) }],
    async reconcile(object, { client }) {
      specs.push(object.spec, (await client.get(refOf(part)))?.spec, (await client.list(PARTS)).items[0]?.spec);
    },
  });
  expect(specs).toEqual([{ big: 1 }, { big: 2 }, { big: 2 }]);
  expect(await runsAfter(store.update({ ...part, spec: { big: 3 } }))).toEqual(["a"]);
  expect(mapped.map(({ metadata, spec }) => [metadata.name, spec])).toEqual([
    ["p", undefined],
    ["p", undefined],
  ]);
});

test("an optional kind may be missing, come, and go again, and the controller stays ready", async () => {
  const { store, faults, start, settle } = cluster();
  const app = await store.create(make(APPS, "a"));
  faults.missing = "Part";
  const passes: string[] = [];
  const failures: unknown[] = [];
  const { controller } = await start({
    owns: [{ ...PARTS, optional: true }],
    onError: (failure) => failures.push(failure),
    async reconcile(_, { client, missingKinds }) {
      passes.push(
        `${missingKinds?.map(({ kind }) => kind).join() ?? "none"} missing, ${(await client.list(PARTS)).items.length} listed`,
      );
    },
  });
  const health = createHealthChecks({ controllers: [controller] });
  await settle(60_000);
  expect([health.readiness().ok, controller.status().idle]).toEqual([true, true]);
  faults.missing = "";
  await settle(5000);
  const part = await store.create(make(PARTS, "p", {}, ownedBy(app)));
  await settle();
  faults.missing = "Part";
  await store.delete(refOf(part));
  await settle(60_000);
  expect(passes).toEqual([
    "Part missing, 0 listed",
    "none missing, 0 listed",
    "none missing, 1 listed",
    "Part missing, 0 listed",
  ]);
  expect([health.readiness().ok, failures]).toEqual([true, []]);
});

test("it reconciles while the kind of an optional watch is missing", async () => {
  const { store, faults, start } = cluster();
  await store.create(make(APPS, "a"));
  faults.missing = "Part";
  const { runs } = await start({ watches: [{ query: { ...PARTS, optional: true } }] });
  expect(runs).toEqual(["a"]);
});

test("a change goes ahead of the first list, and of a resync", async () => {
  const { store, start, settle } = cluster();
  for (const name of "abcd") await store.create(make(APPS, name));
  let finish = () => {};
  const { runs } = await start({
    resyncMs: 1000,
    reconcile: ({ metadata }) =>
      metadata.name === "a" ? new Promise<void>((resolve) => (finish = resolve)) : undefined,
  });
  for (const name of "dc") {
    await store.update({ ...(await store.get(refOf(make(APPS, name))))!, spec: 1 });
    await settle();
    finish();
    await settle(1000);
  }
  expect(runs.join("")).toBe("adbc" + "acbd" + "a");
});

describe("an object that leaves the selector with our finalizer", () => {
  const ref = refOf(make(APPS, "a"));

  async function setUp() {
    const made = cluster();
    const steps: string[] = [];
    const relabel = async (labels: Record<string, string>) => {
      const live = (await made.store.get(ref))!;
      return made.store.update({ ...live, metadata: { ...live.metadata, labels } });
    };
    const run = (shard: string, first?: () => Promise<unknown>) =>
      made.start({
        for: { ...APPS, labelSelector: `shard=${shard}` },
        async reconcile(app, { client }) {
          await first?.();
          await withFinalizer(client, app, "example.com/f", {
            apply() {},
            cleanUp: () => void steps.push(`${shard} cleans up`),
          });
        },
      });
    await made.store.create(make(APPS, "a", {}, { labels: { shard: "one" } }));
    const remove = async () => {
      await made.store.delete(ref);
      await made.settle();
      return [steps, await made.store.get(ref)];
    };
    return { ...made, steps, relabel, run, remove };
  }

  test("is left alone until it is deleted, and the wider watch lasts only that long", async () => {
    const { run, relabel, remove, watches } = await setUp();
    const { runsAfter } = await run("one");
    expect(watches.size).toBe(1);
    expect([await runsAfter(relabel({})), watches.size]).toEqual([[], 2]);
    expect(await remove()).toEqual([["one cleans up"], undefined]);
    expect(watches.size).toBe(1);
  });

  test("is found after a restart, and not by a namesake with another selector", async () => {
    const { run, relabel, remove, steps } = await setUp();
    (await run("one")).stop.abort();
    await relabel({});
    await run("two");
    expect(await remove()).toMatchObject([[], { metadata: { finalizers: ["example.com/f"] } }]);
    await run("one");
    expect([steps, await run("one").then(({ runs }) => runs)]).toEqual([["one cleans up"], []]);
  });

  test("is found when the finalizer landed only after it left", async () => {
    const { run, relabel, remove, store, faults, settle } = await setUp();
    await store.create(make(APPS, "0", {}, { labels: { shard: "one" } }));
    let goOn = () => {};
    let calls = 0;
    await run("one", async () => (++calls === 2 ? new Promise<void>((resolve) => (goOn = resolve)) : undefined));
    let catchUp = () => {};
    faults.lag = new Promise<void>((resolve) => (catchUp = resolve));
    await relabel({});
    for (const next of [goOn, catchUp]) {
      next();
      await settle();
    }
    expect(await remove()).toEqual([["one cleans up"], undefined]);
  });

  test("is not reconciled for the finalizer of another", async () => {
    const { store, start } = cluster();
    const app = await store.create(make(APPS, "a", {}, { labels: { ours: "yes" }, finalizers: ["other.io/f"] }));
    const { runsAfter } = await start({ for: { ...APPS, labelSelector: "ours" } });
    await runsAfter(store.update({ ...app, metadata: { ...app.metadata, labels: {} } }));
    expect(await runsAfter(store.delete(ref))).toEqual([]);
  });
});

test("an object too deep to compare or write fails by name, and the others go on", async () => {
  const { store, client, start } = cluster();
  for (const name of "ab") await store.create(make(APPS, name));
  const spec = JSON.parse(`${'{"a":'.repeat(9000)}1${"}".repeat(9000)}`);
  const list: typeof client.list = async (query) => {
    const page = await store.list(query);
    return { ...page, items: page.items.map((item) => (item.metadata.name === "a" ? { ...item, spec } : item)) };
  };
  const failed: unknown[] = [];
  await start({
    client: { ...client, list },
    maxRetries: 0,
    onError: ({ key }) => failed.push(key?.name),
    async reconcile(app, { client }) {
      await reconcile(client, make(PARTS, app.metadata.name, { spec: (await client.list(APPS)).items.length }));
      await setStatus(client, app, { seen: true });
    },
  });
  expect([failed, (await store.list(APPS)).items.map(({ status }) => status)]).toEqual([
    ["a"],
    [undefined, { seen: true }],
  ]);
});
