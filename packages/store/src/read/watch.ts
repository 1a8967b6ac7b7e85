import type { KubeObject, Query } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import { type Change, RANGE_LIMIT } from "../backend/backend.js";
import { decodeObject } from "../backend/codec.js";
import { queryPrefix } from "../backend/keys.js";
import type { Store } from "../store.js";
import { type Filter, filterOf } from "./filter.js";
import { listObjects, readRevision } from "./list.js";

// A bookmark is due once the store has moved on this far, or for this long, with nothing to send.
const BOOKMARK_REVISIONS = 100;
const BOOKMARK_MS = 60_000;

export async function* watchObjects(
  store: Store & { readonly signal: AbortSignal },
  query: Query,
  resourceVersion: string | undefined,
): AsyncGenerator<WatchEvent> {
  const matches = filterOf(query);
  let revision = readRevision(resourceVersion) ?? 0;
  if (revision === 0) {
    let token: string | undefined;
    do {
      const page = await listObjects(store, query, { limit: RANGE_LIMIT, continue: token });
      for (const object of page.items) yield { type: "ADDED", object };
      [token, revision] = [page.continue, Number(page.resourceVersion)];
    } while (token);
  }

  let sentAt = store.clock.now();
  for await (const batch of store.backend.watch(queryPrefix(query), revision, store.signal)) {
    for (const change of batch.changes) {
      const event = eventOf(change, query.apiVersion, matches);
      if (!event) continue;
      [revision, sentAt] = [change.revision, store.clock.now()];
      yield event;
    }
    const ahead = batch.revision - revision;
    if (ahead >= BOOKMARK_REVISIONS || (ahead > 0 && store.clock.now() - sentAt >= BOOKMARK_MS)) {
      [revision, sentAt] = [batch.revision, store.clock.now()];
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
  { key, revision, value, previous }: Change,
  apiVersion: string,
  matches?: Filter,
): WatchEvent | undefined {
  const selected = (text: string | undefined): KubeObject | undefined => {
    const object = text === undefined ? undefined : decodeObject({ key, revision, value: text }, apiVersion);
    return object && (!matches || matches(object)) ? object : undefined;
  };
  const object = selected(value);
  if (object) return { type: (matches ? selected(previous) : previous) === undefined ? "ADDED" : "MODIFIED", object };
  const old = selected(previous);
  return old && { type: "DELETED", object: old };
}
