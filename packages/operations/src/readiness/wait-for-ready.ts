import { podReasons, podsOf } from "@deploywright/core";
import {
  DeploywrightError,
  describeRef,
  getIn,
  hasReason,
  type KubeObject,
  type ObjectInput,
  type Readiness,
  readinessOf,
  type Ref,
  refOf,
} from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import type { Client, Lister, Watcher } from "../port/ports.js";
import { listAll, readObject } from "../port/read.js";
import { assertTarget } from "../port/target.js";
import { assertStillThere, expectationOf, whyStatusIsOld } from "../rollout/wait.js";
import { linkSignals, untilAborted } from "../time/abort.js";
import { clockOf } from "../time/clock.js";
import { follow, type Followed, type Timing, type WaitOptions } from "../wait/follow.js";
import { progressReporter, type ReadinessListener } from "./progress.js";

/** Options of {@link waitForReady}. */
export type WaitForReadyOptions = Omit<WaitOptions, "onProgress"> & {
  /** For an object that states none. */
  namespace?: string;
  /** Called with each object's first readiness, and with each change. */
  onProgress?: ReadinessListener;
};

type Reader = Pick<Client, "get"> & Partial<Watcher & Lister>;

const EXPLAINING_MS = 2000;
const EXPLAINED_AT_ONCE = 8;
const MOST_LISTED = 5;

/**
 * Resolves with the objects, in the order given, once `readinessOf` has found each of them ready. It needs only `get`,
 * reads past any cache, wakes at once where the client can watch, and waits through a server's outage. Given the object
 * that a write returned, it accepts no status from before that write.
 *
 * Rejects at the first failure with `RolloutFailed`; with `Timeout`, which says where the objects stood; with `NotFound`
 * or `Terminating` if one is or goes missing; or with the signal's reason. Where the client can list pods, the first
 * two give the pods' own reasons.
 *
 * @example
 * const { object } = await reconcile(client, migrationJob);
 * await waitForReady(client, [object], { timeoutMs: 300_000 });
 */
export async function waitForReady(
  client: Pick<Client, "get"> & Partial<Watcher & Lister>,
  objects: readonly (ObjectInput | Ref)[],
  options: WaitForReadyOptions = {},
): Promise<KubeObject[]> {
  if (!Array.isArray(objects)) throw new DeploywrightError("BadRequest", "waitForReady takes an array of objects");
  const targets = objects.map((known: ObjectInput | Ref) => ({ ref: refOfTarget(known, options.namespace), known }));
  const outcomes = await awaitReady(client, targets, options, options.onProgress);
  const errors = outcomes.flatMap(({ error }) => (error === undefined ? [] : [error]));
  if (errors.length === 0) return outcomes.map(({ object }) => object!);
  if (errors.length === 1) throw errors[0];
  // Only a timeout fails several at once.
  const listed = errors.slice(0, MOST_LISTED).map((error) => (error as Error).message);
  if (errors.length > MOST_LISTED) listed.push(`and ${errors.length - MOST_LISTED} more`);
  const message = `${errors.length} of ${objects.length} objects are not ready: ${listed.join(" | ")}`;
  throw new DeploywrightError("Timeout", message, { cause: new AggregateError(errors) });
}

function refOfTarget(target: ObjectInput | Ref, fallback: string | undefined): Ref {
  assertTarget(target);
  const {
    apiVersion,
    kind,
    name,
    namespace = fallback,
  } = "metadata" in target ? refOf(target as ObjectInput) : (target as Ref);
  if (typeof name === "string" && name !== "") return { apiVersion, kind, ...(namespace && { namespace }), name };
  throw new DeploywrightError("BadRequest", `cannot wait for a ${kind} without a name`, { field: "metadata.name" });
}

