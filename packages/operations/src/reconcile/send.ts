import { DeploywrightError, describeRef, hasReason, isObject, type KubeObject, toWire } from "@deploywright/model";
import { callHost } from "../port/host-error.js";
import { writeObject } from "../port/write.js";
import type { Subject } from "./subject.js";

/** Sends a create or an update, unless the caller has aborted, and gives the object as stored. */
export async function send(
  { client, ref, desired, writing }: Subject,
  verb: "create" | "update",
  body: KubeObject,
): Promise<KubeObject> {
  writing.signal?.throwIfAborted();
  try {
    const stored = await writeObject(client, verb, body, writing, desired);
    return isObject(stored) ? asWire(stored) : body;
  } catch (error) {
    if (verb === "create" || !hasReason(error, "NotFound")) throw error;
    throw new DeploywrightError("Conflict", `${describeRef(ref)} was deleted between our read and our update`, {
      cause: error,
    });
  }
}

/** What the server would store for an update. Undefined if the client has no way to ask. */
export async function tryUpdate({ client, ref, writing }: Subject, body: KubeObject): Promise<KubeObject | undefined> {
  const ask = client.dryRun?.bind(client);
  if (!ask) return undefined;
  writing.signal?.throwIfAborted();
  try {
    return (await callHost("update", ref, () => ask("update", body, writing), body)).object;
  } catch (error) {
    if (hasReason(error, "Unsupported")) return undefined;
    throw error;
  }
}

/** A host built on client-node returns class instances with Dates. */
export function asWire(object: KubeObject): KubeObject {
  return "attributeTypeMap" in (Object.getPrototypeOf(object)?.constructor ?? {})
    ? (toWire(object) as KubeObject)
    : object;
}
