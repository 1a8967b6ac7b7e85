import { setImmediate } from "node:timers/promises";
import { createTestClock } from "@deploywright/testing";
import { describe, expect, test } from "@jest/globals";
import { DeploywrightError } from "deploywright";
import { createWorkQueue, type WorkFailure, type WorkQueueOptions } from "deploywright/runtime";

function start(options: Partial<WorkQueueOptions> = {}) {
  const clock = createTestClock(0);
  const runs: [string, number][] = [];
  const failures: WorkFailure[] = [];
  const stop = new AbortController();
  const queue = createWorkQueue({
    clock,
    onFailure: (failure) => failures.push(failure),
    ...options,
    process(key) {
      runs.push([key, clock.now()]);
      return options.process?.(key);
    },
  });
  return { clock, runs, failures, stop, queue, done: queue.run(stop.signal), times: () => runs.map(([, at]) => at) };
}

function gate() {
  const open: (() => void)[] = [];
  return { open, process: () => new Promise<void>((resolve) => open.push(resolve)) };
}

const fail = () => Promise.reject(new Error("no"));

describe("the work queue", () => {
  test("keeps one entry per key, in the order of first arrival", async () => {
    const { queue, clock, runs } = start();
    for (const key of "abacba") queue.add(key);
    await clock.advance(0);
    expect(runs.map(([key]) => key)).toEqual(["a", "b", "c"]);
  });

  test("never gives a key to a second worker, and runs it once more if it was added meanwhile", async () => {
    const { open, process } = gate();
    const { queue, clock, runs } = start({ process, concurrency: 4 });
    queue.add("a");
    await clock.advance(0);
    queue.add("a");
    queue.add("a");
    await clock.advance(0);
    expect(runs).toHaveLength(1);
    for (const turn of [0, 1]) {
      open[turn]?.();
      await clock.advance(0);
    }
    expect(runs).toHaveLength(2);
    expect(queue.counts()).toEqual({ queued: 0, running: 0, delayed: 0, retrying: 0 });
  });

  test("runs no more keys at once than its concurrency", async () => {
    const { open, process } = gate();
    const { queue, clock } = start({ process, concurrency: 2 });
    for (const key of "abcde") queue.add(key);
    await clock.advance(0);
    expect(queue.counts()).toMatchObject({ running: 2, queued: 3 });
    open[0]?.();
    await clock.advance(0);
    expect(queue.counts()).toMatchObject({ running: 2, queued: 2 });
  });

  test("keeps the earliest of a key's delayed adds", async () => {
    const { queue, clock, times } = start();
    for (const delayMs of [500, 100, 300]) queue.addAfter("a", delayMs);
    await clock.advance(1000);
    expect(times()).toEqual([100]);
  });

  test("runs a key again after the delay that its work returned", async () => {
    const { queue, clock, times } = start({ process: () => ({ requeueAfterMs: 400 }) });
    queue.add("a");
    await clock.advance(1000);
    expect(times()).toEqual([0, 400, 800]);
  });

  test("fails work that returns NaN as its delay, rather than spin", async () => {
    const { queue, clock, failures } = start({ process: () => ({ requeueAfterMs: NaN }) });
    queue.add("a");
    await clock.advance(1000);
    expect(failures).toMatchObject([{ error: { message: expect.stringContaining("NaN") }, retryInMs: undefined }]);
  });

  test("doubles a failing key's delay up to the limit", async () => {
    const { queue, clock, times } = start({ process: fail, backoff: { baseDelayMs: 10, maxDelayMs: 40 } });
    queue.add("a");
    await clock.advance(150);
    expect(times()).toEqual([0, 10, 30, 70, 110, 150]);
  });

  test("forgets a key's failures once it succeeds", async () => {
    let broken = true;
    const { queue, clock, failures } = start({ process: () => (broken ? fail() : undefined) });
    queue.add("a");
    await clock.advance(15);
    broken = false;
    await clock.advance(1000);
    broken = true;
    queue.add("a");
    await clock.advance(0);
    expect(failures.map(({ retryInMs }) => retryInMs)).toEqual([5, 10, 20, 5]);
  });

  test("spaces the retries of all keys by the rate limit", async () => {
    const { queue, clock, failures } = start({ process: fail, rateLimit: { perSecond: 10, burst: 2 } });
    for (const key of "abcd") queue.add(key);
    await clock.advance(0);
    expect(failures.map(({ retryInMs }) => retryInMs)).toEqual([5, 5, 100, 200]);
  });

  test("keeps to the rate limit while keys go on failing", async () => {
    const { queue, clock, runs } = start({ process: fail, rateLimit: { perSecond: 10, burst: 2 } });
    for (let key = 0; key < 50; key++) queue.add(String(key));
    await clock.advance(3050);
    expect(runs).toHaveLength(50 + 2 + 30);
  });

  test("owes nothing for the turns of keys that ran sooner, and lets a first retry go ahead", async () => {
    let tries = 0;
    const { queue, clock } = start({ process: (key) => (key !== "blip" || ++tries === 1 ? fail() : undefined) });
    for (let round = 0; round < 20; round++) {
      for (let key = 0; key < 200; key++) queue.add(String(key));
      while (queue.counts().queued > 0) await setImmediate();
      await clock.advance(round === 0 ? 11_000 : 100);
    }
    queue.add("blip");
    await clock.advance(105);
    expect(tries).toBe(2);
  });

  test("once a fault ends, retries every key within its own backoff, whatever the rate limit", async () => {
    let broken = true;
    const options = { backoff: { baseDelayMs: 500, maxDelayMs: 500 }, rateLimit: { perSecond: 2, burst: 1 } };
    const { queue, clock } = start({ ...options, process: () => (broken ? fail() : undefined) });
    for (let key = 0; key < 25; key++) queue.add(String(key));
    await clock.advance(2000);
    broken = false;
    await clock.advance(500);
    await setImmediate();
    expect(queue.counts()).toEqual({ queued: 0, running: 0, delayed: 0, retrying: 0 });
  });

  test.each([0, -5000, 0.01])("slows work that keeps asking for a delay of %d", async (requeueAfterMs) => {
    const { queue, clock, times } = start({ process: () => ({ requeueAfterMs }) });
    queue.add("a");
    await clock.advance(3300);
    expect(times().slice(10)).toEqual([0, 5, 15, 35, 75, 155, 315, 635, 1275, 2275, 3275]);
  });

  test("sets no timer once it has stopped", async () => {
    const { queue, clock, stop, done } = start({ process: fail, rateLimit: { burst: 1 } });
    for (const key of "abc") queue.add(key);
    await clock.advance(0);
    stop.abort();
    await done;
    queue.addAfter("late", 1000);
    expect(clock.nextTimerInMs()).toBeUndefined();
  });

  test("gives up after maxRetries, and starts afresh when the key is added again", async () => {
    const { queue, clock, runs } = start({ process: fail, maxRetries: 2 });
    for (const total of [3, 6]) {
      queue.add("a");
      await clock.advance(60_000);
      expect(runs).toHaveLength(total);
    }
  });

  test("does not retry an error that is not retryable", async () => {
    const error = new DeploywrightError("Invalid", "no");
    const { queue, clock, failures } = start({ process: () => Promise.reject(error) });
    queue.add("a");
    await clock.advance(60_000);
    expect(failures).toEqual([{ key: "a", error, failures: 1, retryInMs: undefined }]);
  });

  test("on abort finishes what is running, starts nothing, and leaves no timer", async () => {
    const { open, process } = gate();
    const { queue, clock, stop, done, runs } = start({ process });
    for (const key of "ab") queue.add(key);
    queue.addAfter("c", 1000);
    await clock.advance(0);
    stop.abort();
    expect(await Promise.race([done, setImmediate("draining")])).toBe("draining");
    open[0]?.();
    await done;
    expect(runs).toHaveLength(1);
    expect(clock.nextTimerInMs()).toBeUndefined();
  });

  test("lets the event loop turn under work that never waits", async () => {
    const { queue, stop, done, runs } = start({ process: () => ({ requeueAfterMs: 0 }) });
    queue.add("a");
    await setImmediate();
    stop.abort();
    await done;
    expect(runs.length).toBeGreaterThan(1);
  });

  test("takes thousands of keys in order", async () => {
    const keys = Array.from({ length: 5000 }, (_, i) => String(i));
    const { queue, runs } = start({ concurrency: 3 });
    for (const key of keys) queue.add(key);
    while (queue.counts().queued > 0) await setImmediate();
    expect(runs.map(([key]) => key)).toEqual(keys);
  });

  test.each([{ concurrency: 0 }, { concurrency: NaN }, { maxRetries: -1 }])("refuses %j", (options) => {
    expect(() => createWorkQueue({ process() {}, ...options })).toThrow(Object.keys(options)[0]);
  });
});
