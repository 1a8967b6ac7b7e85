import {
  DEFAULT_FIELD_MANAGER,
  type DeleteTarget,
  identify,
  isObjectAt,
  plan,
  type Plan,
  type PlanOptions,
  type Report,
  triggerSourceRefs,
} from "@deploywright/core";
import {
  clone,
  DeploywrightError,
  describeRef,
  hasReason,
  isLeft,
  isObject,
  type KubeObject,
  type ObjectInput,
  type Ref,
  type Stored,
  toWire,
  unwrap,
} from "@deploywright/model";
import { hooksOf } from "../port/hooks.js";
import { callHost } from "../port/host-error.js";
import type { Logger } from "../port/logger.js";
import type { Client, Deleter, GetOptions, WriteOptions } from "../port/ports.js";
import { readObject } from "../port/read.js";
import { retryOnConflict } from "../port/retry.js";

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
 * Makes one object what `desired` says: one read, `plan`, and at most one write, guarded by that read's
 * resourceVersion. When it loses a race it reads past any cache and plans again, a bounded number of times.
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
  const { ref } = identify(desired, given);
  const { signal, dryRun, logger } = given;
  const fieldManager = given.fieldManager ?? client.fieldManager ?? DEFAULT_FIELD_MANAGER;
  const sourceRefs = given.rolloutTriggers ? unwrap(triggerSourceRefs(desired, given)) : [];

  return retryOnConflict(async (fresh) => {
    const reading: GetOptions = {};
    if (fresh) reading.fresh = true;
    if (signal) reading.signal = signal;
    const lent = fresh ? undefined : hooksOf(client).peek?.(ref);
    const live = lent ?? (await readObject(client, ref, reading));
    const options: Writable<PlanOptions> = Object.assign({}, given, { fieldManager });
    if (sourceRefs.length > 0) options.sources = await readSources(client, sourceRefs, given.sources ?? [], reading);
    const planned = unwrap(plan(desired, live, options)) as Plan<KubeObject>;
    const { action, changes, rollout, overridden, warnings } = planned;
    if (warnings.length > 0) hooksOf(client).onWarnings?.(ref, warnings);
    const result: MaybeReconciled<KubeObject> = { action, changes, rollout, overridden, warnings };
    if (action === "none" || dryRun) {
      if (live && !lent) result.object = asWire(live);
      return lent ? withCopyOnDemand(result, lent) : result;
    }

    signal?.throwIfAborted();
    const object = await carryOut(client, planned, ref, { fieldManager, ...(signal && { signal }) });
    logger?.info(
      { object: describeRef(ref), action, paths: changes.map(({ path }) => path), rollout, warnings },
      "reconciled",
    );
    return object ? { ...result, overridden: stillDiffering(desired, object, options), object } : result;
  }, signal);
}

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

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

async function carryOut(
  client: Client & Partial<Deleter>,
  planned: Plan<KubeObject>,
  ref: Ref,
  options: WriteOptions,
): Promise<KubeObject | undefined> {
  if ("target" in planned) await remove(client, planned.target, options.signal);
  if (!("body" in planned)) return undefined;
  const verb = planned.action === "update" ? "update" : "create";
  try {
    const stored = await callHost(verb, ref, () => client[verb](planned.body, options));
    return isObject(stored) ? asWire(stored) : planned.body;
  } catch (error) {
    if (verb === "create" || !hasReason(error, "NotFound")) throw error;
    throw new DeploywrightError("Conflict", `${describeRef(ref)} was deleted between our read and our update`, {
      cause: error,
    });
  }
}

async function remove(
  client: Partial<Deleter>,
  { uid, resourceVersion, ...ref }: DeleteTarget,
  signal: AbortSignal | undefined,
): Promise<void> {
  const send = client.delete?.bind(client);
  if (!send)
    throw new DeploywrightError(
      "Unsupported",
      `${describeRef(ref)} must be deleted, but the client has no delete method`,
    );
  try {
    await callHost("delete", ref, () =>
      send(ref, { uid, resourceVersion, propagation: "Background", ...(signal && { signal }) }),
    );
  } catch (error) {
    if (!hasReason(error, "NotFound")) throw error;
  }
}

/** Right after our write, whatever is not as we declared it is the cluster's doing. */
function stillDiffering(desired: ObjectInput, stored: KubeObject, options: PlanOptions): string[] {
  const again = plan(desired, stored, options);
  return isLeft(again) ? [] : [...again.right.overridden, ...again.right.changes.map(({ path }) => path)];
}

/** A host built on client-node returns class instances with Dates. */
function asWire(object: KubeObject): KubeObject {
  return "attributeTypeMap" in (Object.getPrototypeOf(object)?.constructor ?? {})
    ? (toWire(object) as KubeObject)
    : object;
}
