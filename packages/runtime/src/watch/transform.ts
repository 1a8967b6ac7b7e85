import { createHash } from "node:crypto";
import { isStatusOnlyChange } from "@deploywright/core";
import { isObject, type KubeObject } from "@deploywright/model";
import { copyOut } from "../cache/copy.js";
import type { CacheChange } from "../cache/store.js";

const IDENTITY = ["namespace", "name", "uid", "resourceVersion", "ownerReferences", "finalizers", "deletionTimestamp"];

/** What a transform keeps of an object, and what always stays. */
export function trim(object: KubeObject, transform: (object: KubeObject) => object): KubeObject {
  const trimmed = transform(copyOut(object));
  if (!isObject(trimmed) || typeof trimmed.then === "function")
    throw new TypeError("it must return an object, at once");
  const { apiVersion, kind, metadata } = object;
  const identity = Object.fromEntries(Object.entries(metadata).filter(([field]) => IDENTITY.includes(field)));
  return { ...trimmed, apiVersion, kind, metadata: { ...(trimmed.metadata as KubeObject["metadata"]), ...identity } };
}

/** For each trimmed object, a digest of the whole one but for its status. Undefined if it was too deep for that. */
const digests = new WeakMap<KubeObject, string | undefined>();

/** Keeps what {@link changesOnlyStatus} needs of an object that is held trimmed. */
export function rememberWhole(trimmed: KubeObject, { apiVersion, kind, status, metadata, ...rest }: KubeObject): void {
  const { resourceVersion, generation, managedFields, ...stated } = metadata;
  try {
    const text = JSON.stringify([stated, rest]);
    digests.set(trimmed, createHash("sha256").update(text).digest("binary"));
  } catch {
    digests.set(trimmed, undefined);
  }
}

/** Whether only the status changed. What a transform dropped counts too, since a reconcile reads it. */
export function changesOnlyStatus({ object, previous }: CacheChange): boolean {
  if (previous === undefined) return false;
  if (digests.has(object)) return digests.get(object) !== undefined && digests.get(object) === digests.get(previous);
  try {
    return isStatusOnlyChange(previous, object);
  } catch {
    // Too deep to compare.
    return false;
  }
}
