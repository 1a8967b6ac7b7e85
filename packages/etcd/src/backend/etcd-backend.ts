import { hasReason } from "@deploywright/model";
import type { WatchOptions } from "@deploywright/operations";
import type { Backend, ChangeBatch, Entry, Range, RangeResult, Transaction } from "@deploywright/store";
import type { KeyValue, RangeResponse, TxnResponse } from "../gateway/messages.js";
import { encodeValue, valueOf } from "./keyspace.js";
import { watchPrefix, type WatchSetup } from "./watch.js";

// So many of the largest values, in base64, still fit the longest string that Node can hold.
const LARGEST_PAGE = 250;
// The default of etcd's --max-txn-ops.
const MAX_OPERATIONS = 128;

/** The store's key-value back end on etcd. */
export class EtcdBackend implements Backend {
  constructor(private readonly setup: WatchSetup) {}

  async get(key: string, signal?: AbortSignal): Promise<Entry | undefined> {
    const { kvs: [found] = [] } = await this.read({ key: this.setup.keys.encode(key) }, signal);
    return found && this.entryOf(found);
  }

  async range({ prefix, after, limit, revision }: Range, signal?: AbortSignal): Promise<RangeResult> {
    const span = this.setup.keys.span(prefix, after);
    for (let size = Math.min(limit, LARGEST_PAGE); ;) {
      try {
        const { header, kvs = [], more = false } = await this.read({ ...span, limit: size, revision }, signal);
        return { entries: kvs.map((kv) => this.entryOf(kv)), revision: revision ?? Number(header.revision), more };
      } catch (error) {
        if (size === 1 || !hasReason(error, "RequestEntityTooLarge")) throw error;
        size = smallerPage(size, error.message);
      }
    }
  }

  async commit({ expect, writes }: Transaction, signal?: AbortSignal): Promise<number | undefined> {
    const { keys, gateway } = this.setup;
    const compare = expect.map(({ key, revision }) => ({
      key: keys.encode(key),
      target: "MOD",
      result: "EQUAL",
      mod_revision: revision,
    }));
    const operations = writes.map(({ key, value }) =>
      value === undefined
        ? { request_delete_range: { key: keys.encode(key) } }
        : { request_put: { key: keys.encode(key), value: encodeValue(value) } },
    );
    const request = { compare, success: grouped(operations, compare.length) };
    const { header, succeeded } = await gateway.request<TxnResponse>("/v3/kv/txn", request, true, signal);
    return succeeded ? Number(header.revision) : undefined;
  }

  watch(
    prefix: string,
    after: number,
    signal: AbortSignal,
    onHealth?: WatchOptions["onHealth"],
  ): AsyncIterable<ChangeBatch> {
    return watchPrefix(this.setup, prefix, after, { signal, onHealth });
  }

  async close(): Promise<void> {
    this.setup.gateway.close();
  }

  private read(request: object, signal?: AbortSignal): Promise<RangeResponse> {
    return this.setup.gateway.request("/v3/kv/range", request, false, signal);
  }

  private entryOf(kv: KeyValue): Entry {
    return { key: this.setup.keys.decode(kv.key), value: valueOf(kv), revision: Number(kv.mod_revision) };
  }
}

/** The gateway of older etcd passes no reply above 4 MB. It says by how much, as "(7203621 vs. 4194304)". */
function smallerPage(size: number, refusal: string): number {
  const [, actual = 2, allowed = 1] = /\((\d+) vs\. (\d+)\)/.exec(refusal) ?? [];
  return Math.max(1, Math.floor(size * 0.8 * Math.min(1, Number(allowed) / Number(actual))));
}

/** Nests operations that are too many. etcd adds up only the longest list of each level. */
function grouped(operations: object[], comparisons: number): object[] {
  if (operations.length <= MAX_OPERATIONS || comparisons >= MAX_OPERATIONS) return operations;
  const size = Math.min(MAX_OPERATIONS / 2, MAX_OPERATIONS - comparisons);
  return Array.from({ length: Math.ceil(operations.length / size) }, (_, group) => ({
    request_txn: { success: operations.slice(group * size, (group + 1) * size) },
  }));
}
