import {
  checkOptions,
  DEFAULT_FIELD_MANAGER,
  identify,
  isObjectAt,
  type Plan,
  type PlanOptions,
  type Report,
  triggerSourceRefs,
} from "@deploywright/core";
import {
  clone,
  describeRef,
  type KubeObject,
  type ObjectInput,
  type Ref,
  type Stored,
  unwrap,
} from "@deploywright/model";
import { hooksOf } from "../port/hooks.js";
import type { Logger } from "../port/logger.js";
import type { Client, Deleter, GetOptions, WriteOptions } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";
import { carryOut, reportOf } from "./carry-out.js";
import { recall, remember } from "./memory.js";
import { decideWithServer } from "./quiet.js";
import { asWire, send } from "./send.js";
import { assertCanCheck, decideChecked } from "./server-check.js";
import type { Host, Subject } from "./subject.js";

/** Options of {@link reconcile}. */
export type ReconcileOptions = PlanOptions & {
  /** Read and plan, but write nothing. */
  readonly dryRun?: boolean | undefined;
  /**
   * `"server"`: ask the server by dry run before any write, or in place of it. Its verdict replaces ours, its warnings
   * are passed on, and an unknown field is an error. The client must be a `DryRunner`. A delete is not asked about.
   */
  readonly check?: "server" | undefined;
  /** Aborting it rejects the call with the signal's reason. A write that was already sent may still be applied. */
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
 * A recreate loses nothing. A client that can dry-run has the server judge the new object before the old one goes, which
 * also finds an immutable change that only the server knows. Once the delete is done, only the create is retried, for up
 * to 30 s. A StatefulSet keeps its claims, and the pods that the new one can adopt. But a crash between the delete and
 * the create loses a replica count that you do not declare, and leaves pods that cannot be adopted in place.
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
export function reconcile(
  client: Host,
  desired: ObjectInput,
  options: ReconcileOptions = {},
): Promise<MaybeReconciled<KubeObject>> {
  return reconcileOne(client, desired, options);
}

/** What a set adds to the reconcile of one of its members. */
export type Membership = {
  /** What is declared, given what is live. */
  declare(live: KubeObject | undefined): ObjectInput;
  /** What takes the place of a delete that the set does not allow, and the update that goes with it. */
  spare(live: KubeObject | undefined): { report: Report; release?: KubeObject } | undefined;
  onPlan(planned: Plan<KubeObject>, live: KubeObject | undefined): void;
  /** The set has just changed its kind's schema, which may have made room for a field that was dropped. */
  readonly hasNewSchema: boolean;
};

/** {@link reconcile}, as a set calls it. */
export async function reconcileOne(
  client: Host,
  desired: ObjectInput,
  given: ReconcileOptions,
  membership?: Membership,
): Promise<MaybeReconciled<KubeObject>> {
  const hooks = hooksOf(client);
  checkOptions(given);
  const { signal, dryRun, check, logger } = given;
  assertCanCheck(client, check);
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
    const subject: Subject = {
      client,
      ref,
      kind,
      desired: membership?.declare(live) ?? desired,
      live,
      options,
      writing,
    };
    const spared = membership?.spare(live);
    if (spared) {
      if (spared.release && !dryRun) await send(subject, "update", spared.release);
      hooks.onWarnings?.(ref, spared.report.warnings);
      return spared.report;
    }
    if (membership?.hasNewSchema) remember(subject, live, { ...recall(subject), offered: undefined });

    const decision = await (check ? decideChecked(subject, dryRun === true) : decideWithServer(subject));
    membership?.onPlan(decision.plan, live);
    const written = dryRun ? undefined : await carryOut(subject, decision, check !== undefined);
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
