import { hasReason, type KubeObject, type ObjectInput, refOf } from "@deploywright/model";
import { callHost, type Client, readObject, retryOnConflict } from "@deploywright/operations";
import { assertText } from "../settings.js";

/**
 * Writes `change` of an object's current state, if it gives one, and again if the write loses a race. It reads first,
 * because the caller's copy may be older than the caller's own last write.
 * Resolves with the object as it then is: undefined if it is gone, or has been replaced by another of its name.
 */
export function amend(
  client: Pick<Client, "get">,
  object: ObjectInput,
  change: (current: KubeObject) => KubeObject | undefined,
  write: (body: KubeObject) => Promise<KubeObject>,
  signal: AbortSignal | undefined,
): Promise<KubeObject | undefined> {
  const given = { ...object, metadata: object.metadata ?? {} } as KubeObject;
  const ref = refOf(given);
  for (const field of ["apiVersion", "kind", "name"] as const) assertText("The object", field, ref[field]);
  const { uid } = given.metadata;
  return retryOnConflict(async (fresh) => {
    const current = await readObject(client, ref, { fresh, signal });
    if (current === undefined || (uid !== undefined && current.metadata.uid !== uid)) return undefined;
    const body = change(current);
    if (body === undefined) return current;
    // Left out, the server keeps its own.
    const { managedFields, ...metadata } = body.metadata;
    try {
      return await callHost("update", ref, () => write({ ...body, metadata }));
    } catch (error) {
      // A kind without the status subresource answers 404 too, and that must be heard.
      const isGone = hasReason(error, "NotFound") && !(await readObject(client, ref, { fresh: true, signal }));
      if (isGone) return undefined;
      throw error;
    }
  }, signal);
}
