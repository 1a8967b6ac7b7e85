import {
  type DeploywrightError,
  hasReason,
  type KubeObject,
  type ObjectInput,
  OptionChecker,
  refOf,
} from "@deploywright/model";
import { type Client, readObject, retryOnConflict } from "@deploywright/operations";

/**
 * Writes `change` of an object's current state, if it gives one, and again if the write loses a race. It reads first,
 * because the caller's copy may be older than the caller's own last write.
 * Resolves with the object as it then is: undefined if it is gone, or has been replaced by another of its name.
 * `whenPresent` words a 404 for an object that is there.
 */
export function amend(
  client: Pick<Client, "get">,
  object: ObjectInput,
  change: (current: KubeObject) => KubeObject | undefined,
  write: (body: KubeObject) => Promise<KubeObject>,
  signal: AbortSignal | undefined,
  whenPresent = (notFound: DeploywrightError): DeploywrightError => notFound,
): Promise<KubeObject | undefined> {
  const given = { ...object, metadata: object.metadata ?? {} } as KubeObject;
  const ref = refOf(given);
  new OptionChecker("The object:").texts({ apiVersion: ref.apiVersion, kind: ref.kind, name: ref.name });
  const { uid } = given.metadata;
  return retryOnConflict(async (fresh) => {
    const current = await readObject(client, ref, { fresh, signal });
    if (current === undefined || (uid !== undefined && current.metadata.uid !== uid)) return undefined;
    const body = change(current);
    if (body === undefined) return current;
    // Left out, the server keeps its own.
    const { managedFields, ...metadata } = body.metadata;
    try {
      return await write({ ...body, metadata });
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
      const live = await readObject(client, ref, { fresh: true, signal });
      if (live === undefined || live.metadata.uid !== current.metadata.uid) return undefined;
      throw whenPresent(error);
    }
  }, signal);
}
