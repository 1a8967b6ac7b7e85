import { DeploywrightError, describeRef, hasReason, type KubeObject, type Query, refOf } from "@deploywright/model";
import {
  type Client,
  listAll,
  type Lister,
  readObject,
  type StatusWriter,
  writeObject,
} from "@deploywright/operations";
import { type Crd, CRDS } from "./crd.js";
import { detailsOf, type KindDetails } from "./define-kind.js";

/**
 * Has the server store every object of a defined kind at the current version, then takes the older ones out of the CRD's
 * `status.storedVersions`, after which they may be dropped from the definition. Resolves with the number of objects.
 *
 * Guarantees: no object's content changes, and `storedVersions` changes only once every object is rewritten. It can be
 * run again after any failure.
 * Assumes: the CRD is up to date, its conversion webhook is served, and the client may update the CRD's status.
 */
export async function migrateStoredObjects(
  client: Client & Lister & StatusWriter,
  kind: Query,
  {
    signal,
  }: {
    /** Aborting it rejects the call with the signal's reason. */
    signal?: AbortSignal;
  } = {},
): Promise<number> {
  const details = detailsOf(kind);
  if (!details) throw new DeploywrightError("Invalid", "migrateStoredObjects takes a kind that comes from defineKind.");
  return migrateKind(client, details, signal);
}

export async function migrateKind(
  client: Client & Lister & StatusWriter,
  details: KindDetails,
  signal?: AbortSignal,
): Promise<number> {
  const { group, version, kind } = details.options;
  const ref = { ...CRDS, name: details.crd.metadata.name };
  const readCrd = (): Promise<Crd | undefined> => readObject<Crd>(client, ref, { fresh: true, signal });
  const before = await readCrd();
  if (!before?.spec.versions.some(({ name, storage }) => name === version && storage))
    throw new DeploywrightError(
      "Invalid",
      `${describeRef(ref)} does not store ${version}. Apply the operator's manifests first.`,
    );

  // In every namespace: one object left behind would be unreadable once its version goes.
  const { items } = await listAll(client, { apiVersion: `${group}/${version}`, kind }, { signal });
  for (const listed of items) await rewrite(client, listed, signal);

  const after = await readCrd();
  if (after?.metadata.uid !== before.metadata.uid || after?.metadata.generation !== before.metadata.generation)
    throw new DeploywrightError("Conflict", `${describeRef(ref)} changed during the migration. Run it again.`);
  await writeObject(
    client,
    "updateStatus",
    { ...(after as Crd), status: { ...after?.status, storedVersions: [version] } },
    { signal },
  );
  return items.length;
}

/** The server compares the bytes that it would store, so an unchanged object is written if only its version differs. */
async function rewrite(client: Client, object: KubeObject, signal: AbortSignal | undefined): Promise<void> {
  try {
    await writeObject(client, "update", object, { signal });
  } catch (error) {
    // Someone else has just written it, at the current version, or it is gone.
    if (!hasReason(error, "Conflict", "NotFound")) throw error;
    const now = await readObject(client, refOf(object), { fresh: true, signal });
    if (now?.metadata.resourceVersion === object.metadata.resourceVersion) throw error;
  }
}
