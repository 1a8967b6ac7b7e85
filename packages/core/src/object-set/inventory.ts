import {
  DeploywrightError,
  describeRef,
  getIn,
  isObject,
  type KubeObject,
  type OwnerReference,
  parseJson,
  type Ref,
  refOf,
} from "@deploywright/model";
import { compareText } from "../inspection/events.js";
import { setId, type SetIdentity } from "./set-id.js";
import { kindKey } from "./stages.js";

// The inventory is a ConfigMap that says where to look for a set's objects: its kinds, each with a namespace.
// It proves nothing about any one object, so listing too much is harmless, while listing too little leaks objects.
// Hence it grows before the first write of a kind, and shrinks after the last delete.
//
// It is in the owner's namespace, or else in `namespace`, and goes when the set is empty, or with its owner:
//   metadata: { name: deploywright-web-5f0c2a9e41d7b386, labels: { deploywright/inventory: "true" } }
//   data: { version: "1", kinds: '[{"apiVersion":"v1","kind":"Service","namespace":"shop"}]' }

const FORMAT_VERSION = "1";
export const INVENTORY_LABEL = "deploywright/inventory";

/** One kind in one namespace, or one cluster-scoped kind. */
export type Location = Omit<Ref, "name">;

export const locationKey = (location: Location): string => `${kindKey(location)}/${location.namespace ?? ""}`;

/** Each location once, in a fixed order. Of two versions of a kind, the later one given wins. */
export function distinctLocations(locations: readonly Location[]): Location[] {
  const byKey = new Map(locations.map((location) => [locationKey(location), location]));
  return [...byKey]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, { apiVersion, kind, namespace }]) => ({ apiVersion, kind, ...(namespace && { namespace }) }));
}

export function inventoryRef({ id, namespace }: SetIdentity): Ref {
  if (namespace) return { apiVersion: "v1", kind: "ConfigMap", namespace, name: `deploywright-${id}` };
  const message = "a set keeps its inventory in a ConfigMap. Say where with the namespace option.";
  throw new DeploywrightError("Invalid", message);
}

/** The name of the set whose inventory this is. An owner's unnamed set has none, and neither has a copy. */
export function setNameOf({ metadata }: KubeObject): { set: string; id: string; owner?: OwnerReference } | undefined {
  const [, id, set] = /^deploywright-((.+)-[0-9a-f]{16})$/.exec(metadata.name) ?? [];
  if (id === undefined || set === undefined) return undefined;
  if (id === setId(set, metadata.namespace, undefined)) return { set, id };
  const owner = metadata.ownerReferences?.find(({ uid }) => id === setId(set, metadata.namespace, uid));
  return owner === undefined ? undefined : { set, id, owner };
}

/** The locations that a stored inventory lists. One that is damaged, or of a later format, is refused. */
export function readInventory(stored: KubeObject | undefined): Location[] {
  if (stored === undefined) return [];
  const subject = describeRef(refOf(stored));
  const version = getIn(stored, ["data", "version"]);
  if (typeof version === "string" && /^\d+$/.test(version) && Number(version) > Number(FORMAT_VERSION)) {
    const message = `${subject}: this inventory has format ${version}, and this release reads ${FORMAT_VERSION}. Upgrade deploywright.`;
    throw new DeploywrightError("Unsupported", message, { field: "data.version" });
  }
  const kinds = getIn(stored, ["data", "kinds"]);
  const locations = typeof kinds === "string" ? parseJson(kinds) : undefined;
  if (version === FORMAT_VERSION && Array.isArray(locations) && locations.every(isLocation)) return locations;
  const message = `${subject}: this inventory is damaged. Repair it, or delete it and remove by hand any objects of kinds that have left the set.`;
  throw new DeploywrightError("Corrupt", message, {
    field: version === FORMAT_VERSION ? "data.kinds" : "data.version",
  });
}

export function isLocation(value: unknown): value is Location {
  const isName = (text: unknown): boolean => typeof text === "string" && text !== "";
  if (!isObject(value)) return false;
  return isName(value.apiVersion) && isName(value.kind) && (value.namespace === undefined || isName(value.namespace));
}

/** The ConfigMap to write so that it lists `locations`, or nothing if the stored one does. */
export function inventoryToWrite(
  identity: SetIdentity,
  stored: KubeObject | undefined,
  locations: readonly Location[],
): KubeObject | undefined {
  const encode = (list: readonly Location[]): string => JSON.stringify(distinctLocations(list));
  const kinds = encode(locations);
  if (kinds === encode(readInventory(stored))) return undefined;
  const data = { ...(stored?.data as object | undefined), version: FORMAT_VERSION, kinds };
  if (stored !== undefined) {
    const { managedFields: _, ...metadata } = stored.metadata;
    return { ...stored, metadata, data };
  }
  const { apiVersion, kind, namespace, name } = inventoryRef(identity);
  // Not a controller reference: it goes with its owner, but is none of the owner's set and wakes no controller.
  const metadata = {
    name,
    namespace,
    labels: { [INVENTORY_LABEL]: "true" },
    ...(identity.owner && { ownerReferences: [identity.owner] }),
  };
  return { apiVersion, kind, metadata, data };
}
