import { setTimeout as delay } from "node:timers/promises";
import { DeploywrightError, reconcile, waitForRollout } from "deploywright";
import { type ControllerOptions, createController } from "deploywright/runtime";
import {
  buildConfigMap,
  buildDeployment,
  buildObject,
  buildPod,
  buildSecret,
  createTestCluster,
  type TestCluster,
} from "deploywright/testing";

const APPS = { apiVersion: "example.com/v1", kind: "App" };
const ref = (kind: string, name: string, apiVersion = "v1") => ({ apiVersion, kind, namespace: "default", name });
const APP = ref("App", "shop", APPS.apiVersion);
const SETTINGS = ref("ConfigMap", "settings");
const WEB = ref("Deployment", "web", "apps/v1");
const app = buildObject(APPS.apiVersion, APPS.kind, "shop", { spec: {} });
const settings = (value: string) => buildConfigMap("settings", { value });
const valueOf = async (client: TestCluster["client"], fresh = false) =>
  ((await client.get(SETTINGS, { fresh })) as any)?.data.value;

function applying(object: object): ControllerOptions["reconcile"] {
  return async (_, { client }) => {
    await reconcile(client, object);
  };
}

function controlled(pass: ControllerOptions["reconcile"], options = {}) {
  const cluster = createTestCluster({ objects: [app], ...options });
  const controller = createController({
    client: cluster.client,
    name: "apps",
    for: APPS,
    owns: [WEB],
    reconcile: pass,
  });
  cluster.run(controller);
  return { cluster, controller, start: cluster.clock.now() };
}

describe("the first objects", () => {
  test("keep their status, deletion and owners, whatever their order, and are not changed", async () => {
    const owned = (name: string, uid: string) =>
      buildConfigMap(name, {}, { ownerReferences: [{ ...APPS, name: "shop", uid }] });
    const metadata = {
      ...app.metadata,
      uid: "1",
      resourceVersion: "7",
      finalizers: ["a/b"],
      deletionTimestamp: new Date(0),
    };
    const objects = [
      owned("by-uid", "1"),
      owned("by-name", ""),
      owned("stranger", "2"),
      { ...app, metadata, status: { phase: "Up" } },
    ];
    const before = JSON.stringify(objects);
    const { admin } = createTestCluster({ objects });
    const live = (await admin.get(APP))!;
    expect(live).toMatchObject({ status: { phase: "Up" }, metadata: { deletionTimestamp: expect.any(String) } });
    const { items } = await admin.list({ apiVersion: "v1", kind: "ConfigMap" });
    expect(items.map((item) => item.metadata.ownerReferences![0]!.uid)).toEqual([
      live.metadata.uid,
      live.metadata.uid,
      "2",
    ]);
    expect(JSON.stringify(objects)).toBe(before);
  });

  test("are in the default namespace unless they state one", async () => {
    const { admin } = createTestCluster({ objects: [{ ...settings("a"), metadata: { name: "settings" } }] });
    expect(await valueOf(admin)).toBe("a");
  });

  test("fail every call if one is refused, and at once if one is no object", async () => {
    const cluster = createTestCluster({ objects: [buildDeployment("web", { replicas: -1 })] });
    await expect(cluster.settle()).rejects.toMatchObject({ reason: "Invalid", field: "spec.replicas" });
    await expect(cluster.client.get(WEB)).rejects.toThrow("Deployment default/web");
    expect(() => createTestCluster({ objects: [{}] })).toThrow("kind is required");
  });

  test("get the same identities in any order, and new ones when they are made again", async () => {
    const uidAmong = async (...objects: object[]) =>
      (await createTestCluster({ objects }).admin.get(SETTINGS))!.metadata.uid;
    const uid = await uidAmong(settings("a"), app);
    expect(await uidAmong(app, settings("a"))).toBe(uid);
    const { admin } = createTestCluster({ objects: [settings("a")] });
    await admin.delete(SETTINGS);
    expect((await admin.create(settings("a"))).metadata.uid).not.toBe(uid);
  });
});

