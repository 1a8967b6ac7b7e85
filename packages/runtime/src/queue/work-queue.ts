import { setImmediate } from "node:timers";
import { DeploywrightError, isObject } from "@deploywright/model";
import { type Clock, onAbort } from "@deploywright/operations";
import { alreadyRunning, assertAtLeast, clockFor } from "../settings.js";
import { createRateLimiter, exponentialDelay } from "./backoff.js";

/** What a piece of work may return, to run again after a delay even if nothing changes. */
export type Requeue = { readonly requeueAfterMs?: number | undefined };

/** How failed work is tried again. An error with `retryable: false` never is. */
export type RetryOptions = {
  /** Retries after a first failure, before the key is left until it is added again. Default: no limit. */
  readonly maxRetries?: number;
  /** One key's delay doubles with each failure in a row. Defaults: from 5 ms up to 5 minutes. */
  readonly backoff?: { readonly baseDelayMs?: number; readonly maxDelayMs?: number };
  /** The limit on retries of all keys together. Defaults: 10 a second, after a burst of 100. */
  readonly rateLimit?: { readonly perSecond?: number; readonly burst?: number };
};

/** One failure of a key. Without `retryInMs`, it will not be retried. */
export type WorkFailure = { key: string; error: unknown; failures: number; retryInMs: number | undefined };

/** Options of {@link createWorkQueue}. */
export type WorkQueueOptions = RetryOptions & {
  /** Does the work for one key. Throwing means that it failed. */
  process(key: string): Promise<Requeue | void> | Requeue | void;
  /** How many keys are processed at once. Default: 1. */
  readonly concurrency?: number;
  onFailure?(failure: WorkFailure): void;
  readonly clock?: Clock;
};

/** How many keys wait for a worker, are being processed, wait for a time, and failed when last processed. */
export type QueueCounts = { queued: number; running: number; delayed: number; retrying: number };

/** A set of keys that need work. A key has one entry, however often it is added, and never two workers. */
export interface WorkQueue {
  /** Queues the key. If it is being processed, it runs again afterwards. */
  add(key: string): void;
  /** Queues the key after a delay, unless it runs sooner. */
  addAfter(key: string, delayMs: number): void;
  counts(): QueueCounts;
  /** Processes keys until the signal aborts, waits for those in progress, and drops the rest. */
  run(signal: AbortSignal): Promise<void>;
}

/** Makes a {@link WorkQueue}. It takes keys at once, and processes them while it runs. */
export function createWorkQueue(options: WorkQueueOptions): WorkQueue {
  return new KeyQueue("Work queue", { ...options, process: (key) => options.process(key) });
}

type Hooks = {
  /** `abandon` frees the worker, and stops a drain from waiting. The key stays held until the work ends. */
  process(key: string, abandon: () => void): ReturnType<WorkQueueOptions["process"]>;
  onDepth?(depth: number): void;
};

/** Work that never awaits I/O would otherwise starve watches and lease renewals. */
const STARTS_PER_TURN = 32;

export class KeyQueue implements WorkQueue {
  private line: string[] = [];
  private head = 0;
  /** Keys in the line, and held keys that join it when their work ends. */
  private readonly wanted = new Set<string>();
  private readonly held = new Set<string>();
  private readonly timers = new Map<string, { at: number; cancel: () => void }>();
  private readonly failures = new Map<string, number>();
  private workers = 0;
  private starts = 0;
  private dispatchPending = false;
  private phase: { name: "new" | "running" | "stopped" } | { name: "draining"; done: () => void } = { name: "new" };
  private readonly clock: Clock;
  private readonly nextTurnInMs: () => number;

  constructor(
    private readonly name: string,
    private readonly options: Omit<WorkQueueOptions, "process"> & Hooks,
  ) {
    const { concurrency, maxRetries, backoff, rateLimit } = options;
    assertAtLeast(name, 1, { concurrency, "rateLimit.burst": rateLimit?.burst });
    assertAtLeast(name, 0, { maxRetries, ...backoff });
    assertAtLeast(name, 0.001, { "rateLimit.perSecond": rateLimit?.perSecond });
    this.clock = clockFor(options);
    this.nextTurnInMs = createRateLimiter(this.clock, rateLimit?.perSecond ?? 10, rateLimit?.burst ?? 100);
  }

  add(key: string): void {
    if (this.wanted.has(key)) return;
    this.wanted.add(key);
    if (!this.held.has(key)) this.enterLine(key);
  }

