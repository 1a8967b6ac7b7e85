import type { Clock } from "@deploywright/operations";

/** The delay doubles with each failure in a row, from `baseDelayMs` up to `maxDelayMs`. */
export function exponentialDelay(failures: number, limits: { baseDelayMs: number; maxDelayMs: number }): number {
  return Math.min(limits.baseDelayMs * 2 ** Math.min(failures - 1, 60), limits.maxDelayMs);
}

/** A token bucket. Each call of the result books the next free turn, and returns the time until it. */
export function createRateLimiter(clock: Clock, perSecond: number, burst: number): () => number {
  let tokens = burst;
  let filledAt = clock.now();
  return () => {
    if (perSecond === Infinity) return 0;
    const now = clock.now();
    tokens = Math.min(burst, tokens + (Math.max(0, now - filledAt) * perSecond) / 1000) - 1;
    filledAt = now;
    return tokens >= 0 ? 0 : (-tokens * 1000) / perSecond;
  };
}
