// The key layout. It is a stored format: a change needs a new FORMAT in codec.ts.
//
//   objects/<group>/<kind>/<namespace>/<name>          an object; group and namespace may be empty
//   uids/<uid>                                         where that object is, and whether it awaits its dependents
//   dependents/<owner's uid>/<blocking|other>/<uid>    where an object that names that owner is
//   chores/<uid>/<revision>                            garbage collection owed since that version was replaced
//   crds-written                                       nothing: its revision is that of the last write to a CRD
//   cluster-ips/<address>                              a Service's address
//   node-ports                                         every node port in use
import { groupOf, type Query, type Ref, type Slot } from "@deploywright/model";

export const OBJECTS = "objects/";
export const CRDS_WRITTEN = "crds-written";
export const TASKS = "chores/";

/** Users' text as one segment of a key, which it cannot leave. */
function segment(text: string): string {
  return text.replace(/[^!-$&-.0-}]/g, (character) => `%${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function queryPrefix({ apiVersion, kind, namespace }: Query): string {
  const collection = `${OBJECTS}${segment(groupOf(apiVersion))}/${segment(kind)}/`;
  return namespace ? inNamespace(collection, namespace) : collection;
}

export function objectKey({ apiVersion, kind, namespace, name }: Ref): string {
  return inNamespace(queryPrefix({ apiVersion, kind }), namespace ?? "") + segment(name);
}

/** The prefix that all objects of one kind share, from a key or prefix at least that long. */
export function collectionOf(key: string): string | undefined {
  if (!key.startsWith(OBJECTS)) return undefined;
  const end = key.indexOf("/", key.indexOf("/", OBJECTS.length) + 1);
  return end === -1 ? undefined : key.slice(0, end + 1);
}

export const inNamespace = (collection: string, namespace: string): string => `${collection}${segment(namespace)}/`;

/** Sorts after every key under a prefix, as segments escape "~". */
export const endOf = (prefix: string): string => `${prefix}~`;

export const uidKey = (uid: string): string => `uids/${segment(uid)}`;
export const taskKey = (uid: string, revision: number): string => `${TASKS}${segment(uid)}/${revision}`;
export const slotKey = ({ pool, name }: Slot): string => (name === undefined ? pool : `${pool}/${segment(name)}`);
export const dependentsPrefix = (ownerUid: string): string => `dependents/${segment(ownerUid)}/`;
export const blockersPrefix = (ownerUid: string): string => `${dependentsPrefix(ownerUid)}blocking/`;

export function dependentKey(ownerUid: string, isBlocking: boolean, uid: string): string {
  return (isBlocking ? blockersPrefix(ownerUid) : `${dependentsPrefix(ownerUid)}other/`) + segment(uid);
}
