import type { Kind, KubeObject, Query } from "@deploywright/model";
import { listAll, type WatchEvent } from "@deploywright/operations";
import type { Change } from "../backend/backend.js";
import { decodeObject } from "../backend/codec.js";
import { queryPrefix } from "../backend/keys.js";
import type { WatchRequest } from "../context/request.js";
import { kindFor, type Store } from "../context/store.js";
import type { Target } from "../storage/target.js";
import { fromStorage } from "../storage/versions.js";
import { type Filter, filterOf } from "./filter.js";
import { listObjects, readRevision } from "./list.js";

// A bookmark is due once the store has moved on this far, or for this long, with nothing to send.
const BOOKMARK_REVISIONS = 100;
const BOOKMARK_MS = 60_000;

/** `currentStore` is asked again for each batch, as a watch outlives changes to its kind's CRD. */
export async function* watchObjects(
  currentStore: () => Promise<Store>,
  target: Target<Query>,
  { resourceVersion, onHealth }: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent> {
  const query = target.subject;
  const matches = filterOf(query, target.kind);
  let store = await currentStore();
  let revision = readRevision(resourceVersion) ?? 0;
  if (revision === 0) {
    const page = await listAll({ list: (_, options) => listObjects(store, target, options ?? {}) }, query);
    for (const object of page.items) yield { type: "ADDED", object };
    revision = Number(page.resourceVersion);
  }

  let sentAt = store.clock.now();
  for await (const batch of store.backend.watch(queryPrefix(query), revision, signal, onHealth)) {
    if (target.kind.isCustom && batch.changes.length > 0) store = await currentStore();
    const kind = kindFor(store, query);
    for (const change of batch.changes) {
      const event = eventOf(store, change, kind, matches);
      if (!event) continue;
      revision = change.revision;
      sentAt = store.clock.now();
      yield event;
    }
    const ahead = batch.revision - revision;
    if (ahead >= BOOKMARK_REVISIONS || (ahead > 0 && store.clock.now() - sentAt >= BOOKMARK_MS)) {
      revision = batch.revision;
      sentAt = store.clock.now();
      const object = {
        apiVersion: query.apiVersion,
        kind: query.kind,
        metadata: { resourceVersion: String(revision) },
      };
      yield { type: "BOOKMARK", object: object as KubeObject };
    }
  }
}

/** Entering the selection is ADDED. Leaving it is DELETED, with the old state at the new resourceVersion. */
function eventOf(
  store: Store,
  { key, revision, value, previous }: Change,
  kind: Kind,
  matches?: Filter,
): WatchEvent | undefined {
  const selected = (text: string | undefined): KubeObject | undefined => {
    const object =
      text === undefined ? undefined : fromStorage(store, decodeObject({ key, revision, value: text }), kind);
    return object && (!matches || matches(object)) ? object : undefined;
  };
  const object = selected(value);
  if (object) return { type: (matches ? selected(previous) : previous) === undefined ? "ADDED" : "MODIFIED", object };
  const old = selected(previous);
  return old && { type: "DELETED", object: old };
}
