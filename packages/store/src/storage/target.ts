import {
  DeploywrightError,
  type Kind,
  type KubeObject,
  type Query,
  type Ref,
  schemalessKind,
} from "@deploywright/model";
import { assertTarget, checkedSegment } from "@deploywright/operations";
import { decodeObject } from "../backend/codec.js";
import { objectKey } from "../backend/keys.js";
import { kindFor, refusal, type Store } from "../context/store.js";

/** What a request is about, with its kind resolved. */
export type Target<Subject = Ref> = {
  readonly subject: Subject;
  readonly kind: Kind;
  /**
   * Why nothing can be created here: the kind is unknown, or has another scope. What was stored here before that was
   * known can still be read, updated and deleted.
   */
  readonly unserved?: DeploywrightError | undefined;
};

/** An object as it is stored, at the version that it was stored in. */
export async function load({ backend, signal }: Store, ref: Ref): Promise<KubeObject | undefined> {
  const entry = await backend.get(objectKey(ref), signal);
  return entry && decodeObject(entry);
}

/** A caller's query, checked. A cluster-wide kind ignores the namespace. */
export function resolveQuery(store: Store, query: Query): Target<Query> {
  assertTarget(query);
  const { apiVersion, namespace, labelSelector, fieldSelector } = query;
  const kind = kindFor(store, query);
  const unserved = kind.unknown && new DeploywrightError("UnknownKind", kind.unknown.message);
  if (unserved && store.isPrivate) throw unserved;
  const scope = namespace && kind.namespaced !== false ? checkedSegment(namespace, "metadata.namespace") : undefined;
  return { subject: { apiVersion, kind: query.kind, namespace: scope, labelSelector, fieldSelector }, kind, unserved };
}

/** Where a create goes. Its name is for validation to judge. An undeclared kind may have a namespace or not. */
export function resolveNew(store: Store, ref: Ref): Target {
  const { kind, unserved } = resolveQuery(store, { apiVersion: ref.apiVersion, kind: ref.kind });
  if (unserved) throw unserved;
  if (kind.namespaced && !ref.namespace) throw lacksNamespace(ref);
  return { subject: { ...ref, namespace: kind.namespaced === false ? undefined : ref.namespace }, kind };
}

/** A caller's ref, checked. */
export async function resolveRef(store: Store, ref: Ref): Promise<Target> {
  const { subject: query, kind, unserved } = resolveQuery(store, ref);
  const name = checkedSegment(ref.name, "metadata.name");
  const subject = { apiVersion: ref.apiVersion, kind: ref.kind, namespace: query.namespace, name };
  const isHomeless = kind.namespaced === true && !ref.namespace;
  if (kind.origin === "crd" && (isHomeless || (ref.namespace && !query.namespace))) {
    // Before its CRD was known, an object could be stored in either scope.
    const stated = { ...subject, namespace: ref.namespace && checkedSegment(ref.namespace, "metadata.namespace") };
    if ((isHomeless && !store.isPrivate) || (await store.backend.get(objectKey(stated), store.signal))) {
      const error = isHomeless ? lacksNamespace(subject) : refusal("NotFound", stated, "not found");
      return { subject: stated, kind: schemalessKind(ref), unserved: error };
    }
  }
  if (isHomeless) throw lacksNamespace(subject);
  return { subject, kind, unserved };
}

const lacksNamespace = (ref: Ref): DeploywrightError =>
  refusal("Invalid", ref, "is required, since the kind is namespaced", "metadata.namespace");
