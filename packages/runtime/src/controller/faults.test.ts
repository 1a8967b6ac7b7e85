import { describe, expect, test } from "@jest/globals";
import {
  createCatalog,
  DeploywrightError,
  type Deployment,
  type KubeObject,
  reconcile,
  reconcileAll,
  refOf,
  unwrap,
  type WatchOptions,
} from "deploywright";
import { createHealthChecks, type Metrics, type ReconcileContext, setStatus } from "deploywright/runtime";
import { buildDeployment } from "deploywright/testing";
import { APPS, cluster, hang, make, ownedBy, PARTS, stops } from "../../../../test/support/controllers.js";

type Client = ReconcileContext["client"];

describe("a failed reconcile's own write", () => {
  test.each<[string, (client: Client, app: KubeObject, count: number) => Promise<unknown>]>([
    ["to its status", (client, app, count) => setStatus(client, app, { count })],
    [
      "by a patch",
      (client, app, count) =>
        client.patch!(refOf(app), { status: { count } }, { type: "merge", subresource: "status" }),
    ],
    ["to a child", (client, owner, count) => reconcile(client, make(PARTS, "p", { spec: { count } }), { owner })],
  ])("%s does not cut its backoff short, while another's change does", async (_, write) => {
    const { store, start, settle } = cluster();
    const { metadata } = await store.create(make(APPS, "a"));
    let count = 0;
    const { runs, runsAfter } = await start({
      owns: [PARTS],
      async reconcile(app, { client }) {
        if (++count > 50) return;
        await write(client, app, count);
        throw new Error("no");
      },
    });
    await settle(1000);
    expect(runs).toHaveLength(8);
    expect(await runsAfter(store.patch({ ...APPS, ...metadata }, { spec: { n: 1 } }, { type: "merge" }))).toEqual([
      "a",
    ]);
  });

  test("does not hide a change that came during the reconcile, and a successful one's write wakes it", async () => {
    const { store, start } = cluster();
    await store.create(make(APPS, "a"));
    const { runs } = await start({
      backoff: { baseDelayMs: 60_000 },
      async reconcile(app, { client }) {
        await setStatus(client, app, { seen: app.spec ?? "nothing" });
        if (app.spec !== undefined) return;
        await store.patch(refOf(app), { spec: "edited" }, { type: "merge" });
        await client.get(refOf(make(PARTS, "slow")));
        throw new Error("no");
      },
    });
    expect(runs).toHaveLength(3);
  });
});

describe("a refusal", () => {
  test.each([400, 405, 413, 422])("with HTTP %d is retried until the server gives way", async (code) => {
    const { store, client, start, settle } = cluster();
    await store.create(make(APPS, "a"));
    let refuses = true;
    const { controller, runs } = await start({
      client: {
        ...client,
        create: (object, options) => (refuses ? Promise.reject({ code }) : store.create(object, options)),
      },
      async reconcile(owner, { client }) {
        const { error } = await reconcileAll(client, [make(PARTS, "p")], { owner });
        if (error) throw error;
      },
    });
    await settle(7000);
    expect([runs.length, controller.status()]).toMatchObject([4, { delayed: 1, retrying: 0 }]);
    refuses = false;
    await settle(8000);
    expect((await store.list(PARTS)).items).toHaveLength(1);
  });

  test("to take another owner's object ends when that is gone", async () => {
    const { store, start, settle } = cluster();
    const other = await store.create(make(PARTS, "other"));
    await store.create(make(PARTS, "p", {}, ownedBy(other)));
    const app = await store.create(make(APPS, "a"));
    await start({
      reconcile: async (owner, { client }) => {
        await reconcile(client, make(PARTS, "p"), { owner });
      },
    });
    await store.delete(refOf(other));
    await settle(1000);
    expect((await store.list(PARTS)).items).toMatchObject([{ metadata: ownedBy(app) }]);
  });

  test("of your own, or of the planner's, is final", async () => {
    const { store, start, settle } = cluster();
    for (const name of "ab") await store.create(make(APPS, name));
    const { runs } = await start({
      async reconcile({ metadata }, { client }) {
        if (metadata.name === "a") throw new DeploywrightError("Invalid", "no");
        await reconcile(client, buildDeployment("web", { replicas: -1 }));
      },
    });
    await settle(3_600_000);
    expect(runs).toEqual(["a", "b"]);
  });

  test("of a watch does not end a later run of a controller that has worked", async () => {
    const { faults, start, settle } = cluster();
    const { controller, stop, done } = await start();
    stop.abort();
    await done;
    faults.forbidden = "App";
    stops.push(new AbortController());
    void controller.run(stops.at(-1)!.signal);
    await settle(60_000);
    faults.forbidden = "";
    await settle(20_000);
    expect(controller.status()).toMatchObject({ idle: true, watchErrors: [] });
  });
});

