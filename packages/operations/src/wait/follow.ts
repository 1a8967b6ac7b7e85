import type { RolloutStatus } from "@deploywright/core";
import { DeploywrightError, describeRef, type KubeObject, type Ref } from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import type { Watcher } from "../port/ports.js";
import { linkSignals, onAbort } from "../time/abort.js";
import { type Clock, clockOf } from "../time/clock.js";
import { Changes } from "./changes.js";

/** Options of `waitForRollout`. All but `onProgress` are those of every wait. */
export type WaitOptions = {
  /** Called with the first status, and with each that differs from the one before. */
  onProgress?: (status: RolloutStatus) => void;
  /** Default: no limit. With 0 it looks once. */
  timeoutMs?: number;
  /** The longest time between two reads. Default 1 s, or 15 s while a watch reports changes. */
  pollIntervalMs?: number;
  /** Aborting it ends the wait, which rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Default: the client's `clock` if it has one, as a test cluster's does, else the system's. */
  clock?: Clock;
};

/** `since` is when the time of `timeoutMs` began, if before this wait. */
export type Timing = Omit<WaitOptions, "onProgress"> & { since?: number };

/** One object that is waited for. */
export type Followed = {
  readonly ref: Ref;
  /** Reads it, and says whether the wait for it is over. `lastEvent` is what a watch last showed under its name. */
  look(signal: AbortSignal, lastEvent: KubeObject | undefined): Promise<boolean>;
  /** Where it stood at the last look, for the error of a timeout. A server's outage, which is waited through, sets it too. */
  standing?: string;
};

/** An object whose wait ended badly. */
export type Failure<T> = { readonly subject: T; readonly error: unknown };

/** How long the one look may take that a wait gets when its time ran out before it began. */
const LAST_LOOK_MS = 5000;
const READS_AT_ONCE = 8;

function checkTiming({ timeoutMs = Infinity, pollIntervalMs = Infinity }: Timing): void {
  if (typeof timeoutMs === "number" && timeoutMs >= 0 && pollIntervalMs > 0) return;
  throw new DeploywrightError("BadRequest", "timeoutMs must be 0 or more, and pollIntervalMs more than 0");
}

/**
 * Looks at each object, and again whenever it may have changed. It ends at the first look that throws, and resolves
 * with that failure; or when time runs out, with a `Timeout` for each that was not over. It rejects only for an abort.
 */
export async function follow<T extends Followed>(
  client: Partial<Watcher>,
  subjects: readonly T[],
  options: Timing,
): Promise<Failure<T>[]> {
  const { timeoutMs = Infinity, signal, clock = clockOf(client) } = options;
  checkTiming(options);
  signal?.throwIfAborted();

  const leftMs = Math.max(0, timeoutMs - (options.since === undefined ? 0 : clock.now() - options.since));
  const pending = new Set(subjects);
  let failure: Failure<T> | undefined;
  const stop = linkSignals(signal);
  const stopped = new Promise<void>((resolve) => onAbort(stop.signal, resolve));
  const halt = (): void => stop.abort();
  const limitMs = timeoutMs === 0 ? Infinity : leftMs || LAST_LOOK_MS;
  const cancelTimeout = limitMs < Infinity ? clock.setTimer(limitMs, halt) : undefined;
  const changes = new Changes(client, pending, clock, options.pollIntervalMs, stop.signal);

  async function look(subject: T): Promise<void> {
    if (stop.signal.aborted) return;
    try {
      if (await subject.look(stop.signal, changes.lastEvents.get(subject))) pending.delete(subject);
    } catch (error) {
      if (stop.signal.aborted) return;
      if (isOutage(error)) subject.standing = error.message;
      else {
        failure = { subject, error };
        halt();
      }
    }
  }
  async function lookUntilOver(): Promise<void> {
    for (let due = subjects; !stop.signal.aborted; due = await changes.next()) {
      await mapLimited(due, READS_AT_ONCE, look);
      if (pending.size === 0 || leftMs === 0 || stop.signal.aborted) return;
    }
  }

  try {
    // A host that ignores signals cannot hold the caller past the timeout.
    await Promise.race([lookUntilOver(), stopped]);
    signal?.throwIfAborted();
    return failure ? [failure] : [...pending].map((subject) => ({ subject, error: timeout(subject, timeoutMs) }));
  } finally {
    cancelTimeout?.();
    stop.release();
    halt();
  }
}

function timeout({ ref, standing }: Followed, timeoutMs: number): DeploywrightError {
  const where = standing ?? `${describeRef(ref)}: the host has not answered`;
  return new DeploywrightError("Timeout", `${where}. Gave up waiting after ${timeoutMs} ms.`);
}

function isOutage(error: unknown): error is DeploywrightError {
  return error instanceof DeploywrightError && error.retryable && (error.code >= 500 || error.code === 429);
}