/** As {@link waitForReady}, but it gives each target's last state, and its error if it has one. */
export async function awaitReady(
  client: Reader,
  targets: readonly { ref: Ref; known: object | undefined }[],
  timing: Timing,
  onProgress: ReadinessListener | undefined,
): Promise<{ object: KubeObject | undefined; error: unknown }[]> {
  const { clock = clockOf(client) } = timing;
  const report = progressReporter(targets.length, onProgress);
  const subjects = targets.map(({ ref, known }): Followed & { object?: KubeObject } => {
    const expected = expectationOf(known);
    return {
      ref,
      async look(signal, lastEvent) {
        const live = await readObject(client, ref, { fresh: true, signal });
        const isGoing = live === undefined || live.metadata.deletionTimestamp !== undefined;
        const object = (isGoing ? endedBeforeDeletion(ref, live ?? lastEvent, expected.uid) : undefined) ?? live;
        if (object === undefined) throw missing(ref, known);
        assertStillThere(ref, object, expected);
        const lag = await whyStatusIsOld(client, object, expected, signal);
        signal.throwIfAborted();
        expected.uid = object.metadata.uid;
        this.object = object;
        const readiness = about(
          ref,
          lag ? { state: "progressing", message: lag } : readinessAt(ref, object, clock.now()),
        );
        const isReady = report(this, readiness);
        if (readiness.state === "failed") throw new DeploywrightError("RolloutFailed", `${readiness.message}.`);
        return isReady;
      },
    };
  });
  const failures = await follow(client, subjects, timing);
  const explained = await mapLimited(failures, EXPLAINED_AT_ONCE, async ({ subject, error }) => {
    return [subject, await withPodReasons(client, subject.ref, subject.object, error, timing)] as const;
  });
  const errors = new Map<Followed, unknown>(explained);
  return subjects.map((subject) => ({ object: subject.object, error: errors.get(subject) }));
}

/** A host may leave the kind out of what it returns. */
const readinessAt = ({ apiVersion, kind }: Ref, object: KubeObject, now?: number): Readiness =>
  readinessOf({ ...object, apiVersion, kind }, { now });

function about(ref: Ref, { state, message }: Readiness): Readiness {
  return { state, message: `${describeRef(ref)}: ${message.replace(/\.$/, "")}` };
}

const deletesItself = (object: unknown): boolean => getIn(object, ["spec", "ttlSecondsAfterFinished"]) != null;

function missing(ref: Ref, known: unknown): DeploywrightError {
  const hint = deletesItself(known) ? ". If it has finished, its ttlSecondsAfterFinished was too short to see how" : "";
  return new DeploywrightError("NotFound", `${describeRef(ref)} does not exist${hint}`);
}

/** An object that is deleted as soon as it has finished, as its last state shows it. */
function endedBeforeDeletion(ref: Ref, last: KubeObject | undefined, uid: unknown): KubeObject | undefined {
  if (!deletesItself(last) || last!.metadata.uid !== uid) return undefined;
  const { deletionTimestamp: _, ...metadata } = last!.metadata;
  const object = { ...last!, metadata };
  return readinessAt(ref, object).state === "progressing" ? undefined : object;
}

async function withPodReasons(
  client: Reader,
  ref: Ref,
  object: KubeObject | undefined,
  error: unknown,
  { signal, clock = clockOf(client) }: Timing,
): Promise<unknown> {
  if (object === undefined || !hasReason(error, "RolloutFailed", "Timeout")) return error;
  const query = podsOf(ref, object);
  const stop = linkSignals(signal);
  const cancel = clock.setTimer(EXPLAINING_MS, () => stop.abort());
  try {
    const list = async () =>
      query && client.list ? (await listAll(client as Lister, query, { signal: stop.signal })).items : [];
    const reasons = podReasons({ ...object, kind: ref.kind }, await untilAborted(list(), stop.signal));
    if (reasons.length === 0) return error;
    return new DeploywrightError(error.reason, `${error.message} ${reasons.join("; ")}`, { cause: error });
  } catch {
    // The reasons are a courtesy, and the error stands without them.
    signal?.throwIfAborted();
    return error;
  } finally {
    cancel();
    stop.release();
  }
}