test("a map that rejects is called again, so its change is not lost", async () => {
  const { store, start, settle } = cluster();
  await store.create(make(APPS, "a"));
  let isDown = true;
  const map = async () => (isDown ? Promise.reject(new Error("down")) : [{ name: "a" }]);
  const { runs, runsAfter } = await start({ watches: [{ query: PARTS, map }] });
  await runsAfter(store.create(make(PARTS, "p")));
  await settle(2000);
  isDown = false;
  await settle(60_000);
  expect(runs).toEqual(["a"]);
});

describe("readiness", () => {
  async function watching(watch: (options: WatchOptions) => Promise<void>, list?: () => Promise<never> | undefined) {
    const { client, start, settle } = cluster();
    const { controller } = await start({
      client: {
        ...client,
        list: (query) => list?.() ?? client.list(query),
        async *watch(_, options = {}) {
          await watch(options);
          yield* [];
        },
      },
    });
    const { readiness } = createHealthChecks({ controllers: [controller] });
    return async (ms: number) => (await settle(ms), readiness().ok);
  }

  test("is red from an interruption until the client has proof, however long a watch stays open", async () => {
    let say: WatchOptions["onHealth"];
    const isReadyAfter = await watching(({ onHealth }) => ((say = onHealth), say?.({ state: "connecting" }), hang()));
    const colours = [await isReadyAfter(1000)];
    const interrupted = { state: "interrupted", error: new DeploywrightError("Timeout", "silent") } as const;
    for (const health of [
      interrupted,
      { state: "following" },
      interrupted,
      interrupted,
      { state: "following" },
      { state: "following" },
    ] as const) {
      say?.(health);
      colours.push(await isReadyAfter(30_000));
    }
    // After two in a row it lists again, and waits for the word of the new watch.
    expect(colours).toEqual([true, false, true, false, false, false, true]);
  });

  test("is red while each watch ends at once", async () => {
    expect(await (await watching(async () => {}))(1000)).toBe(false);
  });

  test("is red while a list after an expired watch hangs", async () => {
    let expired = false;
    const isReadyAfter = await watching(
      () => ((expired = true), Promise.reject({ code: 410 })),
      () => (expired ? hang() : undefined),
    );
    expect([await isReadyAfter(1000), await isReadyAfter(59_000)]).toEqual([true, false]);
  });
});

test("a write whose version is behind the cache shows a restore, and the kind is listed again", async () => {
  const { store, client, laggingContext, reads, settle } = cluster();
  for (const name of "pq") await store.create(make(PARTS, name));
  const create = async (object: KubeObject) => ({ ...object, metadata: { ...object.metadata, resourceVersion: "1" } });
  const context = await laggingContext({ client: { ...client, create }, owns: [PARTS] });
  await context.client.create(make(PARTS, "new"));
  await settle();
  expect(reads).toEqual(["list Part *"]);
});

test("a write that a host answers with nothing is not taken as done", async () => {
  const { client, laggingContext } = cluster();
  const context = await laggingContext({ client: { ...client, create: async () => ({}) as KubeObject } });
  await expect(context.client.create(make(PARTS, "p"))).rejects.toMatchObject({ reason: "UnknownOutcome" });
});

