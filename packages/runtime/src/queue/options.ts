import type { Clock } from "@deploywright/operations";

/** What a piece of work may return, to run again after a delay even if nothing changes. */
export type Requeue = {
  /** 0 or less means at once. After ten of those in a row the delay grows, up to a second, so it is no busy loop. */
  readonly requeueAfterMs?: number | undefined;
};

/** How failed work is tried again. An error of your own with `retryable: false` never is. */
export type RetryOptions = {
  /** Retries after a first failure, before the key is left until it is added again. Default: no limit. */
  readonly maxRetries?: number;
  /** One key's delay doubles with each failure in a row. Defaults: from 5 ms up to 5 minutes. */
  readonly backoff?: { readonly baseDelayMs?: number; readonly maxDelayMs?: number };
  /**
   * The limit on retries of all keys together. Defaults: 10 a second, after a burst of 100. A retry that succeeds does
   * not count, and a key's first retry goes ahead of those that keep failing.
   */
  readonly rateLimit?: { readonly perSecond?: number; readonly burst?: number };
};

/** One failure of a key. Without `retryInMs`, it will not be retried. Under the rate limit it is an estimate. */
export type WorkFailure = { key: string; error: unknown; failures: number; retryInMs: number | undefined };

/** Options of {@link createWorkQueue}. */
export type WorkQueueOptions = RetryOptions & {
  /** Does the work for one key. Throwing means that it failed. */
  process(key: string): Promise<Requeue | void> | Requeue | void;
  /** How many keys are processed at once. Default: 1. */
  readonly concurrency?: number;
  /** Hears of each failure of `process`, and whether it will be retried. */
  onFailure?(failure: WorkFailure): void;
  /** Times the delays. Default: the system's. */
  readonly clock?: Clock;
};

/**
 * How many keys wait for a worker, are being processed, wait for a time, and are to be tried again soon.
 * One that waits for a server to change its refusal is only `delayed`.
 */
export type QueueCounts = { queued: number; running: number; delayed: number; retrying: number };
