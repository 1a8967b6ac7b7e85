import { once } from "node:events";
import { describe, expect, test } from "@jest/globals";
import { type KubeObject, reconcile, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createController, createHealthChecks, type ReconcileContext } from "deploywright/runtime";
import { APPS, cluster, hang, make, ownedBy, PARTS, SECRETS, stops } from "../../../../test/support/controllers.js";

describe("what wakes a reconcile", () => {
  test("nothing does until every cache has its list", async () => {
    const { store, faults, start, settle } = cluster();
    await store.create(make(APPS, "a"));
    faults.forbidden = "Part";
    const { controller, runs } = await start({ owns: [PARTS] });
    const health = createHealthChecks({ controllers: [controller] });
    expect([runs, controller.status().idle]).toEqual([[], false]);
    expect(health.readiness().problems).toEqual([expect.stringContaining("apps: Cannot list and watch Part")]);
    faults.forbidden = "";
    await settle(6000);
    expect([runs, controller.status().idle, health.readiness().ok]).toEqual([["a"], true, true]);
  });

  test("a change to the object does, and its deletion does not", async () => {
    const { store, start } = cluster();
    const { runsAfter } = await start();
    expect(await runsAfter(store.create(make(APPS, "a")))).toEqual(["a"]);
    expect(await runsAfter(store.delete(refOf(make(APPS, "a"))))).toEqual([]);
  });

  test.each([
    [false, ["a"]],
    [true, []],
  ])("with skipStatusChanges %s, a status write wakes %j", async (skipStatusChanges, woken) => {
    const { store, start } = cluster();
    const app = await store.create(make(APPS, "a"));
    const part = await store.create(make(PARTS, "p", {}, ownedBy(app)));
    const { runsAfter } = await start({ skipStatusChanges, owns: [{ ...PARTS, skipStatusChanges }] });
    for (const object of [app, part])
      expect(await runsAfter(store.updateStatus({ ...object, status: { up: true } }))).toEqual(woken);
  });

  test("a child wakes its controller, both of them when it changes hands, and no namesake of another kind", async () => {
    const { store, start } = cluster();
    const [a, b] = [await store.create(make(APPS, "a")), await store.create(make(APPS, "b"))];
    const part = await store.create(make(PARTS, "a", {}, ownedBy(a)));
    const { runsAfter } = await start({ owns: [PARTS] });
    expect(await runsAfter(store.create(make(PARTS, "grandchild", {}, ownedBy(part))))).toEqual([]);
    const stranger = await store.create(make({ ...APPS, apiVersion: "other.example.com/v1" }, "a"));
    expect(await runsAfter(store.create(make(PARTS, "of-another-group", {}, ownedBy(stranger))))).toEqual([]);
    expect(await runsAfter(store.update({ ...part, metadata: { ...part.metadata, ...ownedBy(b) } }))).toEqual([
      "a",
      "b",
    ]);
    expect(await runsAfter(store.delete(refOf(part)))).toEqual(["b"]);
  });

  test("a child wakes a cluster-scoped owner", async () => {
    const { store, start } = cluster();
    const owner = await store.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } });
    const { runsAfter } = await start({ for: { apiVersion: "v1", kind: "Namespace" }, owns: [PARTS] });
    expect(await runsAfter(store.create(make(PARTS, "p", {}, ownedBy(owner))))).toEqual(["team"]);
  });

  test("a watched object wakes what map finds by an index, and a map that throws is only reported", async () => {
    const { store, start } = cluster();
    for (const [name, uses] of [
      ["a", "p"],
      ["b", "q"],
    ] as const)
      await store.create(make(APPS, name, { spec: uses }));
    const { controller, runsAfter } = await start({
      indexes: { uses: (app) => app.spec as string },
      watches: [
        { query: PARTS, map: () => Promise.reject(new Error("bad map")) },
        { query: PARTS, map: (part, apps) => apps.byIndex("uses", part.metadata.name).map(refOf) },
      ],
    });
    expect(await runsAfter(store.create(make(PARTS, "q")))).toEqual(["b"]);
    expect(controller.status().lastFailure).toEqual({ error: new Error("bad map") });
  });

  test("a key that map gives without a namespace is looked for beside the watched object", async () => {
    const { store, start } = cluster();
    await store.create(make(APPS, "a"));
    const { runsAfter } = await start({ watches: [{ query: PARTS, map: () => [{ name: "a" }] }] });
    expect(await runsAfter(store.create(make(PARTS, "p")))).toEqual(["a"]);
  });

  test("requeueAfterMs and resyncMs do, on time and with no read", async () => {
    const { store, start, settle, reads } = cluster();
    for (const name of "ab") await store.create(make(APPS, name));
    const { runs } = await start({
      resyncMs: 1000,
      reconcile: ({ metadata }) => (metadata.name === "a" ? { requeueAfterMs: 600 } : undefined),
    });
    await settle(1000);
    expect([runs.join(""), reads]).toEqual(["abaab", ["list App *"]]);
  });
});

