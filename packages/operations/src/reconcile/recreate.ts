import { type DeleteTarget, isAllocationRefusal } from "@deploywright/core";
import {
  controllerOf,
  DeploywrightError,
  describeRef,
  hasReason,
  type KubeObject,
  printable,
  recreateRulesOf,
  type Ref,
} from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import { readObject } from "../port/read.js";
import { assertDigitsKept } from "../port/write.js";
import { clockOf, sleep } from "../time/clock.js";
import { deleteIfThere, deleterOf } from "./delete.js";
import { asWire, send } from "./send.js";
import type { Subject } from "./subject.js";

const CREATE_DEADLINE_MS = 30_000;
const DEADLINE_AFTER_ABORT_MS = 2000;
const DELETE_ATTEMPTS = 3;
const ATTEMPTS_WITHOUT_PAUSE = 3;
/** A host's own error says nothing of whether it will pass. */
const ATTEMPTS_ON_UNKNOWN_ERRORS = 5;
const LONGEST_PAUSE_MS = 1000;
const DEPENDENTS_AT_ONCE = 8;

/**
 * Deletes the live object, and creates `body`.
 *
 * Guarantees: once the delete may have been done, only the create is retried, with the same body, for up to 30 s, and
 * for up to 2 s after an abort. A StatefulSet's claims survive, and so do the pods that the new one can adopt.
 * Caveats: a crash between the two loses the live replica count, and leaves in place the pods that cannot be adopted.
 */
export async function recreate(
  subject: Subject,
  { target, body }: { target: DeleteTarget; body: KubeObject },
): Promise<{ object: KubeObject; warnings: string[] }> {
  const { client, ref, desired, writing } = subject;
  const deleter = deleterOf(client, ref);
  assertDigitsKept(body, desired);
  const { orphan, strays, warnings } = await readDependents(subject, body);
  writing.signal?.throwIfAborted();

  const { uid, resourceVersion } = target;
  const preconditions = { uid, resourceVersion, propagation: orphan ? "Orphan" : "Background" } as const;
  // Without the signal: the server may still carry out a delete that we have stopped waiting for.
  const doubt = await deleteOld(() => deleteIfThere(deleter, ref, preconditions, subject.live));
  const object = await createSuccessor(subject, body, doubt);

  // They hold the names of the new object's own.
  await mapLimited(strays, DEPENDENTS_AT_ONCE, async ({ uid, ...stray }) => {
    await deleteIfThere(deleter, stray, { uid }).catch((error: unknown) => {
      if (hasReason(error, "Conflict")) return;
      warnings.push(printable(`${describeRef(stray)} cannot be adopted, so delete it: ${(error as Error).message}`));
    });
  });
  return { object, warnings };
}

/** Whether an error shows that its request had no effect. */
const isRefusal = (error: unknown): boolean => error instanceof DeploywrightError && error.code < 500;

/**
 * Gives the error of a delete that may or may not have been done. One without an answer may yet arrive, after we have
 * seen the object stand and given up. So it is sent again, which its preconditions make safe.
 */
async function deleteOld(sendDelete: () => Promise<unknown>): Promise<{ error: unknown } | undefined> {
  let doubt: { error: unknown } | undefined;
  for (let attempts = 0; attempts < DELETE_ATTEMPTS; attempts++) {
    try {
      await sendDelete();
      return undefined;
    } catch (error) {
      if (doubt === undefined && isRefusal(error)) throw error;
      doubt = { error };
      if (!hasReason(error, "UnknownOutcome", "Timeout")) break;
    }
  }
  return doubt;
}

