import { DeploywrightError, type KubeObject, type Query, quote } from "@deploywright/model";
import type { Page } from "@deploywright/operations";
import { RANGE_LIMIT } from "../backend/backend.js";
import { decodeObject } from "../backend/codec.js";
import { queryPrefix } from "../backend/keys.js";
import type { ListRequest } from "../context/request.js";
import type { Store } from "../context/store.js";
import type { Target } from "../storage/target.js";
import { fromStorage } from "../storage/versions.js";
import { filterOf } from "./filter.js";

/** A format version, the snapshot's revision, and the last key that was returned, less the query's prefix. */
const TOKEN = /^1\.([1-9]\d{0,14})\.([!-}]+)$/;

type ListOptions = Pick<ListRequest, "limit" | "continue" | "resourceVersion">;

export async function listObjects(
  store: Store,
  { subject: query, kind }: Target<Query>,
  options: ListOptions,
): Promise<Page> {
  const prefix = queryPrefix(query);
  const matches = filterOf(query, kind);
  const limit = readLimit(options.limit);
  let { after, revision } = startOf(options, prefix);
  const items: KubeObject[] = [];
  for (;;) {
    store.signal?.throwIfAborted();
    // Under a selector, read ahead: a small limit must not cost a round trip for each object that is passed over.
    const count = Math.min(RANGE_LIMIT, matches ? Math.max(limit, 64) : limit - items.length);
    const range = await store.backend.range({ prefix, after, revision, limit: count }, store.signal);
    revision = range.revision;
    const page = { items, resourceVersion: String(revision) };
    for (const entry of range.entries) {
      after = entry.key;
      const object = fromStorage(store, decodeObject(entry), kind);
      if (!matches || matches(object)) items.push(object);
      if (items.length < limit) continue;
      const isLast = !range.more && entry === range.entries.at(-1);
      return isLast ? page : { ...page, continue: `1.${revision}.${after.slice(prefix.length)}` };
    }
    if (!range.more) return page;
  }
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
