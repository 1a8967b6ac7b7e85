import type { WatchOptions } from "@deploywright/operations";

/** A key's value, and the revision of the commit that last wrote it. */
export type Entry = { readonly key: string; readonly value: string; readonly revision: number };

/** Which keys to read. */
export type Range = {
  /** Only keys that start with this. It always ends in "/". */
  readonly prefix: string;
  /** Only keys that sort after this one. It starts with `prefix`, and need not exist. */
  readonly after?: string | undefined;
  /** At least 1, and at most 500. */
  readonly limit: number;
  /** Read as of this revision, not the newest. Only asked within one kind's objects. */
  readonly revision?: number | undefined;
};

/** Entries in key order, all as of one revision. */
export type RangeResult = {
  /** Up to `limit` of them. Fewer are fine, to bound a reply's size, but at least one while `more` is true. */
  readonly entries: readonly Entry[];
  /** The revision that was asked for, or else the newest of the whole back end. At least 1. */
  readonly revision: number;
  readonly more: boolean;
};

/** An atomic compare-and-swap. No key is written twice in it, and it writes at most one object. */
export type Transaction = {
  /** Each key must last have been written at this revision. 0 means that it must not exist. */
  readonly expect: readonly { readonly key: string; readonly revision: number }[];
  /** A write without a value deletes its key, if it exists. */
  readonly writes: readonly { readonly key: string; readonly value?: string | undefined }[];
};

/** What one commit did to one key. `value` is missing for a delete, and `previous` for a create. */
export type Change = {
  readonly key: string;
  readonly revision: number;
  readonly value?: string | undefined;
  readonly previous?: string | undefined;
};

/** Changes in revision order. Every change up to `revision` has now been delivered. An empty batch reports progress. */
export type ChangeBatch = { readonly changes: readonly Change[]; readonly revision: number };

/**
 * The revisioned key-value store under the API-server semantics. Several processes may share one: the store
 * keeps nothing that matters outside it.
 *
 * Keys are printable ASCII, laid out in keys.ts; values are JSON text of at most 1.5 MiB. One counter, the revision,
 * rises with each commit that changes something. Reads are linearizable. A failure is a DeploywrightError, except
 * that an aborted call rejects with its signal's reason.
 */
export interface Backend {
  get(key: string, signal?: AbortSignal): Promise<Entry | undefined>;

  /** Rejects with Expired if `range.revision` has been compacted away, or has not been reached. */
  range(range: Range, signal?: AbortSignal): Promise<RangeResult>;

  /**
   * Resolves to the commit's revision, or to undefined if an expectation failed and nothing was written.
   * It must never be sent twice: if it may have been applied but no reply came, reject with UnknownOutcome.
   */
  commit(transaction: Transaction, signal?: AbortSignal): Promise<number | undefined>;

  /**
   * Every change under a prefix with a revision above `after`: once each, in order, across reconnections.
   * Only asked within one kind's objects. It ends quietly when the signal aborts, and throws Expired once a change
   * that it needs, or its previous value, is compacted away. It must not buffer without bound for a slow reader.
   */
  watch(
    prefix: string,
    after: number,
    signal: AbortSignal,
    onHealth?: WatchOptions["onHealth"],
  ): AsyncIterable<ChangeBatch>;

  /** Releases connections. The store has aborted its watches by then. */
  close(): Promise<void>;
}

export const RANGE_LIMIT = 500;

/** Every entry under a prefix, a page at a time. Later pages see later writes. */
export async function* scan(backend: Backend, prefix: string, signal?: AbortSignal): AsyncGenerator<Entry> {
  for (let after: string | undefined; ;) {
    const { entries, more } = await backend.range({ prefix, after, limit: RANGE_LIMIT }, signal);
    yield* entries;
    if (!more) return;
    after = entries.at(-1)!.key;
  }
}