  addAfter(key: string, delayMs: number): void {
    if (Number.isNaN(delayMs))
      throw new DeploywrightError("BadRequest", `${this.name}: the delay before running again is NaN.`);
    if (delayMs <= 0) return this.add(key);
    const at = this.clock.now() + delayMs;
    const earlier = this.timers.get(key);
    if (delayMs === Infinity || this.wanted.has(key) || (earlier !== undefined && earlier.at <= at)) return;
    // A timer would keep the process alive after a stop.
    if (this.phase.name === "stopped") return;
    earlier?.cancel();
    const cancel = this.clock.setTimer(delayMs, () => {
      this.timers.delete(key);
      this.add(key);
    });
    this.timers.set(key, { at, cancel });
  }

  counts(): QueueCounts {
    return {
      queued: this.wanted.size,
      running: this.held.size,
      delayed: this.timers.size,
      retrying: this.failures.size,
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    if (this.phase.name === "running" || this.phase.name === "draining") throw alreadyRunning(this.name);
    this.phase = { name: "running" };
    await new Promise<void>((done) => {
      onAbort(signal, () => {
        this.phase = { name: "draining", done };
        if (this.workers === 0) done();
      });
      this.dispatch();
    });
    this.phase = { name: "stopped" };
    for (const { cancel } of this.timers.values()) cancel();
    for (const collection of [this.timers, this.wanted, this.failures]) collection.clear();
    this.line = [];
    this.head = 0;
    this.options.onDepth?.(0);
  }

  private enterLine(key: string): void {
    this.line.push(key);
    this.options.onDepth?.(this.line.length - this.head);
    // Not at once: the caller may be in the middle of a batch of changes.
    if (this.dispatchPending) return;
    this.dispatchPending = true;
    void Promise.resolve().then(this.resume);
  }

  private readonly resume = (): void => {
    this.dispatchPending = false;
    this.dispatch();
  };

  private dispatch(): void {
    const concurrency = this.options.concurrency ?? 1;
    while (this.phase.name === "running" && this.workers + 1 <= concurrency && this.head < this.line.length) {
      if (this.dispatchPending) return;
      if (this.starts++ === STARTS_PER_TURN) {
        this.starts = 0;
        this.dispatchPending = true;
        return void setImmediate(this.resume);
      }
      void this.work(this.takeNext());
    }
  }

  private takeNext(): string {
    const key = this.line[this.head++] as string;
    if (this.head >= 1024 && this.head * 2 >= this.line.length) {
      this.line = this.line.slice(this.head);
      this.head = 0;
    }
    this.wanted.delete(key);
    this.timers.get(key)?.cancel();
    this.timers.delete(key);
    this.options.onDepth?.(this.line.length - this.head);
    return key;
  }

  private async work(key: string): Promise<void> {
    let hasWorker = true;
    const freeWorker = (): void => {
      if (!hasWorker) return;
      hasWorker = false;
      this.workers--;
      if (this.phase.name === "draining" && this.workers === 0) this.phase.done();
      this.dispatch();
    };
    this.workers++;
    this.held.add(key);
    try {
      const delayMs = (await this.options.process(key, freeWorker))?.requeueAfterMs;
      this.failures.delete(key);
      if (typeof delayMs === "number") this.addAfter(key, delayMs);
    } catch (error) {
      this.fail(key, error);
    }
    this.held.delete(key);
    if (this.wanted.has(key)) this.enterLine(key);
    freeWorker();
  }

  private fail(key: string, error: unknown): void {
    const { maxRetries = Infinity, backoff } = this.options;
    const failures = (this.failures.get(key) ?? 0) + 1;
    let retryInMs: number | undefined;
    if (this.phase.name !== "running" || failures > maxRetries || (isObject(error) && error.retryable === false)) {
      this.failures.delete(key);
    } else {
      this.failures.set(key, failures);
      const limits = { baseDelayMs: backoff?.baseDelayMs ?? 5, maxDelayMs: backoff?.maxDelayMs ?? 300_000 };
      // A key that changed meanwhile runs again at once, and books no turn that it would not use.
      retryInMs = this.wanted.has(key) ? 0 : Math.max(exponentialDelay(failures, limits), this.nextTurnInMs());
      this.addAfter(key, retryInMs);
    }
    try {
      this.options.onFailure?.({ key, error, failures, retryInMs });
    } catch {
      // A broken observer must not cost a worker.
    }
  }
}
