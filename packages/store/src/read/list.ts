import { controllerOf, DeploywrightError, type KubeObject, type Query, quote } from "@deploywright/model";
import type { Page } from "@deploywright/operations";
import { type Range, RANGE_LIMIT, type RangeResult, scan } from "../backend/backend.js";
import { decode, decodeObject, isRef } from "../backend/codec.js";
import { dependentsPrefix, objectKey, queryPrefix } from "../backend/keys.js";
import type { ListRequest } from "../context/request.js";
import type { Store } from "../context/store.js";
import type { Target } from "../storage/target.js";
import { fromStorage } from "../storage/versions.js";
import { filterOf } from "./filter.js";

/** A format version, the snapshot's revision, and the last key that was returned, less the query's prefix. */
const TOKEN = /^1\.([1-9]\d{0,14})\.([!-}]+)$/;

type ListOptions = Pick<ListRequest, "limit" | "continue" | "controlledBy" | "resourceVersion">;

export async function listObjects(
  store: Store,
  { subject: query, kind }: Target<Query>,
  options: ListOptions,
): Promise<Page> {
  const prefix = queryPrefix(query);
  const matches = filterOf(query, kind);
  const { controlledBy } = options;
  const limit = readLimit(options.limit);
  let { after, revision } = startOf(options, prefix);
  const items: KubeObject[] = [];
  for (;;) {
    store.signal?.throwIfAborted();
    // Under a selector, read ahead: a small limit must not cost a round trip for each object that is passed over.
    const count = Math.min(RANGE_LIMIT, matches ? Math.max(limit, 64) : limit - items.length);
    const asked = { prefix, after, revision, limit: count };
    // The index has no past, so it can serve only a first page of the present.
    const indexed = controlledBy && revision === undefined ? await dependentsIn(store, asked, controlledBy) : undefined;
    const range = indexed ?? (await store.backend.range(asked, store.signal));
    revision = range.revision;
    const page = { items, resourceVersion: String(revision) };
    for (const entry of range.entries) {
      after = entry.key;
      const object = fromStorage(store, decodeObject(entry), kind);
      const isWanted = controlledBy === undefined || controllerOf(object)?.uid === controlledBy;
      if (isWanted && (!matches || matches(object))) items.push(object);
      if (items.length < limit) continue;
      const isLast = !range.more && entry === range.entries.at(-1);
      return isLast ? page : { ...page, continue: `1.${revision}.${after.slice(prefix.length)}` };
    }
    if (!range.more) return page;
  }
}

/** The part of a range that names an owner, by the collector's index. Undefined if one page cannot hold it. */
async function dependentsIn(
  { backend, signal }: Store,
  { prefix, limit }: Range,
  ownerUid: string,
): Promise<RangeResult | undefined> {
  // Read first, so that a watch from this revision misses nothing.
  const { revision } = await backend.range({ prefix, limit: 1 }, signal);
  const keys = new Set<string>();
  for await (const link of scan(backend, dependentsPrefix(ownerUid), signal)) {
    const key = objectKey(decode(link, isRef));
    if (key.startsWith(prefix) && keys.add(key).size > limit) return undefined;
  }
  const entries = await Promise.all([...keys].sort().map((key) => backend.get(key, signal)));
  return { entries: entries.filter((entry) => entry !== undefined), revision, more: false };
}

function readLimit(limit: number | undefined): number {
  if (limit == null || Number.isInteger(limit)) return limit && limit > 0 ? limit : Infinity;
  throw new DeploywrightError("BadRequest", "a list's limit must be a whole number", { field: "limit" });
}

/** A resourceVersion as a revision. Undefined for none, and for "0", which means any. */
export function readRevision(resourceVersion: string | undefined): number | undefined {
  if (!resourceVersion || /^\d{1,15}$/.test(resourceVersion)) return Number(resourceVersion) || undefined;
  const message = `resourceVersion ${quote(String(resourceVersion))} is not one that this store gave out`;
  throw new DeploywrightError("BadRequest", message, { field: "resourceVersion" });
}

function startOf(
  { continue: token, resourceVersion }: ListOptions,
  prefix: string,
): { after?: string; revision?: number } {
  if (!token) return { revision: readRevision(resourceVersion) };
  const [, revision, rest] = TOKEN.exec(token) ?? [];
  if (rest) return { after: prefix + rest, revision: Number(revision) };
  const message = "the continue token is not one that a list returned. Start the list again.";
  throw new DeploywrightError("BadRequest", message, { field: "continue" });
}
