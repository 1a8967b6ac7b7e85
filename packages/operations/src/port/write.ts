import { DeploywrightError, findLargeInteger, formatPath, type KubeObject, refOf } from "@deploywright/model";
import { callHost } from "./host-error.js";
import type { Client, StatusWriter, WriteOptions } from "./ports.js";
import { aboutTarget } from "./target.js";

type Writers = Pick<Client, "create" | "update"> & StatusWriter;

/**
 * Sends one write to a host. Its error is read as {@link callHost} reads it, and holds none of a Secret's values.
 * An update that would round a stored integer is refused. The numbers in `declared`, the caller's own input, are exempt.
 */
export async function writeObject<Method extends keyof Writers>(
  client: Pick<Writers, Method> & Pick<Client, "keepsLargeIntegers">,
  method: Method,
  object: KubeObject,
  options?: WriteOptions,
  declared?: unknown,
): Promise<KubeObject> {
  if (method !== "create" && !client.keepsLargeIntegers) {
    // A server takes nothing else from a write of the status.
    const { apiVersion, kind, metadata, status } = object;
    assertDigitsKept(method === "update" ? object : { apiVersion, kind, metadata, status }, declared);
  }
  const send = () => (client as Writers)[method](object, options);
  return callHost(method === "create" ? "create" : "update", refOf(object), send, object);
}

/** Throws if `object` holds an integer past 2^53 that is not in `declared`: it was read, and so may have been rounded. */
export function assertDigitsKept(object: KubeObject, declared?: unknown): void {
  const position = findLargeInteger(object, (read) => !findLargeInteger(declared, (own) => own === read));
  if (!position) return;
  const field = formatPath(position);
  const message = `${field} holds an integer past 2^53 whose last digits were lost in reading it, so nothing was written. Use one of deploywright's clients to update this object in place, or store the number as a string.`;
  throw aboutTarget(refOf(object), new DeploywrightError("Unsupported", message, { field }));
}

/** Throws if a call that has no dry run is asked for one. Ignoring the option would make the change for real. */
export function assertNoDryRun(options: object | undefined): void {
  if (!(options as { dryRun?: unknown } | undefined)?.dryRun) return;
  const message =
    "this call has no dryRun option, so nothing was done. Use plan, reconcile or the client's dryRun method to preview a write.";
  throw new DeploywrightError("BadRequest", message, { field: "dryRun" });
}