describe("a rollout trigger's source", () => {
  const readSource = (app: KubeObject, { client }: ReconcileContext) =>
    app.spec
      ? client.get({ ...SECRETS, namespace: "n", name: app.spec as string }, { triggerSource: true }).then(() => {})
      : undefined;

  test("wakes those that read it when it appears, changes or goes, until they stop reading it", async () => {
    const { store, start, reads } = cluster();
    const app = await store.create(make(APPS, "a", { spec: "s" }));
    await store.create(make(APPS, "b", { spec: "other" }));
    const { runsAfter } = await start({ reconcile: readSource });
    const secret = make(SECRETS, "s");
    expect(await runsAfter(store.create(secret))).toEqual(["a"]);
    expect(await runsAfter(store.update({ ...secret, data: { a: "YQ==" } }))).toEqual(["a"]);
    expect(await runsAfter(store.delete(refOf(secret)))).toEqual(["a"]);
    await runsAfter(store.update({ ...app, spec: "" }));
    expect(await runsAfter(store.create(secret))).toEqual([]);
    expect(reads.filter((read) => read.startsWith("list"))).toEqual(["list App *", "list Secret n"]);
  });

  test("uses a declared watch that covers it", async () => {
    const { store, start, reads } = cluster();
    await store.create(make(SECRETS, "s"));
    await store.create(make(APPS, "a", { spec: "s" }));
    const { runsAfter } = await start({ reconcile: readSource, watches: [{ query: SECRETS }] });
    expect(await runsAfter(store.update(make(SECRETS, "s", { data: { a: "YQ==" } })))).toEqual(["a"]);
    expect(reads).toEqual(["list App *", "list Secret *"]);
  });

  test("uses a declared watch with a selector while that shows it, and its namespace's once it has left", async () => {
    const { store, start, reads } = cluster();
    await store.create(make(SECRETS, "s", {}, { labels: { ours: "yes" } }));
    await store.create(make(APPS, "a", { spec: "s" }));
    const { runsAfter } = await start({ reconcile: readSource, owns: [{ ...SECRETS, labelSelector: "ours" }] });
    expect(reads).toEqual(["list App *", "list Secret *"]);
    for (const a of ["YQ==", "Yg=="])
      expect(await runsAfter(store.update(make(SECRETS, "s", { data: { a } })))).toEqual(["a"]);
    expect(reads.slice(2)).toEqual(["list Secret n"]);
  });

  test("shows our own earlier write, even from another controller's late watch", async () => {
    const { store, start, laggingContext } = cluster();
    const secret = await store.create(make(SECRETS, "s"));
    await start({ name: "other", for: { ...SECRETS, namespace: "n" } });
    const { client } = await laggingContext({});
    const written = await client.update({ ...secret, data: { a: "YQ==" } });
    expect(await client.get(refOf(secret), { triggerSource: true })).toEqual(written);
  });

  test("that may not be watched is reported and read from the server, and wakes its readers once it may", async () => {
    const { store, start, faults, settle } = cluster();
    await store.create(make(APPS, "a", { spec: "s" }));
    faults.forbidden = "Secret";
    const { controller, runs } = await start({ reconcile: readSource });
    await settle(60_000);
    expect(controller.status()).toMatchObject({ running: 0, watchErrors: [{ reason: "Forbidden" }] });
    faults.forbidden = "";
    await settle(15_000);
    expect(runs).toEqual(["a", "a"]);
  });
});

