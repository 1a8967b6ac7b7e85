import { DeploywrightError, describeRef, hasReason, type Ref } from "@deploywright/model";
import { callHost } from "../port/host-error.js";
import type { DeleteOptions, Deleter } from "../port/ports.js";
import { withKind } from "./send.js";

/**
 * Deletes an object, by default with Background propagation. Gives false if it was already gone.
 * If `live` is a Secret, a refusal holds none of its values.
 */
export async function deleteIfThere(
  client: Deleter,
  ref: Ref,
  options: DeleteOptions,
  live?: object,
): Promise<boolean> {
  try {
    const propagation = options.propagation ?? "Background";
    await callHost("delete", ref, () => client.delete(ref, { ...options, propagation }), withKind(live, ref));
    return true;
  } catch (error) {
    if (hasReason(error, "NotFound")) return false;
    throw error;
  }
}

/** The client as a {@link Deleter}, or an error that names the object which it cannot delete. */
export function deleterOf(client: Partial<Deleter>, ref: Ref): Deleter {
  if (client.delete) return client as Deleter;
  throw new DeploywrightError(
    "Unsupported",
    `${describeRef(ref)} must be deleted, but the client has no delete method`,
  );
}
