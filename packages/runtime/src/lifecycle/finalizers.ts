import { finalizersAfter, finalizerStep } from "@deploywright/core";
import type { KubeObject, ObjectInput, ObjectMeta, Stored } from "@deploywright/model";
import type { Client, WriteOptions } from "@deploywright/operations";
import { assertText } from "../settings.js";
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
  assertText("Finalizer", "name", finalizer);
  const change = (current: KubeObject): KubeObject | undefined => {
    const finalizers = finalizersAfter(current.metadata, finalizer, present);
    return finalizers && { ...current, metadata: { ...current.metadata, finalizers } };
  };
  return (await amend(client, object, change, (body) => client.update(body, options), options.signal)) as
    Stored<T> | undefined;
}
