import { AsyncResource } from "node:async_hooks";
import { once } from "node:events";
import { createTestClock } from "@deploywright/testing";
import { describe, expect, test } from "@jest/globals";
import type { Client } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import {
  type Controller,
  createController,
  type LeaderTerm,
  createHealthChecks,
  createLeaderElector,
  type ReconcileContext,
} from "deploywright/runtime";

const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace: "n", name: "lock" };
const configMaps = { apiVersion: "v1", kind: "ConfigMap" };

function election() {
  const clock = createTestClock(0);
  const store = createMemoryClient();
  const journal: string[] = [];
  function stand(
    identity: string,
    work: (signal: AbortSignal, term?: LeaderTerm) => Promise<unknown> = (signal) => once(signal, "abort"),
    ownClock = clock,
  ) {
    const link = { fault: undefined as (() => Promise<never>) | undefined };
    const client: Client = {
      get: (ref) => link.fault?.() ?? store.get(ref),
      create: (object) => link.fault?.() ?? store.create(object),
      update: (object) => link.fault?.() ?? store.update(object),
    };
    const elector = createLeaderElector({ client, clock: ownClock, namespace: "n", name: "lock", identity });
    const stop = new AbortController();
    const outcome = elector
      .run(stop.signal, async (signal, term) => {
        journal.push(`start ${identity}`);
        await work(signal, term);
        journal.push(`end ${identity}`);
      })
      .catch((error: unknown) => error);
    return { elector, stop, outcome, link };
  }
  return { clock, store, journal, stand };
}

const hang = () => new Promise<never>(() => {});

