import {
  checkOptions,
  DEFAULT_FIELD_MANAGER,
  type DeleteTarget,
  identify,
  isObjectAt,
  type Decision,
  type Hints,
  stubsBlamedFor,
  type PlanOptions,
  type Report,
  triggerSourceRefs,
} from "@deploywright/core";
import {
  clone,
  DeploywrightError,
  describeRef,
  hasReason,
  type KubeObject,
  type ObjectInput,
  type Ref,
  type Stored,
  unwrap,
} from "@deploywright/model";
import { hooksOf } from "../port/hooks.js";
import { callHost } from "../port/host-error.js";
import type { Logger } from "../port/logger.js";
import type { Client, Deleter, GetOptions, WriteOptions } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";
import { assertDigitsKept } from "../port/write.js";
import { acceptAnswer, decideWithServer, offerAgain } from "./quiet.js";
import { asWire, send } from "./send.js";
import type { Subject } from "./subject.js";

/** Options of {@link reconcile}. */
export type ReconcileOptions = PlanOptions & {
  /** Read and plan, but write nothing. */
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gets a line per write, with the changed paths and none of their values. */
  readonly logger?: Logger | undefined;
};

/** What {@link reconcile} did, and the object as it now is. `object` holds a Secret's values; the rest is safe to log. */
export type Reconciled<T> = Report & { object: Stored<T> };

/** A {@link Reconciled} whose object may not exist: it was deleted, or a dry run did not create it. */
export type MaybeReconciled<T> = Report & { object?: Stored<T> };

/**
 * Makes one object what `desired` says: one read, `plan`, and a write guarded by that read's resourceVersion. When it
 * loses a race it reads past any cache and plans again, eight times at most.
 *
 * Guarantees: in shared mode, by the third call with the same input nothing is sent, whatever the server drops, defaults
 * or rewrites, a Secret's values aside. Where its answer differs from what the next plan would want, a second write
 * stores digests of the difference in the annotation `stored.deploywright/<fieldManager>`. Its failure is never the caller's.
 * In exclusive mode, and where that annotation is refused, the process keeps the digests instead.
 *
 * Caveats: each process sends a dropped field once more, by dry run if the client can, in case the server has been upgraded.
 *
 * @example
 * const { action, object } = await reconcile(client, deployment, { owner: webApp });
 */
export function reconcile<T extends ObjectInput>(
  client: Client,
  desired: T,
  options?: ReconcileOptions & { readonly enabled?: true; readonly onImmutable?: "fail"; readonly dryRun?: false },
): Promise<Reconciled<T>>;
/** To recreate, the client must be able to delete. */
export function reconcile<T extends ObjectInput>(
  client: Client & Deleter,
  desired: T,
  options: ReconcileOptions & { readonly enabled?: true; readonly dryRun?: false },
): Promise<Reconciled<T>>;
/** A dry run of an object that does not exist returns no object. */
export function reconcile<T extends ObjectInput>(
  client: Client,
  desired: T,
  options: ReconcileOptions & ({ readonly dryRun: true } | { readonly enabled?: true; readonly onImmutable?: "fail" }),
): Promise<MaybeReconciled<T>>;
/** With `enabled: false` the object is deleted, and none is returned. */
export function reconcile<T extends ObjectInput>(
  client: Client & Deleter,
  desired: T,
  options?: ReconcileOptions,
): Promise<MaybeReconciled<T>>;
export async function reconcile(
  client: Client & Partial<Deleter>,
  desired: ObjectInput,
  given: ReconcileOptions = {},
): Promise<MaybeReconciled<KubeObject>> {
  const hooks = hooksOf(client);
  checkOptions(given);
  const { signal, dryRun, logger } = given;
  const fieldManager = given.fieldManager ?? client.fieldManager ?? DEFAULT_FIELD_MANAGER;
  const settings: PlanOptions = Object.assign({}, given, { fieldManager, catalog: given.catalog ?? hooks.catalog });
  const { ref, kind } = identify(desired, settings);
  const sourceRefs = settings.rolloutTriggers ? unwrap(triggerSourceRefs(desired, settings)) : [];
  const writing: WriteOptions = signal ? { fieldManager, signal } : { fieldManager };

  return retryOnConflict(async (fresh) => {
    const reading: GetOptions = {};
    if (fresh) reading.fresh = true;
    if (signal) reading.signal = signal;
    const lent = fresh ? undefined : hooks.peek?.(ref);
    const live = lent ?? (await readObject(client, ref, reading));
    const options =
      sourceRefs.length > 0
        ? { ...settings, sources: await readSources(client, sourceRefs, settings.sources ?? [], reading) }
        : settings;
    const subject: Subject = { client, ref, kind, desired, live, options, writing };

    const decision = await decideWithServer(subject);
    const written = dryRun ? undefined : await carryOut(subject, decision);
    const result: MaybeReconciled<KubeObject> = written ?? reportOf(decision.plan);
    const { action, changes, rollout, warnings } = result;
    if (warnings.length > 0) hooks.onWarnings?.(ref, warnings);
    if (written && action !== "none")
      logger?.info(
        { object: describeRef(ref), action, paths: changes.map(({ path }) => path), rollout, warnings },
        "reconciled",
      );
    if (written || !live) return result;
    if (lent) return withCopyOnDemand(result, lent);
    result.object = asWire(live);
    return result;
  }, signal);
}

