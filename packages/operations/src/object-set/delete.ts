import { hasReason, type Ref } from "@deploywright/model";
import { callHost } from "../port/host-error.js";
import type { DeleteOptions, Deleter } from "../port/ports.js";

/** Deletes an object, by default with Background propagation. Gives false if it was already gone. */
export async function deleteIfThere(client: Deleter, ref: Ref, options: DeleteOptions): Promise<boolean> {
  try {
    const propagation = options.propagation ?? "Background";
    await callHost("delete", ref, () => client.delete(ref, { ...options, propagation }));
    return true;
  } catch (error) {
    if (hasReason(error, "NotFound")) return false;
    throw error;
  }
}
