import {
  DeploywrightError,
  describeInput,
  kindOfInput,
  type KubeObject,
  type ObjectInput,
  type OwnerReference,
  refOf,
  toWire,
} from "@deploywright/model";
import type { FullClient } from "@deploywright/operations";

/** Private copies of a test's first objects. One of a built-in namespaced kind that states no namespace is in `default`. */
export function readStartingObjects(objects: readonly ObjectInput[] = []): KubeObject[] {
  if (!Array.isArray(objects)) {
    throw new DeploywrightError("BadRequest", "objects must be a list of Kubernetes objects.", { field: "objects" });
  }
  return objects.map((input) => {
    const { namespaced } = kindOfInput(input);
    const object = toWire(input) as KubeObject;
    return {
      ...object,
      metadata: { ...object.metadata, ...(namespaced && { namespace: object.metadata?.namespace || "default" }) },
    };
  });
}

/**
 * Stores objects as they would stand in a cluster, with what a create would drop: their status, their deletion,
 * and references to each other, which get the new uids.
 */
export async function storeObjects(client: FullClient, objects: readonly KubeObject[]): Promise<void> {
  const stored = new Map<KubeObject, KubeObject | undefined>();

  async function store(object: KubeObject): Promise<KubeObject> {
    if (stored.has(object)) return stored.get(object) ?? refuseCycle(object);
    stored.set(object, undefined);
    const { resourceVersion: _, ...metadata } = object.metadata;
    if (Array.isArray(metadata.ownerReferences)) {
      const references = [];
      for (const reference of metadata.ownerReferences) {
        const owner = objects.find((other) => isNamedBy(reference, other, object));
        references.push(owner ? { ...reference, uid: (await store(owner)).metadata.uid! } : reference);
      }
      metadata.ownerReferences = references;
    }
    let created = await client.create<KubeObject>({ ...object, metadata });
    if (object.status && kindOfInput(object).hasStatus)
      created = await client.updateStatus({ ...created, status: object.status });
    stored.set(object, created);
    return created;
  }

  for (const object of objects) await store(object);
  for (const object of objects) {
    const ref = refOf(stored.get(object)!);
    if (object.metadata.deletionTimestamp && (await client.get(ref))) await client.delete(ref);
  }
}

/** A reference with an empty uid goes by name alone. One whose uid is not the owner's is to an earlier object. */
function isNamedBy(reference: OwnerReference, { kind, metadata }: KubeObject, dependent: KubeObject): boolean {
  const isNamesake = kind === reference?.kind && metadata.name === reference.name;
  const isInReach = !metadata.namespace || metadata.namespace === dependent.metadata.namespace;
  return isNamesake && isInReach && (!reference.uid || reference.uid === metadata.uid);
}

function refuseCycle(object: KubeObject): never {
  const message = `${describeInput(object)} is among its own owners, so it cannot be stored after them. Add one reference with an update.`;
  throw new DeploywrightError("BadRequest", message, { field: "metadata.ownerReferences" });
}