function reportOf({ action, changes, rollout, overridden, warnings }: Report): Report {
  return { action, changes, rollout, overridden, warnings };
}

async function readSources(
  client: Client,
  refs: readonly Ref[],
  known: NonNullable<PlanOptions["sources"]>,
  reading: GetOptions,
): Promise<PlanOptions["sources"]> {
  const read = async (ref: Ref): Promise<KubeObject | undefined> => {
    const source = await readObject(client, ref, { ...reading, triggerSource: true });
    // A host may leave the kind out of what it returns, and `plan` finds a source by it.
    return source && { ...source, kind: ref.kind };
  };
  const unknown = refs.filter((ref) => !known.some((source) => isObjectAt(source, ref)));
  return [...known, ...(await Promise.all(unknown.map(read)))];
}

/** A cache's own object must not reach the caller, and most callers never look at it. */
function withCopyOnDemand(
  { action, changes, rollout, overridden, warnings }: Report,
  lent: KubeObject,
): Reconciled<KubeObject> {
  let copy: KubeObject | undefined;
  return {
    action,
    changes,
    rollout,
    overridden,
    warnings,
    get object() {
      return (copy ??= clone(lent));
    },
    set object(value) {
      copy = value;
    },
  };
}

/** Gives nothing if nothing was written. */
async function carryOut(
  subject: Subject,
  decision: Decision,
  hints: Hints = {},
): Promise<MaybeReconciled<KubeObject> | undefined> {
  const { plan: planned, dropped, stubs = [] } = decision;
  const report = reportOf(planned);
  if (planned.action === "none") return dropped === undefined ? undefined : offerAgain(subject, dropped, report);

  subject.writing.signal?.throwIfAborted();
  if (planned.action === "recreate") assertDigitsKept(planned.body, subject.desired);
  if ("target" in planned) await remove(subject.client, planned.target, subject.writing.signal);
  if (!("body" in planned)) return report;
  let object: KubeObject;
  try {
    object = await send(subject, planned.action === "update" ? "update" : "create", planned.body);
  } catch (error) {
    // Without a schema, only the server knows that a stub cannot stand.
    const blamed = hasReason(error, "Invalid") ? stubsBlamedFor(error, stubs, hints) : undefined;
    if (!blamed) throw error;
    return carryOut(subject, await decideWithServer(subject, blamed), blamed);
  }
  return acceptAnswer(subject, planned.body, { ...report, object }, dropped !== undefined);
}

async function remove(
  client: Partial<Deleter>,
  { uid, resourceVersion, ...ref }: DeleteTarget,
  signal: AbortSignal | undefined,
): Promise<void> {
  const deleteObject = client.delete?.bind(client);
  if (!deleteObject)
    throw new DeploywrightError(
      "Unsupported",
      `${describeRef(ref)} must be deleted, but the client has no delete method`,
    );
  try {
    await callHost("delete", ref, () =>
      deleteObject(ref, { uid, resourceVersion, propagation: "Background", ...(signal && { signal }) }),
    );
  } catch (error) {
    if (!hasReason(error, "NotFound")) throw error;
  }
}
