import { setImmediate } from "node:timers";
import { DeploywrightError, isObject, OptionChecker } from "@deploywright/model";
import { type Clock, onAbort } from "@deploywright/operations";
import { alreadyRunning, clockFor } from "../settings.js";
import { exponentialDelay } from "./backoff.js";
import { Line, type Priority } from "./line.js";
import type { QueueCounts, WorkQueueOptions } from "./options.js";
import { RateLimiter } from "./rate-limiter.js";

/** Thrown around an error that calls itself final, but that others can end. It is retried, at a slower pace. */
export class Refusal {
  constructor(readonly error: unknown) {}
}

/** Hears what a queue does. No method may throw. */
export type QueueObserver = {
  added(): void;
  depth(keys: number): void;
  waited(ms: number): void;
  workers(busy: number): void;
};

type Options = Omit<WorkQueueOptions, "process"> & {
  /** `abandon` frees the worker, and stops a drain from waiting. The key stays held until the work ends. */
  process(key: string, abandon: () => void): ReturnType<WorkQueueOptions["process"]>;
  readonly observer?: QueueObserver | undefined;
};

/** Work that never awaits I/O would otherwise starve watches and lease renewals. */
const STARTS_PER_TURN = 32;
const FIRST_DELAY_AFTER_REFUSAL_MS = 1000;
const FREE_REPEATS = 10;
const REPEAT_BACKOFF = { baseDelayMs: 5, maxDelayMs: 1000 };

/** The work queue, with what only controllers use: priorities, refusals and metrics. */
export class KeyQueue {
  private readonly line = new Line();
  private readonly held = new Set<string>();
  /** Held keys that join the line when their work ends. */
  private readonly dirty = new Map<string, Priority>();
  private readonly addedAt = new Map<string, number>();
  private readonly timers = new Map<string, { at: number; cancel: () => void }>();
  /** For each key, its failures in a row, and how often in a row it asked to run again at once. */
  private readonly failures = new Map<string, number>();
  private readonly repeats = new Map<string, number>();
  private readonly retrying = new Set<string>();
  private workers = 0;
  private starts = 0;
  private dispatchPending = false;
  private phase: { name: "new" | "running" | "stopped" } | { name: "draining"; done: () => void } = { name: "new" };
  private readonly clock: Clock;
  private readonly limiter: RateLimiter;

  constructor(
    private readonly name: string,
    private readonly options: Options,
  ) {
    const { concurrency, maxRetries, backoff, rateLimit } = options;
    const check = new OptionChecker(`${name}:`);
    check.atLeast(1, { concurrency, "rateLimit.burst": rateLimit?.burst });
    check.atLeast(0, { maxRetries, ...backoff });
    check.atLeast(0.001, { "rateLimit.perSecond": rateLimit?.perSecond });
    this.clock = clockFor(options);
    this.limiter = new RateLimiter(this.clock, rateLimit?.perSecond ?? 10, rateLimit?.burst ?? 100);
  }

  add(key: string, priority: Priority = "normal"): void {
    const { observer } = this.options;
    if (observer !== undefined && !this.isQueued(key)) {
      this.addedAt.set(key, this.clock.now());
      observer.added();
    }
    if (!this.held.has(key)) this.enterLine(key, priority);
    else if (this.dirty.get(key) !== "normal") this.dirty.set(key, priority);
  }

  addAfter(key: string, delayMs: number): void {
    if (Number.isNaN(delayMs))
      throw new DeploywrightError("BadRequest", `${this.name}: the delay before running again is NaN.`);
    if (delayMs <= 0) return this.add(key);
    const at = this.clock.now() + delayMs;
    const earlier = this.timers.get(key);
    if (delayMs === Infinity || this.isQueued(key) || (earlier !== undefined && earlier.at <= at)) return;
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
      queued: this.line.size + this.dirty.size,
      running: this.held.size,
      delayed: this.timers.size + this.limiter.waiting,
      retrying: this.retrying.size,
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
    this.limiter.clear();
    for (const { cancel } of this.timers.values()) cancel();
    for (const each of [this.timers, this.dirty, this.addedAt, this.failures, this.repeats, this.retrying])
      each.clear();
    while (this.line.size > 0) this.line.take();
    this.options.observer?.depth(0);
  }

  private isQueued(key: string): boolean {
    return this.line.has(key) || this.dirty.has(key);
  }

