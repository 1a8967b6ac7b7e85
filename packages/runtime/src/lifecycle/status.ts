import { type ConditionInput, statusAfter, type StatusInput, statusWithoutCondition } from "@deploywright/core";
import {
  DeploywrightError,
  type JsonObject,
  type KubeObject,
  type ObjectInput,
  type ObjectMeta,
  OptionChecker,
  type Stored,
} from "@deploywright/model";
import { type Client, type Clock, type StatusWriter, writeObject, type WriteOptions } from "@deploywright/operations";
import { clockFor } from "../settings.js";
import { amend } from "./amend.js";

/** Options of {@link setStatus}. */
export type StatusOptions = WriteOptions & {
  /**
   * Gives a condition's `lastTransitionTime`. Default: the client's `clock` property if it has one, else the
   * system's.
   */
  clock?: Clock;
};

/**
 * Sets these fields of an object's status, and writes only if that changes it. Fields and conditions that are not named
 * stay. A condition's `observedGeneration` defaults to the generation of `object`, the state that it was judged by.
 * Resolves with the object as it then is, or undefined if it is gone. For a defined kind, the compiler checks the fields.
 *
 * @example
 * await setStatus(context.client, site, { url, conditions: [{ type: "Ready", status: true, reason: "Published" }] });
 */
export async function setStatus<T extends ObjectInput, Fields extends StatusInput = StatusInput>(
  client: Pick<Client, "get"> & StatusWriter,
  object: T & { readonly "~status"?: Fields },
  fields: NoInfer<Fields>,
  { clock, ...options }: StatusOptions = {},
): Promise<Stored<T> | undefined> {
  const generation = (object.metadata as Partial<ObjectMeta> | undefined)?.generation;
  const next = (status: unknown): JsonObject | undefined =>
    statusAfter(status, fields, { generation, now: clockFor({ clock, client }).now() });
  return amendStatus(client, object, next, options, fields);
}

/** {@link setStatus} for one condition. */
export function setCondition<T extends ObjectInput>(
  client: Pick<Client, "get"> & StatusWriter,
  object: T,
  condition: ConditionInput,
  options?: StatusOptions,
): Promise<Stored<T> | undefined> {
  return setStatus(client, object, { conditions: [condition] }, options);
}

/**
 * Takes the condition of this type out of an object's status, and writes only if it is there.
 * Resolves with the object as it then is, or undefined if it is gone.
 *
 * @example
 * await removeCondition(context.client, site, "Degraded");
 */
export async function removeCondition<T extends ObjectInput>(
  client: Pick<Client, "get"> & StatusWriter,
  object: T,
  type: string,
  options: WriteOptions = {},
): Promise<Stored<T> | undefined> {
  new OptionChecker("Condition:").texts({ type });
  return amendStatus(client, object, (status) => statusWithoutCondition(status, type), options);
}

async function amendStatus<T extends ObjectInput>(
  client: Pick<Client, "get"> & StatusWriter,
  object: T,
  next: (status: unknown) => JsonObject | undefined,
  options: WriteOptions,
  declared?: StatusInput,
): Promise<Stored<T> | undefined> {
  const change = (current: KubeObject): KubeObject | undefined => {
    const status = next(current.status);
    return status === undefined ? undefined : { ...current, status };
  };
  const write = (body: KubeObject): Promise<KubeObject> => writeObject(client, "updateStatus", body, options, declared);
  return (await amend(client, object, change, write, options.signal, noSubresource)) as Stored<T> | undefined;
}

/** Our own clients tell this from a missing object themselves. Another host only passes the 404 on. */
function noSubresource(notFound: DeploywrightError): DeploywrightError {
  if (!notFound.retryable) return notFound;
  const message = `${notFound.message}. The object exists, so its kind has no status subresource: add "subresources: { status: {} }" to its CRD.`;
  return new DeploywrightError("NotFound", message, { retryable: false, cause: notFound });
}
