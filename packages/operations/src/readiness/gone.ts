import { describeRef, type Ref } from "@deploywright/model";
import type { Client, Watcher } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { type Failure, follow, type Followed, type Timing } from "../wait/follow.js";
import { progressReporter, type ReadinessListener } from "./progress.js";

/** Waits until objects whose deletion has begun are gone. */
export function awaitGone(
  client: Pick<Client, "get"> & Partial<Watcher>,
  refs: readonly Ref[],
  timing: Timing,
  onProgress: ReadinessListener | undefined,
): Promise<Failure<Followed>[]> {
  const report = progressReporter(refs.length, onProgress);
  const subjects = refs.map((ref): Followed => ({
    ref,
    async look(signal) {
      const live = await readObject(client, ref, { fresh: true, signal });
      signal.throwIfAborted();
      // One that is not terminating is a successor.
      if (!live?.metadata.deletionTimestamp)
        return report(this, { state: "ready", message: `${describeRef(ref)} is gone` });
      const finalizers = live.metadata.finalizers ?? [];
      const cause = finalizers.length > 0 ? `, held by the finalizer ${finalizers.join(", ")}` : "";
      return report(this, { state: "terminating", message: `${describeRef(ref)} is being deleted${cause}` });
    },
  }));
  return follow(client, subjects, timing);
}
