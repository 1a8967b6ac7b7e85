import {
  compareText,
  hasMark,
  INVENTORY_LABEL,
  inWaves,
  type Location,
  readInventory,
  SET_LABEL_PREFIX,
  setNameOf,
} from "@deploywright/core";
import { attempt, hasReason, isLeft, type KubeObject, type OwnerReference, type Ref } from "@deploywright/model";
import { mapLimited } from "../port/pool.js";
import type { Client, Lister } from "../port/ports.js";
import { listAll } from "../port/read.js";
import { listInventoried } from "./search.js";

/** Which sets to list. Without a namespace it spans all of them. */
export type ListSetsOptions = {
  /** Where the sets' inventories are. Default: all namespaces. */
  readonly namespace?: string | undefined;
  /** Only the set of this name. */
  readonly set?: string | undefined;
  /** Aborting it rejects the call with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
};

/** A named set, as the cluster holds it. */
export type ListedSet = {
  set: string;
  /** Where its inventory is. Its members may be elsewhere too. */
  namespace: string;
  /** The objects that have its label, in the order of their stages. Its Namespaces and CRDs have none. */
  members: Ref[];
  /** If it was applied with an owner. */
  owner?: OwnerReference;
  /** Why `members` may be incomplete, if it may: a damaged inventory, or a kind that could not be listed. */
  warnings?: string[];
};

const INVENTORIES = { apiVersion: "v1", kind: "ConfigMap" };
const SETS_AT_ONCE = 2;
const LISTS_AT_ONCE = 4;

/**
 * The named sets that `reconcileAll` keeps, by namespace and name.
 *
 * @example
 * for (const { set, members } of await listSets(client, { namespace: "shop" })) console.log(set, members.length);
 */
export async function listSets(
  client: Pick<Client, "get"> & Lister,
  options: ListSetsOptions = {},
): Promise<ListedSet[]> {
  const { namespace, signal } = options;
  const { items } = await listAll(
    client,
    { ...INVENTORIES, namespace, labelSelector: `${INVENTORY_LABEL}=true` },
    { signal },
  );
  const sets = await mapLimited(items, SETS_AT_ONCE, async (item): Promise<ListedSet[]> => {
    const named = setNameOf(item);
    if (named === undefined || named.set !== (options.set ?? named.set)) return [];
    const { set, id, owner } = named;
    const found = await membersOf(client, { ...item, ...INVENTORIES }, SET_LABEL_PREFIX + id, signal);
    return [{ set, namespace: item.metadata.namespace!, ...found, ...(owner && { owner }) }];
  });
  return sets.flat().sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.set, b.set));
}

async function membersOf(
  client: Pick<Client, "get"> & Lister,
  inventory: KubeObject,
  label: string,
  signal: AbortSignal | undefined,
): Promise<Pick<ListedSet, "members" | "warnings">> {
  const warnings: string[] = [];
  // One set's trouble hides no other set, but an outage is the caller's to know.
  const warn = (error: unknown): [] => {
    if (!hasReason(error, "Corrupt", "Unsupported", "Forbidden", "UnknownKind", "NotFound")) throw error;
    warnings.push(error.message);
    return [];
  };
  async function membersAt(location: Location): Promise<Ref[]> {
    const listed = await listInventoried(client, { ...location, labelSelector: label }, { signal });
    if (listed === undefined) return [];
    const { apiVersion, kind } = listed.query;
    return listed.items.flatMap((live) => {
      const { namespace, name } = live.metadata;
      return hasMark(live, label, { ...location, name })
        ? { apiVersion, kind, ...(namespace && { namespace }), name }
        : [];
    });
  }
  const locations = attempt(() => readInventory(inventory));
  const found = await mapLimited(
    isLeft(locations) ? warn(locations.left) : locations.right,
    LISTS_AT_ONCE,
    (location) => membersAt(location).catch(warn),
  );
  const members = inWaves(found.flat().map((ref) => ({ ref, wave: 0 })))
    .flat(2)
    .map(({ ref }) => ref);
  return warnings.length > 0 ? { members, warnings } : { members };
}