describe("the log", () => {
  test("has the client's calls and what they did, and none of the test's or the simulation's", async () => {
    const cluster = createTestCluster({ objects: [settings("a"), buildDeployment("web")] });
    await cluster.admin.get(SETTINGS);
    await cluster.client.update(settings("b"));
    await cluster.client.update(settings("b"));
    await cluster.client.create(settings("c")).catch(() => {});
    await cluster.client.list(APPS);
    await cluster.settle();
    expect(cluster.calls).toEqual([
      { verb: "update", ...SETTINGS, changed: true, changes: [{ path: "data.value", before: "a", after: "b" }] },
      { verb: "update", ...SETTINGS, changed: false, changes: [] },
      { verb: "create", ...SETTINGS, changed: false, changes: [], error: "AlreadyExists" },
      { verb: "list", ...APPS, changed: false, changes: [] },
    ]);
    expect(cluster.writes()).toHaveLength(3);
    cluster.clearCalls();
    expect(cluster.calls).toEqual([]);
  });

  test("hides a Secret's values", async () => {
    const cluster = createTestCluster({ objects: [buildSecret("keys", { token: "old" })] });
    await cluster.client.update(buildSecret("keys", { token: "new" }));
    expect(cluster.calls[0]!.changes).toEqual([{ path: "data.token", before: "(hidden)", after: "(hidden)" }]);
  });
});

describe("an injected fault", () => {
  test("befalls only the calls that match, after `skip` and for `times`", async () => {
    const cluster = createTestCluster();
    const error = new DeploywrightError("Forbidden", "no");
    cluster.inject({ verb: "get", kind: "ConfigMap", skip: 1, times: 2 }, error);
    for (const target of [APP, SETTINGS, SETTINGS, APP, SETTINGS, SETTINGS])
      await cluster.client.get(target).catch(() => {});
    expect(cluster.calls.map((call) => call.error ?? "")).toEqual(["", "", "Forbidden", "", "Forbidden", ""]);
    const withdraw = cluster.inject({ times: Infinity }, error);
    await expect(cluster.client.list(APPS)).rejects.toBe(error);
    withdraw();
    expect((await cluster.client.list(APPS)).items).toEqual([]);
  });

  test.each([
    ["lostReply", "UnknownOutcome", "b"],
    ["serverError", "InternalError", "a"],
  ] as const)("%s rejects with %s and leaves %s", async (fault, reason, value) => {
    const cluster = createTestCluster({ objects: [settings("a")] });
    cluster.inject({ verb: "update" }, fault);
    await expect(cluster.client.update(settings("b"))).rejects.toMatchObject({ reason, retryable: true });
    expect(await valueOf(cluster.admin)).toBe(value);
  });

  test("a conflict outdates the object that was read, and changes nothing else", async () => {
    const cluster = createTestCluster({ objects: [buildDeployment("web")] });
    cluster.inject({ verb: "update" }, "conflict");
    await cluster.client.update(buildDeployment("web"));
    const live = (await cluster.client.get(WEB))!;
    for (let attempt = 1; attempt <= 2; attempt++) {
      await expect(cluster.client.update(live)).rejects.toMatchObject({ reason: "Conflict" });
    }
    expect(await cluster.client.get(WEB)).toEqual({
      ...live,
      metadata: { ...live.metadata, resourceVersion: expect.any(String) },
    });
  });

  test("a stale read misses what has not been read yet, and spares a fresh one", async () => {
    const cluster = createTestCluster({ objects: [settings("a")] });
    await cluster.admin.update(settings("b"));
    expect(await valueOf(cluster.client)).toBe("b");
    cluster.inject({}, "staleRead");
    expect(await valueOf(cluster.client)).toBe("b");
    await cluster.client.delete(SETTINGS);
    expect([await valueOf(cluster.client, true), await valueOf(cluster.client), await valueOf(cluster.client)]).toEqual(
      [undefined, "b", undefined],
    );
  });

  test("is refused if it is unknown, or a crash", () => {
    for (const fault of ["timeout", "crashAfter"])
      expect(() => createTestCluster().inject({}, fault as never)).toThrow("cannot be injected");
  });
});

