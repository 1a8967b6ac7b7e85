import {
  DeploywrightError,
  describeRef,
  hasReason,
  isObject,
  type KubeObject,
  redactError,
  type Ref,
  toWire,
} from "@deploywright/model";
import { callHost } from "../port/host-error.js";
import type { DryRunResult } from "../port/ports.js";
import { writeObject } from "../port/write.js";
import type { Subject } from "./subject.js";

/** Sends a create or an update, unless the caller has aborted, and gives the object as stored. */
export async function send(
  { client, ref, desired, live, writing }: Subject,
  verb: "create" | "update",
  body: KubeObject,
): Promise<KubeObject> {
  writing.signal?.throwIfAborted();
  try {
    const stored = await writeObject(client, verb, body, writing, desired);
    return isObject(stored) ? asWire(stored) : body;
  } catch (error) {
    // A policy may quote the values that were to be replaced, too.
    throw asLostRace(redactError(error, withKind(live, ref)), verb, ref);
  }
}

/** Asks what the server would make of a write. It is `Unsupported` if the client has no way to ask. */
export async function dryRun(
  { client, ref, live, writing }: Subject,
  verb: "create" | "update",
  body: KubeObject,
): Promise<DryRunResult> {
  const ask = client.dryRun?.bind(client);
  if (!ask) throw new DeploywrightError("Unsupported", `${describeRef(ref)}: the client has no dryRun method`);
  writing.signal?.throwIfAborted();
  try {
    return await callHost(verb, ref, () => ask(verb, body, writing), body);
  } catch (error) {
    throw asLostRace(redactError(error, withKind(live, ref)), verb, ref);
  }
}

/** A host may leave the kind out of what it returns, and a Secret is known by it. */
export const withKind = (live: object | undefined, { apiVersion, kind }: Ref): object | undefined =>
  live && { ...live, apiVersion, kind };

function asLostRace(error: unknown, verb: "create" | "update", ref: Ref): unknown {
  if (verb === "create" || !hasReason(error, "NotFound")) return error;
  return new DeploywrightError("Conflict", `${describeRef(ref)} was deleted between our read and our update`, {
    cause: error,
  });
}

/** What the server would store for an update. Undefined if the client has no way to ask. */
export async function tryUpdate(subject: Subject, body: KubeObject): Promise<KubeObject | undefined> {
  try {
    return (await dryRun(subject, "update", body)).object;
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