  private enterLine(key: string, priority: Priority): void {
    const before = this.line.size;
    this.line.add(key, priority);
    if (this.line.size > before) this.options.observer?.depth(this.line.size);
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
    while (this.phase.name === "running" && this.workers + 1 <= concurrency && this.line.size > 0) {
      if (this.dispatchPending) return;
      if (this.starts++ === STARTS_PER_TURN) {
        this.starts = 0;
        this.dispatchPending = true;
        setImmediate(this.resume);
        return;
      }
      void this.work(this.takeNext());
    }
  }

  private takeNext(): string {
    const key = this.line.take() as string;
    this.timers.get(key)?.cancel();
    this.timers.delete(key);
    this.limiter.withdraw(key);
    const { observer } = this.options;
    observer?.depth(this.line.size);
    observer?.waited(this.clock.now() - (this.addedAt.get(key) ?? this.clock.now()));
    this.addedAt.delete(key);
    return key;
  }

  private async work(key: string): Promise<void> {
    const { observer } = this.options;
    let hasWorker = true;
    const freeWorker = (): void => {
      if (!hasWorker) return;
      hasWorker = false;
      this.workers--;
      observer?.workers(this.workers);
      if (this.phase.name === "draining" && this.workers === 0) this.phase.done();
      this.dispatch();
    };
    this.workers++;
    observer?.workers(this.workers);
    this.held.add(key);
    try {
      this.succeed(key, (await this.options.process(key, freeWorker))?.requeueAfterMs);
    } catch (error) {
      this.fail(key, error);
    }
    this.held.delete(key);
    const priority = this.dirty.get(key);
    this.dirty.delete(key);
    if (priority !== undefined) this.enterLine(key, priority);
    freeWorker();
  }

  private succeed(key: string, delayMs: number | undefined): void {
    this.retrying.delete(key);
    if (this.failures.delete(key)) this.limiter.refund();
    if (typeof delayMs === "number" && delayMs < 1) return this.repeat(key);
    this.repeats.delete(key);
    if (typeof delayMs === "number") this.addAfter(key, delayMs);
  }

  private repeat(key: string): void {
    if (this.phase.name !== "running") return;
    const repeats = (this.repeats.get(key) ?? 0) + 1;
    this.repeats.set(key, repeats);
    if (repeats <= FREE_REPEATS) return this.add(key);
    this.retrying.add(key);
    this.addAfter(key, exponentialDelay(repeats - FREE_REPEATS, REPEAT_BACKOFF));
  }

  private fail(key: string, thrown: unknown): void {
    const isRefusal = thrown instanceof Refusal;
    const error = isRefusal ? thrown.error : thrown;
    const failures = (this.failures.get(key) ?? 0) + 1;
    const isFinal = !isRefusal && isObject(error) && error.retryable === false;
    const givesUp = isFinal || this.phase.name !== "running" || failures > (this.options.maxRetries ?? Infinity);
    this.repeats.delete(key);
    if (givesUp) this.failures.delete(key);
    else this.failures.set(key, failures);
    if (givesUp || isRefusal) this.retrying.delete(key);
    else this.retrying.add(key);
    const retryInMs = givesUp ? undefined : this.retry(key, failures, isRefusal);
    try {
      this.options.onFailure?.({ key, error, failures, retryInMs });
    } catch {
      // A broken observer must not cost a worker.
    }
  }

  /** Queues the key once it has both waited out its backoff and had its turn. Returns how long that will take. */
  private retry(key: string, failures: number, isRefusal: boolean): number {
    // A key that changed meanwhile runs again at once.
    if (this.dirty.has(key)) {
      this.add(key);
      return 0;
    }
    const { baseDelayMs = 5, maxDelayMs = 300_000 } = this.options.backoff ?? {};
    const firstMs = isRefusal ? Math.max(baseDelayMs, FIRST_DELAY_AFTER_REFUSAL_MS) : baseDelayMs;
    const backoffMs = exponentialDelay(failures, { baseDelayMs: firstMs, maxDelayMs });
    const failedAt = this.clock.now();
    const onTurn = (): void => this.addAfter(key, backoffMs - Math.max(0, this.clock.now() - failedAt));
    return Math.max(backoffMs, this.limiter.request(key, failures === 1 ? "normal" : "low", onTurn));
  }
}
