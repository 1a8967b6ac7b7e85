import { onAbort } from "./abort.js";

/** Time, as everything that waits sees it. Tests pass one that they control. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls back once after the delay. Returns a function that cancels it. */
  setTimer(delayMs: number, callback: () => void): () => void;
}

// setTimeout fires at once when given more than this.
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    let timer: ReturnType<typeof setTimeout>;
    const arm = (remainingMs: number): void => {
      const next = remainingMs > LONGEST_TIMEOUT_MS ? () => arm(remainingMs - LONGEST_TIMEOUT_MS) : callback;
      timer = setTimeout(next, Math.min(remainingMs, LONGEST_TIMEOUT_MS));
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};

/** The time that a client lives in. A test cluster's client has a clock of its own. */
export const clockOf = (client: object | undefined): Clock =>
  (client as { clock?: Clock } | undefined)?.clock ?? systemClock;

/** Resolves after the delay, or as soon as the signal aborts. It never rejects: check the signal afterwards. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      cancel();
      detach();
      resolve();
    };
    const cancel = clock.setTimer(delayMs, wake);
    const detach = onAbort(signal, wake);
  });
}