describe("context.client", () => {
  test("sees its own writes at once, however late the watch is, and writes under the controller's name", async () => {
    const { laggingContext, reads } = cluster();
    const { client } = await laggingContext({ owns: [PARTS] });
    const created = await client.create(make(PARTS, "p", { spec: 1 }));
    expect(created.metadata.managedFields).toMatchObject([{ manager: "apps" }]);
    const updated = await client.update({ ...created, spec: 2 });
    expect([await client.get(refOf(created)), (await client.list(PARTS)).items, reads]).toEqual([
      updated,
      [updated],
      [],
    ]);
    await client.delete(refOf(created));
    expect([await client.get(refOf(created)), (await client.list(PARTS)).items]).toEqual([undefined, []]);
  });

  test("goes to the server for other kinds, misses and fresh reads, and never back in time", async () => {
    const { store, laggingContext, reads } = cluster();
    const part = await store.create(make(PARTS, "p", { spec: 1 }));
    const { client } = await laggingContext({ owns: [PARTS] });
    await store.update({ ...part, spec: 2 });
    const specs = [];
    for (const fresh of [false, true, false]) specs.push((await client.get(refOf(part), { fresh }))?.spec);
    await client.get({ ...refOf(part), name: "missing" });
    await client.get({ ...refOf(part), ...SECRETS });
    expect([specs, reads]).toEqual([
      [1, 2, 2],
      ["get Part", "get Part", "get Secret"],
    ]);
  });

  test.each([
    [{}, { namespace: "n", labelSelector: "tier=web" }, {}, "cache"],
    [{}, {}, { limit: 3 }, "cache"],
    [{ labelSelector: "tier=web" }, { labelSelector: "tier=web" }, {}, "cache"],
    [{}, {}, { limit: 2 }, "server"],
    [{}, {}, { fresh: true }, "server"],
    [{}, { fieldSelector: "metadata.name=x" }, {}, "server"],
    [{ namespace: "n" }, {}, {}, "server"],
    [{ labelSelector: "tier=web" }, {}, {}, "server"],
  ])("watching %j, lists %j with %j from the %s", async (watched, asked, options, from) => {
    const { store, laggingContext, reads } = cluster();
    const { client } = await (async () => {
      for (const [namespace, name, tier] of [
        ["n", "z", "web"],
        ["n", "x", "db"],
        ["m", "y", "web"],
      ] as const) {
        await store.create(make(PARTS, name, {}, { namespace, labels: { tier } }));
      }
      return laggingContext({ watches: [{ query: { ...PARTS, ...watched } }] });
    })();
    const query = { ...PARTS, ...asked };
    expect((await client.list(query, options)).items).toEqual((await store.list(query, options as object)).items);
    expect(reads.length === 0 ? "cache" : "server").toBe(from);
  });

  test("lists a cluster-scoped kind as the server does, whatever the namespace", async () => {
    const { store, laggingContext, reads } = cluster();
    const nodes = { apiVersion: "v1", kind: "Node" };
    const node = await store.create({ ...nodes, metadata: { name: "worker" } });
    const { client } = await laggingContext({ for: { ...APPS, namespace: "n" }, owns: [nodes] });
    expect([(await client.list({ ...nodes, namespace: "other" })).items, reads]).toEqual([[node], []]);
    await client.delete({ ...refOf(node), namespace: "n" });
    expect(await client.get(refOf(node))).toBeUndefined();
  });

  test("passes patch and dryRun on where the host has them, and sees its own patch", async () => {
    const { store, laggingContext } = cluster();
    const part = await store.create(make(PARTS, "p", { spec: { size: 1 } }));
    const { client } = await laggingContext({ owns: [PARTS] });
    const patched = await client.patch!(refOf(part), { spec: { size: 2 } }, { type: "merge" });
    expect(patched.metadata.managedFields).toContainEqual(expect.objectContaining({ manager: "apps" }));
    expect((await client.dryRun!("update", { ...patched, spec: { size: 3 } })).object.spec).toEqual({ size: 3 });
    expect(await client.get(refOf(part))).toEqual(patched);

    const bare = cluster();
    const context = await bare.laggingContext({ client: { ...bare.client, patch: undefined, dryRun: undefined } });
    expect(["patch", "dryRun"].filter((port) => port in context.client)).toEqual([]);
  });

  test("lets a wrapper's own get see every read of `reconcile`", async () => {
    const { laggingContext } = cluster();
    const { client } = await laggingContext({ owns: [PARTS] });
    await reconcile(client, make(PARTS, "p"));
    const refusing = { ...client, get: () => Promise.reject(new Error("wrapped")) };
    await expect(reconcile(refusing, make(PARTS, "p"))).rejects.toThrow("wrapped");
  });

  test("sends nothing under a signal that has aborted, even to a host that ignores signals", async () => {
    const { store, client: host, laggingContext } = cluster();
    const { client } = await laggingContext({ client: { ...host, create: (object) => store.create(object) } });
    await expect(client.create(make(PARTS, "p"), { signal: AbortSignal.abort(new Error("stop")) })).rejects.toThrow(
      "stop",
    );
    expect((await store.list(PARTS)).items).toEqual([]);
  });

  test("gives out only copies, so that no edit reaches the cache", async () => {
    const { store, start } = cluster();
    const app = await store.create(make(APPS, "a", { spec: { list: [1] } }));
    const seen: string[] = [];
    const { controller, runsAfter } = await start({
      owns: [PARTS],
      async reconcile(object, { client }) {
        const part =
          (await client.get(refOf(make(PARTS, "p")))) ?? (await client.create(make(PARTS, "p", { spec: app.spec })));
        for (const given of [object, part, await client.get(refOf(app)), ...(await client.list(APPS)).items] as any[]) {
          seen.push(JSON.stringify([given.spec, given.metadata.managedFields.length]));
          given.spec.list.push(2);
          given.metadata.managedFields.pop();
        }
      },
    });
    await runsAfter(undefined);
    controller.enqueue(app.metadata);
    await runsAfter(undefined);
    expect(seen).toEqual(Array(8).fill('[{"list":[1]},1]'));
  });
});