describe("settle", () => {
  test("runs a controller and the simulation to rest, without moving the clock", async () => {
    const { cluster, start } = controlled(async (owner, { client }) => {
      const { object } = await reconcile(client, buildDeployment("web", { replicas: 2 }), { owner });
      await client.updateStatus({ ...owner, status: { ready: object.status?.readyReplicas } });
      return { requeueAfterMs: 1000 };
    });
    await cluster.settle();
    expect([(await cluster.admin.get(APP))!.status, cluster.clock.now()]).toEqual([{ ready: 2 }, start]);
    await cluster.close();
  });

  test("waits out the retries of a reconcile, and of a watch", async () => {
    const { cluster, controller } = controlled(applying(settings("a")));
    cluster.inject({ verb: "create", times: 5 }, "serverError");
    cluster.inject({ verb: "watch", times: 2 }, "serverError");
    await cluster.settle();
    expect([await valueOf(cluster.admin), controller.status().idle]).toEqual(["a", true]);
  });

  test("shows the writes that repeat, and stops the loop", async () => {
    let count = 0;
    const { cluster, controller } = controlled(
      async (live, { client }) => {
        await client.updateStatus({ ...live, status: { count: count++ } });
      },
      { maxWrites: 20 },
    );
    await expect(cluster.settle()).rejects.toMatchObject({
      reason: "NeverRests",
      message: expect.stringMatching(
        /updateStatus App default\/shop was sent more than 20 times. The last writes:\n {2}updateStatus App default\/shop \(status.count: \d+ -> \d+\)\n/,
      ),
    });
    await cluster.close();
    expect(controller.status().started).toBe(false);
  });

  test("shows both sides of a fight", async () => {
    const cluster = createTestCluster({ maxWrites: 10 });
    for (const value of ["a", "b"])
      cluster.run((client) => reconcile(client, settings(value), { fieldManager: value, mode: "exclusive" }));
    await expect(cluster.settle()).rejects.toThrow(/"a" -> "b"[^]*"b" -> "a"/);
  });

  test("fails on the simulation's own loop", async () => {
    const cluster = createTestCluster({ objects: [buildDeployment("web")], maxWrites: 5 });
    cluster.admit((object) => {
      if (object.kind === "Pod") delete object.metadata.labels;
    });
    await expect(cluster.settle()).rejects.toThrow("the simulated controllers were still writing after 10 turns");
  });

  test("gives the error of a reconcile that keeps failing", async () => {
    const cause = new Error("no database");
    const { cluster } = controlled(() => Promise.reject(cause));
    await expect(cluster.settle()).rejects.toMatchObject({
      message: expect.stringContaining("keeps failing: no database"),
      cause,
    });
  });

  test("gives the error of a controller that cannot run", async () => {
    const { cluster } = controlled(() => {});
    cluster.inject({ verb: "list", times: Infinity }, new DeploywrightError("Forbidden", "not allowed"));
    await expect(cluster.settle()).rejects.toMatchObject({ reason: "Forbidden" });
  });

  test("waits for a reconcile that waits for the world outside, and for the clock", async () => {
    const { cluster, start } = controlled(async (_, { client, clock }) => {
      await delay(60);
      await new Promise<void>((resolve) => clock.setTimer(2000, resolve));
      await reconcile(client, settings("a"));
    });
    await cluster.settle();
    expect([await valueOf(cluster.admin), cluster.clock.now() - start]).toEqual(["a", 2000]);
  });

  test("gives up on a reconcile that hangs", async () => {
    const { cluster } = controlled(() => new Promise(() => {}), { timeoutMs: 50 });
    await expect(cluster.settle()).rejects.toThrow("a controller has waited for 50 ms of real time");
  });

  test("works under jest's fake timers", async () => {
    jest.useFakeTimers();
    try {
      const { cluster } = controlled(applying(buildDeployment("web")));
      await cluster.settle();
      expect((await cluster.admin.get(WEB))!.status).toMatchObject({ availableReplicas: 1 });
    } finally {
      jest.useRealTimers();
    }
  });

  test("ends on abort", async () => {
    await expect(createTestCluster().settle({ signal: AbortSignal.abort("enough") })).rejects.toBe("enough");
  });
});

describe("time", () => {
  test("advance runs each requeue at its moment, until the controller is stopped", async () => {
    const cluster = createTestCluster();
    const [start, times] = [cluster.clock.now(), [] as number[]];
    const stop = cluster.run(({ clock }) => times.push(clock.now() - start) && { requeueAfterMs: 400 });
    await cluster.advance(1000);
    await stop();
    await cluster.advance(1000);
    expect([times, cluster.clock.now() - start]).toEqual([[0, 400, 800], 2000]);
  });

  test("until drives a promise to its result or its error", async () => {
    const cluster = createTestCluster({ objects: [buildDeployment("web", { spec: { minReadySeconds: 5 } })] });
    await expect(cluster.until(waitForRollout(cluster.client, WEB))).resolves.toBeDefined();
    cluster.setPodBehavior({ image: "bad" }, "imagePullError");
    await cluster.admin.update(buildDeployment("web", { image: "bad" }));
    await expect(cluster.until(waitForRollout(cluster.client, WEB))).rejects.toMatchObject({ reason: "RolloutFailed" });
  });

  test("until gives up after withinMs", async () => {
    const cluster = createTestCluster({
      objects: [buildPod("slow")],
      pods: () => ({ outcome: "ready", afterMs: 9000 }),
    });
    await expect(cluster.until(() => false, { withinMs: 5000 })).rejects.toThrow("did not happen within 5000 ms");
  });

  test.each([-1, Number.NaN, Infinity])("advance refuses %d", async (ms) => {
    await expect(createTestCluster().advance(ms)).rejects.toMatchObject({ reason: "BadRequest" });
  });
});
