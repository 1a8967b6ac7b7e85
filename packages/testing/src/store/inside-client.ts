import {
  type Catalog,
  clone,
  decodeAsKind,
  DeploywrightError,
  equal,
  type KubeObject,
  type Query,
  refOf,
  servedKindIn,
} from "@deploywright/model";
import type { Page, Ports } from "@deploywright/operations";
import {
  addNulls,
  type Backend,
  decodeObject,
  encode,
  objectKey,
  queryPrefix,
  scan,
  type ValidatingHook,
} from "@deploywright/store";

/**
 * The simulation's way into a test's store. Its lists and status writes are most of a test's work, and it can be
 * trusted, so lists share their objects, and status writes skip validation and managedFields. Validating hooks see
 * them all the same; mutating hooks never see a status, and no kind here has a conversion. The rest is `client`'s.
 */
export function createInsideClient(
  client: Ports,
  backend: Backend,
  catalog: Catalog,
  validating: readonly ValidatingHook[],
): Ports {
  const decoded = new Map<string, KubeObject>();

  async function list(query: Query): Promise<Page> {
    const items: KubeObject[] = [];
    for await (const entry of scan(backend, queryPrefix(query))) {
      let object = decoded.get(entry.key);
      if (object?.metadata.resourceVersion !== String(entry.revision))
        decoded.set(entry.key, (object = decodeObject(entry)));
      items.push(object);
    }
    return { items, resourceVersion: "" };
  }

  async function updateStatus(sent: KubeObject): Promise<KubeObject> {
    const { apiVersion, kind, metadata } = sent;
    const key = objectKey(refOf(sent));
    const known = decoded.get(key);
    const current =
      known?.metadata.resourceVersion === metadata.resourceVersion ? known : await client.get(refOf(sent));
    if (!current) throw lostRace();
    const served = servedKindIn(catalog, apiVersion, kind);
    const normal = decodeAsKind({ status: sent.status }, served);
    addNulls(normal, served);
    if (equal(normal.status, current.status) && equal(metadata.annotations, current.metadata.annotations))
      return current;

    const { resourceVersion: _, ...kept } = current.metadata;
    const next = {
      ...current,
      metadata: { ...kept, ...(metadata.annotations && { annotations: metadata.annotations }) },
      status: normal.status,
    };
    for (const hook of validating) {
      const objects = { object: clone({ ...next, metadata: current.metadata }), oldObject: clone(current) };
      await hook({ ...objects, operation: "UPDATE", subresource: "status", dryRun: false, user: undefined, warn() {} });
    }
    const revision = await backend.commit({
      expect: [{ key, revision: Number(metadata.resourceVersion) }],
      writes: [{ key, value: encode(next) }],
    });
    if (revision === undefined) throw lostRace();
    const written = { ...next, metadata: { ...next.metadata, resourceVersion: String(revision) } };
    decoded.set(key, written);
    return written;
  }

  return { ...client, list, updateStatus };
}

const lostRace = (): DeploywrightError =>
  new DeploywrightError("Conflict", "the object has changed since it was listed");
