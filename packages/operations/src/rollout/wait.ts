import {
  deploymentRevision,
  ROLLING_KINDS,
  type RolloutStatus,
  rolloutStatus,
  timedOutReplicaSet,
  updatesOnDelete,
} from "@deploywright/core";
import {
  DeploywrightError,
  describeRef,
  formatFieldSelector,
  getIn,
  hasReason,
  type KubeObject,
  type Ref,
  unwrap,
} from "@deploywright/model";
import type { Client, Watcher } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { linkSignals, onAbort, untilAborted } from "../time/abort.js";
import { type Clock, clockOf } from "../time/clock.js";
import { readExisting, targetRef, type WorkloadTarget } from "./target.js";

/** Options of {@link waitForRollout}. */
export type WaitOptions = {
  /** Called with the first status, and with each that differs from the one before. */
  onProgress?: (status: RolloutStatus) => void;
  /** Default: no limit. With 0 it looks once. */
  timeoutMs?: number;
  /** The longest time between two reads. Default 1 s, or 15 s while a watch reports changes. */
  pollIntervalMs?: number;
  signal?: AbortSignal;
  /** Default: the client's `clock` if it has one, as a test cluster's does, else the system's. */
  clock?: Clock;
};

type Reader = Pick<Client, "get">;

const POLL_MS = 1000;
const POLL_BESIDE_WATCH_MS = 15_000;

/**
 * Resolves with the workload once its rollout is complete. It waits through a pause and through a server's outage.
 * Given the object that a write returned, it accepts no status from before that write.
 *
 * Rejects with `RolloutFailed`; `Timeout`, which says where the rollout stood; `NotFound` or `Terminating` if the
 * workload is or goes missing; `Unsupported` if OnDelete leaves old pods in place; or the signal's reason.
 */
export async function waitForRollout(
  client: Pick<Client, "get"> & Partial<Watcher>,
  target: WorkloadTarget,
  options: WaitOptions = {},
): Promise<KubeObject> {
  const { timeoutMs = Infinity, signal, clock = clockOf(client) } = options;
  const ref = targetRef(target, ROLLING_KINDS, "wait for a rollout");
  if (!(timeoutMs >= 0) || !((options.pollIntervalMs ?? POLL_MS) > 0)) {
    throw new DeploywrightError("BadRequest", "timeoutMs must be 0 or more, and pollIntervalMs more than 0");
  }
  signal?.throwIfAborted();

  const stop = linkSignals(signal);
  let standing = `${describeRef(ref)}: the host has not answered`;
  const timeOut = (): void =>
    stop.abort(new DeploywrightError("Timeout", `${standing}. Gave up waiting after ${timeoutMs} ms.`));
  const cancelTimeout = timeoutMs > 0 && timeoutMs < Infinity ? clock.setTimer(timeoutMs, timeOut) : undefined;

  async function follow(): Promise<KubeObject> {
    const expected = { uid: getIn(target, ["metadata", "uid"]), generation: getIn(target, ["metadata", "generation"]) };
    const nextChange =
      timeoutMs === 0 ? async () => timeOut() : changesOf(client, ref, clock, options.pollIntervalMs, stop.signal);
    for (let reported: string | undefined; ; await nextChange()) {
      stop.signal.throwIfAborted();
      const seen = await observe(client, ref, expected, stop.signal).catch((error: unknown) => {
        if (!isOutage(error)) throw error;
        standing = error.message;
      });
      stop.signal.throwIfAborted();
      if (seen === undefined) continue;
      const { workload, status } = seen;
      expected.uid = workload.metadata.uid;
      standing = status.message;
      if (standing !== reported) options.onProgress?.(status);
      reported = standing;
      if (status.state === "complete") return workload;
      if (status.state === "failed") throw new DeploywrightError("RolloutFailed", `${standing}. Fix it, or undo it.`);
      if (status.state === "paused" && updatesOnDelete(workload)) {
        const message = `${standing}. Delete the old pods, or use RollingUpdate.`;
        throw new DeploywrightError("Unsupported", message, { field: "spec.updateStrategy.type" });
      }
    }
  }

  try {
    // A host that ignores signals cannot hold the caller past the timeout.
    return await untilAborted(follow(), stop.signal);
  } finally {
    cancelTimeout?.();
    stop.release();
    stop.abort();
  }
}

