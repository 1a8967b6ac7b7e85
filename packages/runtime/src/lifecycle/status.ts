import { type ConditionInput, statusAfter, type StatusInput } from "@deploywright/core";
import type { KubeObject, ObjectInput, ObjectMeta, Stored } from "@deploywright/model";
import type { Client, Clock, StatusWriter, WriteOptions } from "@deploywright/operations";
import { clockFor } from "../settings.js";
import { amend } from "./amend.js";

/** Options of {@link setStatus}. The clock's default is the client's `clock` property, else the system's. */
export type StatusOptions = WriteOptions & { clock?: Clock };

/**
 * Sets these fields of an object's status, and writes only if that changes it. Fields and conditions that are not named
 * stay. A condition's `observedGeneration` defaults to the generation of `object`, the state that it was judged by.
 * Resolves with the object as it then is, or undefined if it is gone.
 */
export async function setStatus<T extends ObjectInput>(
  client: Pick<Client, "get"> & StatusWriter,
  object: T,
  fields: StatusInput,
  { clock, ...options }: StatusOptions = {},
): Promise<Stored<T> | undefined> {
  const generation = (object.metadata as Partial<ObjectMeta> | undefined)?.generation;
  const change = (current: KubeObject): KubeObject | undefined => {
    const status = statusAfter(current.status, fields, { generation, now: clockFor({ clock, client }).now() });
    return status && { ...current, status };
  };
  const write = (body: KubeObject): Promise<KubeObject> => client.updateStatus(body, options);
  return (await amend(client, object, change, write, options.signal)) as Stored<T> | undefined;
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
