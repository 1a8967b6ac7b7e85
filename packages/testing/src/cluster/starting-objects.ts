import {
  assertStatesKind,
  type Catalog,
  DeploywrightError,
  describeInput,
  getIn,
  type KubeObject,
  type ObjectInput,
  type OwnerReference,
  refOf,
  servedKindIn,
  serverRulesOf,
  toWire,
} from "@deploywright/model";
import { isCrd } from "@deploywright/store";
import type { TestStore } from "../store/test-store.js";

/** Private copies of a test's first objects. */
export function readStartingObjects(objects: readonly ObjectInput[] = []): KubeObject[] {
  if (!Array.isArray(objects)) {
    throw new DeploywrightError("BadRequest", "objects must be a list of Kubernetes objects.", { field: "objects" });
  }
  return objects.map((input) => {
    assertStatesKind(input);
    const object = toWire(input) as KubeObject;
    return { ...object, metadata: { ...object.metadata } };
  });
}

/**
 * Stores objects as they would stand in a cluster, with what a create would drop: their status, their deletion,
 * and references to each other, which get the new uids. CRDs go first. An object that is known to be namespaced, and
 * states no namespace, is in `default`. A terminating pod stays for its grace period.
 */
export async function storeObjects(cluster: TestStore, given: readonly KubeObject[]): Promise<void> {
  const { client } = cluster;
  const stored = new Map<KubeObject, KubeObject | undefined>();
  let objects = given;
  let catalog = await cluster.catalog();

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
    if (object.status && servedKindIn(catalog, object.apiVersion, object.kind).hasStatus)
      created = await client.updateStatus({ ...created, status: object.status });
    stored.set(object, created);
    return created;
  }

  for (const crd of given.filter(isCrd)) await store(crd);
  catalog = await cluster.catalog();
  objects = given.map((object) => (stored.has(object) ? object : withNamespace(object, catalog)));
  for (const object of objects) await store(object);
  for (const object of objects) {
    const ref = refOf(stored.get(object)!);
    const live = object.metadata.deletionTimestamp && (await client.get(ref));
    if (!live) continue;
    const { isGraceful } = serverRulesOf(servedKindIn(catalog, ref.apiVersion, ref.kind));
    const seconds = isGraceful ? gracePeriodOf(object, live) : 0;
    if (seconds > 0) await cluster.deleteAt(ref, endOfGrace(object, seconds, cluster.clock.now()), seconds);
    else await client.delete(ref);
  }
}

function gracePeriodOf(given: KubeObject, stored: KubeObject): number {
  return Number(given.metadata.deletionGracePeriodSeconds ?? getIn(stored, ["spec", "terminationGracePeriodSeconds"]));
}

/** A deletionTimestamp is the end of the grace period. One from a real cluster has passed, so the period starts now. */
function endOfGrace({ metadata }: KubeObject, seconds: number, now: number): number {
  const stated = Date.parse(metadata.deletionTimestamp ?? "");
  return stated > now ? stated : now + seconds * 1000;
}

function withNamespace(object: KubeObject, catalog: Catalog): KubeObject {
  const { apiVersion, kind, metadata } = object;
  const isHomeless = !metadata.namespace && servedKindIn(catalog, apiVersion, kind).namespaced;
  return isHomeless ? { ...object, metadata: { ...metadata, namespace: "default" } } : object;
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