function isOutage(error: unknown): error is DeploywrightError {
  return error instanceof DeploywrightError && error.retryable && (error.code >= 500 || error.code === 429);
}

async function observe(
  client: Reader,
  ref: Ref,
  expected: { uid: unknown; generation: unknown },
  signal: AbortSignal,
): Promise<{ workload: KubeObject; status: RolloutStatus }> {
  const workload = await readExisting(client, ref, { fresh: true, signal });
  const { uid, generation = Infinity, deletionTimestamp } = workload.metadata;
  const subject = describeRef(ref);
  if (expected.uid && uid && uid !== expected.uid) {
    throw new DeploywrightError("NotFound", `${subject} was deleted, and another object now has its name`);
  }
  if (deletionTimestamp) throw new DeploywrightError("Terminating", `${subject} is being deleted`);

  const waiting = (what: string) => ({
    workload,
    status: { state: "progressing" as const, message: `${subject}: waiting for ${what}` },
  });
  if (generation < Number(expected.generation)) return waiting("the host to show the latest spec");
  const status = rolloutStatus(workload);
  const isOldFailure = status.state === "failed" && (await blamesEarlierRevision(client, workload, signal));
  return isOldFailure ? waiting("progress; the missed deadline was an earlier revision's") : { workload, status };
}

async function blamesEarlierRevision(client: Reader, workload: KubeObject, signal: AbortSignal): Promise<boolean> {
  const name = timedOutReplicaSet(workload);
  if (name === undefined) return false;
  const ref = { apiVersion: "apps/v1", kind: "ReplicaSet", namespace: workload.metadata.namespace, name };
  const blamed = await readObject(client, ref, { fresh: true, signal }).catch((error: unknown) => {
    // Waiting does not demand the right to read ReplicaSets.
    if (!hasReason(error, "Forbidden")) throw error;
  });
  return blamed != null && (deploymentRevision(blamed) ?? Infinity) < (deploymentRevision(workload) ?? 0);
}

/**
 * Makes a function that resolves when the object may have changed since it last resolved. A watch only wakes
 * the reader, so one that fails, stalls or replays old events costs time and never gives a wrong answer.
 */
function changesOf(
  client: Partial<Watcher>,
  { name, ...query }: Ref,
  clock: Clock,
  pollIntervalMs: number | undefined,
  signal: AbortSignal,
): () => Promise<void> {
  let watching = false;
  let missed = false;
  let wake: (() => void) | undefined;
  const notify = (): void => {
    if (wake === undefined) missed = true;
    else wake();
  };
  onAbort(signal, notify);

  async function watch(): Promise<void> {
    const fieldSelector = unwrap(formatFieldSelector({ "metadata.name": name }));
    for await (const { type } of client.watch?.({ ...query, fieldSelector }, { signal }) ?? []) {
      if (signal.aborted) return;
      watching = true;
      if (type !== "BOOKMARK") notify();
    }
  }
  const fallBackToPolling = (): void => {
    if (watching) notify();
    watching = false;
  };

  let started = false;
  return async () => {
    if (!started) watch().then(fallBackToPolling, fallBackToPolling);
    started = true;
    if (!missed) {
      await new Promise<void>((resolve) => {
        const cancel = clock.setTimer(pollIntervalMs ?? (watching ? POLL_BESIDE_WATCH_MS : POLL_MS), notify);
        wake = () => {
          wake = undefined;
          cancel();
          resolve();
        };
      });
    }
    missed = false;
  };
}