describe("leader election", () => {
  test("keeps one leader for as long as it renews, even when another has its identity or a clock far ahead", async () => {
    const { clock, journal, stand } = election();
    stand("a");
    stand("a");
    stand("b", undefined, { ...clock, now: () => clock.now() + 86_400_000 });
    await clock.advance(120_000);
    expect(journal).toEqual(["start a"]);
  });

  test("aborts a cut-off leader at the deadline, before another starts, and lets it stand again", async () => {
    const { clock, journal, stand } = election();
    const [a, b] = [stand("a"), stand("b")];
    await clock.advance(2000);
    a.link.fault = hang;
    await clock.advance(9999);
    expect(journal).toEqual(["start a"]);
    await clock.advance(1);
    expect(journal).toEqual(["start a", "end a"]);
    await clock.advance(4999);
    expect(journal).toHaveLength(2);
    await clock.advance(6000);
    a.link.fault = undefined;
    b.stop.abort();
    await clock.advance(10_000);
    expect(journal).toEqual(["start a", "end a", "start b", "end b", "start a"]);
  });

  test("survives one stalled renewal", async () => {
    const { clock, journal, stand } = election();
    const a = stand("a");
    await clock.advance(1000);
    a.link.fault = hang;
    await clock.advance(1500);
    a.link.fault = undefined;
    await clock.advance(60_000);
    expect(journal).toEqual(["start a"]);
  });

  test("on shutdown holds the lease until the work has drained, then releases it", async () => {
    const { clock, store, journal, stand } = election();
    let finish = () => {};
    const a = stand("a", () => new Promise<void>((resolve) => (finish = resolve)));
    stand("b");
    await clock.advance(0);
    a.stop.abort();
    await clock.advance(60_000);
    finish();
    expect(await a.outcome).toBeUndefined();
    expect(await store.get(lease)).not.toMatchObject({ spec: { holderIdentity: "a" } });
    await clock.advance(2400);
    expect(journal).toEqual(["start a", "end a", "start b"]);
  });

  test("does not let a deleted Lease make two leaders", async () => {
    const { clock, store, journal, stand } = election();
    stand("a");
    stand("b");
    for (let i = 0; i < 20; i++) {
      await clock.advance(4100);
      await store.delete(lease);
    }
    expect(journal).toEqual(["start a"]);
  });

  test("rejects when work outlives a lost lease", async () => {
    const { clock, stand } = election();
    const a = stand("a", hang);
    await clock.advance(0);
    a.link.fault = hang;
    await clock.advance(15_000);
    expect(await a.outcome).toMatchObject({ reason: "LeadershipLost", message: expect.stringContaining("Exit") });
    expect(clock.nextTimerInMs()).toBeUndefined();
  });

  test("releases the lease and rejects when the work fails", async () => {
    const { store, stand } = election();
    expect(await stand("a", () => Promise.reject(new Error("no"))).outcome).toEqual(new Error("no"));
    expect(await store.get(lease)).not.toMatchObject({ spec: { holderIdentity: "a" } });
  });

  test("rejects when the Lease is forbidden from the start", async () => {
    const clock = createTestClock();
    const client = { ...createMemoryClient(), get: () => Promise.reject({ code: 403 }), clock };
    const run = createLeaderElector({ client, namespace: "n", name: "lock" }).run(new AbortController().signal, hang);
    const outcome = run.catch((error: unknown) => error);
    await clock.advance(10_000);
    expect(await outcome).toMatchObject({ reason: "Forbidden", message: expect.stringContaining("update on leases") });
  });

  test("refuses timings that are not safe", () => {
    const options = { client: createMemoryClient(), namespace: "n", name: "lock", renewDeadlineMs: 15_000 };
    expect(() => createLeaderElector(options)).toThrow("renewDeadlineMs < leaseDurationMs");
  });

  const elsewhere = new AsyncResource("outside any term");
  test.each<[string, (controller: Controller, signal: AbortSignal, term?: LeaderTerm) => Promise<void>]>([
    ["its signal", (controller, signal) => elsewhere.runInAsyncScope(() => controller.run(signal))],
    [
      "its term",
      (controller, signal, term) => elsewhere.runInAsyncScope(() => controller.run(AbortSignal.any([signal]), term)),
    ],
    [
      "only a derived signal",
      (controller, signal) => Promise.resolve().then(() => controller.run(AbortSignal.any([signal]))),
    ],
  ])("stops the writes of a process that wakes from a pause, before any timer fires, given %s", async (_, run) => {
    const { clock, store, stand } = election();
    await store.create({ ...configMaps, metadata: { namespace: "n", name: "a" } });
    let context!: ReconcileContext;
    const controller = createController({
      client: store,
      clock,
      name: "c",
      for: configMaps,
      reconcile: (_, given) => ((context = given), hang()),
    });
    let pausedMs = 0;
    const a = stand("a", (signal, term) => run(controller, signal, term), {
      ...clock,
      now: () => clock.now() + pausedMs,
    });
    await clock.advance(0);
    // Even while it drains, when its signal has already aborted for another reason.
    a.stop.abort();
    await context.client.create({ ...configMaps, metadata: { namespace: "n", name: "in-time" } });
    pausedMs = 10_000;
    const late = context.client.create({ ...configMaps, metadata: { namespace: "n", name: "late" } });
    await expect(late).rejects.toMatchObject({ reason: "LeadershipLost" });
  });

  /** A leader whose one reconcile never ends, on a host that keeps the signals of its last watch and delete. */
  async function leadingReconcile(work: (running: Promise<void>) => Promise<unknown>) {
    const { clock, store, stand } = election();
    await store.create({ ...configMaps, metadata: { namespace: "n", name: "a" } });
    const seen = {
      pausedMs: 0,
      watching: undefined as AbortSignal | undefined,
      context: undefined as any,
      signal: undefined as AbortSignal | undefined,
    };
    const controller = createController({
      client: {
        ...store,
        delete: (_, options) => ((seen.signal = options?.signal), hang()),
        watch: (query, options) => ((seen.watching = options?.signal), store.watch(query, options)),
      },
      clock,
      name: "c",
      for: configMaps,
      reconcile: (_, context) => ((seen.context = context), hang()),
    });
    stand("a", (signal) => work(controller.run(signal)), { ...clock, now: () => clock.now() + seen.pausedMs });
    await clock.advance(0);
    return { clock, seen, client: seen.context!.client };
  }

  test("lets a client that waits to repeat a request see the pause, also through a caller's own signal", async () => {
    const { seen, client } = await leadingReconcile((running) => running);
    void client.delete({ ...configMaps, namespace: "n", name: "a" }, { signal: new AbortController().signal });
    seen.signal!.throwIfAborted();
    seen.pausedMs = 10_000;
    expect(() => seen.signal!.throwIfAborted()).toThrow("could not be renewed");
  });

  test("lets a watch that is about to dial again see the pause", async () => {
    const { seen } = await leadingReconcile((running) => running);
    seen.watching!.throwIfAborted();
    seen.pausedMs = 10_000;
    expect(() => seen.watching!.throwIfAborted()).toThrow("aborted");
  });

  test("cuts off a reconcile that the work leaves running, before it releases the lease", async () => {
    let finish = () => {};
    const { clock, client } = await leadingReconcile(() => new Promise<void>((resolve) => (finish = resolve)));
    finish();
    await clock.advance(0);
    await expect(client.create({ ...configMaps, metadata: { namespace: "n", name: "late" } })).rejects.toThrow(
      "was given up",
    );
  });

  test("counts a standby as ready while it can see the Lease", async () => {
    const { clock, store, stand } = election();
    stand("a");
    const { elector, link } = stand("b");
    const controller = createController({ client: store, name: "c", for: configMaps, reconcile() {} });
    const health = createHealthChecks({ controllers: [controller], elector });
    await clock.advance(0);
    expect([health.readiness().ok, elector.status()]).toMatchObject([true, { leading: false, leader: "a" }]);
    link.fault = () => Promise.reject(new Error("refused"));
    await clock.advance(2400);
    expect(health.readiness()).toEqual({ ok: false, problems: ["Cannot take or renew Lease n/lock: refused"] });
  });
});