/** Whether the old object's dependents must outlive it, and which of them the new one cannot adopt. */
async function readDependents(
  { client, ref, live, writing }: Subject,
  body: KubeObject,
): Promise<{ orphan: boolean; strays: DeleteTarget[]; warnings: string[] }> {
  const rules = recreateRulesOf(ref).dependents;
  if (rules === undefined || live === undefined) return { orphan: false, strays: [], warnings: [] };
  const read = async (dependent: Ref) => {
    const object = await readObject(client, dependent, { fresh: true, signal: writing.signal });
    return object && controllerOf(object)?.uid === live.metadata.uid ? [{ dependent, object }] : [];
  };
  try {
    const owned = (await mapLimited(rules.refsOf(live), DEPENDENTS_AT_ONCE, read)).flat();
    const strays = owned
      .filter(({ object }) => !rules.canAdopt(body, object))
      .map(({ dependent, object }) => ({ ...dependent, uid: object.metadata.uid }));
    // Orphaning waits for the garbage collector, which a control plane for tests may lack.
    return { orphan: owned.length > 0 || rules.mayOwnOthers(live), strays, warnings: [] };
  } catch (error) {
    if (!hasReason(error, "Forbidden")) throw error;
    const warning = "Its pods could not be read, so all are kept. Delete any that its selector no longer matches";
    return { orphan: true, strays: [], warnings: [warning] };
  }
}

/** `doubt` is the error of a delete that may or may not have been done. */
async function createSuccessor(
  subject: Subject,
  body: KubeObject,
  doubt: { error: unknown } | undefined,
): Promise<KubeObject> {
  const { client, ref, live } = subject;
  // An abort must not fall between the delete and the create, so these requests do not carry the signal.
  const { signal, ...writing } = subject.writing;
  const unabortable = { ...subject, writing };
  const clock = clockOf(client);
  const read = () => readObject(client, ref, { fresh: true });
  let deadline = clock.now() + CREATE_DEADLINE_MS;
  let mayBeCreated = false;

  /** The new object, or an error that ends the recreate. What it throws may pass. */
  async function attempt(): Promise<{ object: KubeObject } | { error: unknown }> {
    if (doubt !== undefined) {
      const current = await read();
      if (current && current.metadata.uid === live?.metadata.uid && !current.metadata.deletionTimestamp) return doubt;
      doubt = undefined;
    }
    try {
      return { object: await send(unabortable, "create", body) };
    } catch (error) {
      mayBeCreated ||= !isRefusal(error);
      const current = hasReason(error, "AlreadyExists") ? await read() : undefined;
      if (current === undefined) throw error;
      if (current.metadata.deletionTimestamp)
        throw new DeploywrightError("Terminating", "The old object is still being deleted");
      const isOld = current.metadata.uid !== undefined && current.metadata.uid === live?.metadata.uid;
      return mayBeCreated && !isOld ? { object: asWire(current) } : { error };
    }
  }

  for (let attempts = 1; ; attempts++) {
    const outcome = await attempt().catch((error: unknown) => {
      if (signal?.aborted) deadline = Math.min(deadline, clock.now() + DEADLINE_AFTER_ABORT_MS);
      if (mayPass(error, attempts) && clock.now() < deadline) return undefined;
      signal?.throwIfAborted();
      throw notCreated(ref, error);
    });
    if (outcome !== undefined && "object" in outcome) return outcome.object;
    if (outcome !== undefined) throw outcome.error;
    if (attempts >= ATTEMPTS_WITHOUT_PAUSE) await sleep(clock, Math.min(5 * 2 ** attempts, LONGEST_PAUSE_MS));
  }
}

function mayPass(error: unknown, attempts: number): boolean {
  if (error instanceof DeploywrightError) return error.retryable || isAllocationRefusal(error);
  return attempts < ATTEMPTS_ON_UNKNOWN_ERRORS;
}

/** Never a lost race, after which a reconcile would plan again, and create the object without what it carries over. */
function notCreated(ref: Ref, error: unknown): unknown {
  if (!(error instanceof DeploywrightError)) return error;
  const message = `${describeRef(ref)} was deleted for a recreate, and the new one is yet to be created. ${error.message}`;
  if (hasReason(error, "Conflict", "AlreadyExists")) return new DeploywrightError("Timeout", message, { cause: error });
  const { reason, code, retryable, field, causes } = error as DeploywrightError;
  return new DeploywrightError(reason, message, { code, retryable, field, causes, cause: error });
}
