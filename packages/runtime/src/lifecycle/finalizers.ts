import { finalizersAfter, finalizerStep } from "@deploywright/core";
import {
  DeploywrightError,
  describeRef,
  type KubeObject,
  type ObjectInput,
  type ObjectMeta,
  OptionChecker,
  quote,
  refOf,
  type Stored,
} from "@deploywright/model";
import { type Client, hooksOf, writeObject, type WriteOptions } from "@deploywright/operations";
import { amend } from "./amend.js";

/**
 * Adds a finalizer, unless it is there or deletion has begun.
 * Resolves with the object as it then is, or undefined if it is gone.
 */
export function addFinalizer<T extends ObjectInput>(
  client: Client,
  object: T,
  finalizer: string,
  options?: WriteOptions,
): Promise<Stored<T> | undefined> {
  return setFinalizer(client, object, finalizer, true, options);
}

/**
 * Removes a finalizer, if it is there. Removing the last one from a terminating object deletes it.
 * Resolves with the object's last state, or undefined if it was already gone.
 */
export function removeFinalizer<T extends ObjectInput>(
  client: Client,
  object: T,
  finalizer: string,
  options?: WriteOptions,
): Promise<Stored<T> | undefined> {
  return setFinalizer(client, object, finalizer, false, options);
}

/** The two halves of a reconcile that {@link withFinalizer} chooses between. Either may run more than once. */
export type FinalizerHandlers<T, R> = {
  /** Makes what the object needs. The finalizer is already stored. */
  apply(object: Stored<T>): Promise<R> | R;
  /** Undoes it. To keep the finalizer and be called again, throw, or return `{ requeueAfterMs }`. */
  cleanUp(object: Stored<T>): Promise<R | void> | R | void;
};

/**
 * Guards a reconcile with a finalizer, and resolves with the result of the handler that ran.
 * Guarantees: `apply` never runs without the finalizer, and the finalizer stays until `cleanUp` has succeeded.
 *
 * @example
 * return withFinalizer(context.client, bucket, "example.com/bucket", { apply: createBucket, cleanUp: deleteBucket });
 */
export async function withFinalizer<T extends ObjectInput, R = void>(
  client: Client,
  object: T,
  finalizer: string,
  handlers: FinalizerHandlers<T, R>,
  options?: WriteOptions,
): Promise<R | void> {
  const current = await addFinalizer(client, object, finalizer, options);
  if (current === undefined) return undefined;
  const step = finalizerStep(current.metadata as ObjectMeta, finalizer);
  if (step === "apply") return handlers.apply(current);
  if (step !== "cleanUp") return undefined;
  const result = await handlers.cleanUp(current);
  const unfinished = (result as { requeueAfterMs?: number } | undefined)?.requeueAfterMs !== undefined;
  if (!unfinished) await removeFinalizer(client, object, finalizer, options);
  return result;
}

async function setFinalizer<T extends ObjectInput>(
  client: Client,
  object: T,
  finalizer: string,
  present: boolean,
  options: WriteOptions = {},
): Promise<Stored<T> | undefined> {
  new OptionChecker("Finalizer:").texts({ name: finalizer });
  const fieldManager = options.fieldManager ?? (present ? hooksOf(client).claimFinalizer?.(finalizer) : undefined);
  const change = (current: KubeObject): KubeObject | undefined => {
    const finalizers = finalizersAfter(current.metadata, finalizer, present);
    return finalizers === undefined ? undefined : { ...current, metadata: { ...current.metadata, finalizers } };
  };
  const write = async (body: KubeObject): Promise<KubeObject> => {
    const stored = await writeObject(
      client,
      "update",
      body,
      fieldManager === undefined ? options : { ...options, fieldManager },
    );
    // A server answers the removal of the last finalizer with the object as it was.
    const isDeleted = body.metadata.deletionTimestamp !== undefined && body.metadata.finalizers?.length === 0;
    if (isDeleted || change(stored) === undefined) return stored;
    const message = `${describeRef(refOf(body))}: the server took the write, but did not ${present ? "add" : "remove"} the finalizer ${quote(finalizer)}. Look for a webhook that changes finalizers.`;
    throw new DeploywrightError("Unsupported", message, { field: "metadata.finalizers", retryable: true });
  };
  return (await amend(client, object, change, write, options.signal)) as Stored<T> | undefined;
}
