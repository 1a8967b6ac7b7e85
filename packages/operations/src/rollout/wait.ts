import { ROLLING_KINDS, rolloutStatus, timedOutReplicaSet } from "@deploywright/core";
import {
  deploymentRevision,
  DeploywrightError,
  describeRef,
  getIn,
  hasReason,
  type KubeObject,
  type Ref,
  updatesOnDelete,
} from "@deploywright/model";
import type { Client, Watcher } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { follow, type Followed, type WaitOptions } from "../wait/follow.js";
import { readExisting, targetRef, type WorkloadTarget } from "./target.js";

type Reader = Pick<Client, "get">;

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
  const ref = targetRef(target, ROLLING_KINDS, "wait for a rollout");
  const expected = expectationOf(target);
  let complete: KubeObject | undefined;
  let reported: string | undefined;
  const rollout: Followed = {
    ref,
    async look(signal) {
      const workload = await readExisting(client, ref, { fresh: true, signal });
      assertStillThere(ref, workload, expected);
      const lag = await whyStatusIsOld(client, workload, expected, signal);
      signal.throwIfAborted();
      const status = lag
        ? ({ state: "progressing", message: `${describeRef(ref)}: ${lag}` } as const)
        : rolloutStatus(workload);
      const { state, message } = status;
      expected.uid = workload.metadata.uid;
      this.standing = message;
      if (message !== reported) options.onProgress?.(status);
      reported = message;
      if (state === "failed") throw new DeploywrightError("RolloutFailed", `${message}. Fix it, or undo it.`);
      if (state === "paused" && updatesOnDelete(workload)) {
        const advice = "Delete the old pods, or use RollingUpdate.";
        throw new DeploywrightError("Unsupported", `${message}. ${advice}`, { field: "spec.updateStrategy.type" });
      }
      complete = workload;
      return state === "complete";
    },
  };
  const [failure] = await follow(client, [rollout], options);
  if (failure) throw failure.error;
  return complete!;
}

/** What a wait knows of its object beforehand. */
export type Expectation = { uid: unknown; readonly generation: unknown };

export const expectationOf = (target: unknown): Expectation => ({
  uid: getIn(target, ["metadata", "uid"]),
  generation: getIn(target, ["metadata", "generation"]),
});

/** Throws if the object that is waited for was replaced, or is being deleted. */
export function assertStillThere(ref: Ref, { metadata }: KubeObject, expected: Expectation): void {
  if (expected.uid && metadata.uid && metadata.uid !== expected.uid) {
    throw new DeploywrightError("NotFound", `${describeRef(ref)} was deleted, and another object now has its name`);
  }
  if (metadata.deletionTimestamp) throw new DeploywrightError("Terminating", `${describeRef(ref)} is being deleted`);
}

/** What to wait for, if an object's status is not yet about the spec that is expected. */
export async function whyStatusIsOld(
  client: Reader,
  object: KubeObject,
  expected: Expectation,
  signal: AbortSignal,
): Promise<string | undefined> {
  if ((object.metadata.generation ?? Infinity) < Number(expected.generation))
    return "waiting for the host to show the latest spec";
  if (!(await blamesEarlierRevision(client, object, signal))) return undefined;
  return "waiting for progress; the missed deadline was an earlier revision's";
}

async function blamesEarlierRevision(client: Reader, workload: KubeObject, signal: AbortSignal): Promise<boolean> {
  const name = timedOutReplicaSet(workload);
  if (name === undefined || rolloutStatus(workload).state !== "failed") return false;
  const ref = { apiVersion: "apps/v1", kind: "ReplicaSet", namespace: workload.metadata.namespace, name };
  const blamed = await readObject(client, ref, { fresh: true, signal }).catch((error: unknown) => {
    // Waiting does not demand the right to read ReplicaSets.
    if (!hasReason(error, "Forbidden")) throw error;
  });
  return blamed != null && (deploymentRevision(blamed) ?? Infinity) < (deploymentRevision(workload) ?? 0);
}
