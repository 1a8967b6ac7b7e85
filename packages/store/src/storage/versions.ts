// An object between the version that a request names and the one that it is stored in.
import {
  attempt,
  clone,
  decodeAsKind,
  groupOf,
  isRight,
  type Kind,
  type KubeObject,
  readAsKind,
} from "@deploywright/model";
import type { ConversionHook } from "../context/hooks.js";
import { kindFor, type Store } from "../context/store.js";

/** A stored object, which the caller gives up, as a request for `kind` sees it. */
export function fromStorage(store: Store, stored: KubeObject, kind: Kind): KubeObject {
  if (!kind.crd) return Object.assign(stored, { apiVersion: kind.apiVersion });
  // A server prunes and defaults what it reads. Shared data is left whole, as it may be older than any schema.
  const isStale = store.isPrivate && Number(stored.metadata.resourceVersion) < store.served.revision;
  const object = isStale ? decodedIfPossible(stored, kindFor(store, stored)) : stored;
  if (object.apiVersion === kind.apiVersion) return object;

  const conversion = conversionOf(store, kind);
  if (conversion) return pruned(converted(object, kind.apiVersion, conversion), kind);
  if (kind.crd.convertsByWebhook) return { ...object, apiVersion: kind.apiVersion };
  return kind.apiVersion === kind.crd.storageApiVersion
    ? decodedIfPossible({ ...object, apiVersion: kind.apiVersion }, kind)
    : pruned(object, kind);
}

/** A valid object as it is stored. Without a conversion it keeps its version, and loses what the storage version lacks. */
export function toStorage(store: Store, object: KubeObject, kind: Kind): KubeObject {
  const apiVersion = kind.crd?.storageApiVersion;
  const conversion = apiVersion && apiVersion !== object.apiVersion ? conversionOf(store, kind) : undefined;
  if (!conversion) return kind.asStored?.(object) ?? object;
  return decodeAsKind(converted(object, apiVersion!, conversion), kindFor(store, { ...kind, apiVersion: apiVersion! }));
}

/** What was stored unchecked need not fit its schema. */
export function decodedIfPossible(object: KubeObject, kind: Kind): KubeObject {
  const decoded = attempt(() => decodeAsKind(object, kind));
  return isRight(decoded) ? decoded.right : object;
}

function pruned(object: KubeObject, kind: Kind): KubeObject {
  const read = attempt(() =>
    readAsKind(object, kind, { keepAssigned: true, dropUnknown: true, withoutDefaults: true }),
  );
  return isRight(read) ? read.right : { ...object, apiVersion: kind.apiVersion };
}

function conversionOf({ hooks }: Store, { apiVersion, kind }: Kind): ConversionHook | undefined {
  return hooks.conversions?.find((candidate) => candidate.kind === kind && candidate.group === groupOf(apiVersion));
}

function converted(object: KubeObject, apiVersion: string, { convert }: ConversionHook): KubeObject {
  const result = convert(clone(object), apiVersion);
  const { labels: _labels, annotations: _annotations, ...metadata } = object.metadata;
  const { labels, annotations } = result.metadata ?? object.metadata;
  return {
    ...result,
    apiVersion,
    kind: object.kind,
    metadata: { ...metadata, ...(labels && { labels }), ...(annotations && { annotations }) },
  };
}