describe("recordEvent", () => {
  test("holds up neither work nor shutdown when the endpoint stalls, and takes few connections", async () => {
    const { store, client, clock, start, settle } = cluster();
    await store.create(make(APPS, "a"));
    let sent = 0;
    const { controller, stop, done } = await start({
      client: { ...client, create: () => (sent++, hang()) },
      async reconcile(app, { recordEvent }) {
        for (let i = 0; i < 50; i++) await recordEvent(app, { reason: `Reason${i}`, message: "m" });
      },
    });
    expect([controller.status().running, sent]).toEqual([0, 4]);
    stop.abort();
    await settle(1000);
    await done;
    expect([sent, clock.nextTimerInMs()]).toEqual([4, undefined]);
  });

  test("is written before `run` resolves", async () => {
    const { store, start } = cluster();
    await store.create(make(APPS, "a"));
    const { done } = await start({
      async reconcile(app, { recordEvent }) {
        await recordEvent(app, { reason: "Last", message: "words" });
        stops.at(-1)?.abort();
      },
    });
    await done;
    expect((await store.list({ apiVersion: "v1", kind: "Event" })).items).toMatchObject([{ reason: "Last" }]);
  });
});

describe("`reconcile` on the controller's client", () => {
  const desired = buildDeployment("web", { namespace: "n", replicas: 3 });

  test.each<[string, (client: Client, live: Deployment) => Promise<unknown>]>([
    ["update", (client, live) => client.update({ ...live, spec: { ...live.spec, replicas: 0 } })],
    ["patch", (client, live) => client.patch!(refOf(live), { spec: { replicas: 0 } }, { type: "merge" })],
  ])("undoes the controller's own direct %s", async (_, edit) => {
    const { client } = await cluster().laggingContext({});
    await edit(client, (await reconcile(client, desired)).object as Deployment);
    expect(await reconcile(client, desired)).toMatchObject({ action: "update", object: { spec: { replicas: 3 } } });
  });

  test.each(["example.com/sites", "my operator", "é", "x".repeat(128)])("works under the name %s", async (name) => {
    const { client } = await cluster().laggingContext({ name });
    const actions = [await reconcile(client, desired), await reconcile(client, desired)].map(({ action }) => action);
    expect(actions).toEqual(["create", "none"]);
  });

  test("logs a warning once", async () => {
    const lines: string[] = [];
    const logger = { debug() {}, info() {}, error() {}, warn: (_: object, message: string) => lines.push(message) };
    const { client } = await cluster().laggingContext({ logger });
    for (let pass = 0; pass < 3; pass++) await reconcile(client, { ...desired, spec: { ...desired.spec, replica: 1 } });
    expect(lines.filter((line) => line.includes("spec.replica "))).toEqual([
      expect.stringContaining("Deployment n/web"),
    ]);
    expect(new Set(lines).size).toBe(lines.length);
  });

  test("knows the controller's catalog", async () => {
    const spec = { type: "object", properties: { size: { type: "integer", minimum: 1 } } };
    const versions = [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ];
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "parts.example.com" },
      spec: { group: "example.com", scope: "Namespaced", names: { kind: "Part", plural: "parts" }, versions },
    };
    const { client } = await cluster().laggingContext({ catalog: unwrap(createCatalog([crd])) });
    const part = make(PARTS, "p", { spec: { size: 0 } });
    await expect(reconcile(client, part)).rejects.toMatchObject({ field: "spec.size" });
    expect((await reconcileAll(client, [part])).error).toMatchObject({ reason: "Invalid" });
  });
});

test("metrics follow a key from the queue to its result", async () => {
  const { store, start, settle, clock } = cluster();
  for (const name of "ab") await store.create(make(APPS, name));
  const heard: string[] = [];
  const names = ["queueAdd", "queueDuration", "activeWorkers", "reconcileResult"] as const;
  const metrics: Metrics = Object.fromEntries(
    names.map((name) => [name, (_: string, value = "") => heard.push(`${name} ${value}`.trim())]),
  );
  await start({
    metrics,
    reconcile: ({ metadata }) =>
      metadata.name === "a" ? new Promise<void>((done) => clock.setTimer(2000, done)) : { requeueAfterMs: 60_000 },
  });
  await settle(2000);
  expect(heard.join(", ")).toBe(
    "queueAdd, queueAdd, queueDuration 0, activeWorkers 1, reconcileResult success, activeWorkers 0, " +
      "queueDuration 2, activeWorkers 1, reconcileResult requeue_after, activeWorkers 0",
  );
});