describe("a controller", () => {
  test("keeps its cache whole when a reconcile edits what `reconcile` returned", async () => {
    const { store, start, reads } = cluster();
    const app = await store.create(make(APPS, "a"));
    const actions: string[] = [];
    const { controller, runsAfter } = await start({
      owns: [PARTS],
      async reconcile(owner, { client }) {
        const { action, object } = await reconcile(client, make(PARTS, "p", { spec: { list: [1] } }), { owner });
        actions.push(action);
        (object.spec as any).list.push(2);
      },
    });
    await runsAfter(controller.enqueue(app.metadata));
    expect([actions, reads.filter((read) => read.startsWith("get"))]).toEqual([
      ["create", "none", "none"],
      ["get Part"],
    ]);
  });

  test("retries a failing object while the others go on, and reports it without forging a line", async () => {
    const { store, start, settle } = cluster();
    for (const name of "ab") await store.create(make(APPS, name));
    const [lines, counted] = [[] as string[], [] as string[]];
    const write = (_: object, message: string) => void lines.push(message);
    const { controller, runs } = await start({
      maxRetries: 1,
      logger: { debug() {}, info() {}, warn: write, error: write },
      metrics: { reconcileError: (_, reason) => counted.push(reason), retry: () => counted.push("retry") },
      reconcile: ({ metadata }) => (metadata.name === "a" ? Promise.reject(new Error("x\ny")) : undefined),
    });
    expect(controller.status()).toMatchObject({ idle: true, retrying: 1, lastFailure: { key: { name: "a" } } });
    await settle(60_000);
    expect([runs.join(""), counted]).toEqual(["aba", ["Error", "retry", "Error"]]);
    expect(lines).toEqual([
      "Reconciling App n/a failed, retrying in 5 ms: x\\ny",
      "Reconciling App n/a failed, not retrying until it changes: x\\ny",
    ]);
  });

  test("aborts a reconcile at its timeout, and retries it", async () => {
    const { store, start, settle } = cluster();
    await store.create(make(APPS, "a"));
    const { controller, runs } = await start({
      timeoutMs: 1000,
      reconcile: (_, { signal }) => once(signal, "abort").then(() => {}),
    });
    await settle(1005);
    expect(runs).toEqual(["a", "a"]);
    expect(controller.status()).toMatchObject({ stuck: 0, lastFailure: { error: { reason: "Timeout" } } });
  });

  test("cuts off a reconcile that ignores its timeout, holds its key, frees its worker and fails liveness", async () => {
    const { store, start, settle } = cluster();
    const app = await store.create(make(APPS, "a"));
    await store.create(make(APPS, "b"));
    let stuck!: ReconcileContext;
    const { controller, runs, stop, done } = await start({
      timeoutMs: 1000,
      reconcile: ({ metadata }, context) => (metadata.name === "a" ? ((stuck = context), hang()) : undefined),
    });
    await store.update({ ...app, spec: 1 });
    await settle(60_000);
    expect(runs).toEqual(["a", "b"]);
    await expect(stuck.client.create(make(PARTS, "p"))).rejects.toMatchObject({ reason: "Timeout" });
    expect(createHealthChecks({ controllers: [controller] }).liveness().ok).toBe(false);
    stop.abort();
    await done;
  });

  test("on abort lets a reconcile finish its writes, starts no other, and can run again", async () => {
    const { clock, store, start, settle } = cluster();
    for (const name of "ab") await store.create(make(APPS, name));
    let calls = 0;
    const { controller, runs, stop, done } = await start({
      resyncMs: 1000,
      async reconcile(_, { client, signal }) {
        if (calls++ > 0) return;
        await once(signal, "abort");
        await client.create(make(PARTS, "last-words"));
      },
    });
    await expect(controller.run(stop.signal)).rejects.toThrow("already running");
    stop.abort();
    await done;
    expect([runs, (await store.list(PARTS)).items.length, clock.nextTimerInMs()]).toEqual([["a"], 1, undefined]);
    stops.push(new AbortController());
    void controller.run(stops.at(-1)!.signal);
    await settle();
    expect(runs).toEqual(["a", "a", "b"]);
  });

  test("shares its watches with another on the same client", async () => {
    const { store, start, reads } = cluster();
    await store.create(make(PARTS, "p"));
    await start({ owns: [PARTS] });
    const { runs } = await start({ name: "parts", for: PARTS, watches: [{ query: APPS }] });
    expect([runs, reads]).toEqual([["p"], ["list App *", "list Part *"]]);
  });

  test("shares them with a wrapper of its client, unless that could read something else", async () => {
    const { client, start, reads } = cluster();
    await start({ client: { ...client, server: "a" } as typeof client });
    await start({ client: { ...client, fieldManager: "x", update: (object) => client.update(object) } });
    expect(reads).toHaveLength(1);
    await start({ client: { ...client, list: (query, options) => client.list(query, options) } });
    await start({ client: { ...client, server: "b" } as typeof client });
    expect(reads).toHaveLength(3);
  });

  test.each([
    [{ name: "" }, "name"],
    [{ name: "a\nb" }, "name"],
    [{ for: { kind: "App" } }, "for"],
    [{ watches: [PARTS] }, "watches[0].query"],
    [{ client: { get() {} } }, "client"],
    [{ timeoutMs: 0 }, "timeoutMs"],
    [{ for: { ...APPS, namespaces: [] } }, "for.namespaces"],
    [{ for: { ...APPS, namespaces: ["a", ""] } }, "for.namespaces"],
    [{ owns: [{ ...PARTS, namespace: "a", namespaces: ["b"] }] }, "owns[0].namespaces"],
    [{ owns: [{ ...PARTS, optional: "false" }] }, "owns[0].optional"],
    [{ watches: [{ query: { ...PARTS, optional: "false" } }] }, "watches[0].query.optional"],
    [{ watches: [{ query: PARTS, optional: true }] }, "watches[0].optional"],
    [{ owns: PARTS }, "owns"],
    [{ catalog: {} }, "catalog"],
  ])("refuses %j", (bad: object, field) => {
    const options = { client: createMemoryClient(), name: "apps", for: APPS, reconcile() {}, ...bad };
    expect(() => createController(options)).toThrow(expect.objectContaining({ field }));
  });
});
