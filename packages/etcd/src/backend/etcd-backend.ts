import type { Backend, ChangeBatch, Entry, Range, RangeResult, Transaction } from "@deploywright/store";
import type { KeyValue, RangeResponse, TxnResponse } from "../gateway/messages.js";
import { encodeValue, valueOf } from "./keyspace.js";
import { watchPrefix, type WatchSetup } from "./watch.js";

// So many of the largest values, in base64, still fit the longest string that Node can hold.
const LARGEST_PAGE = 250;
// etcd allows 128 operations in a transaction, counting only the longest list at each level of nesting.
const OPERATIONS_IN_GROUP = 64;

/** The store's key-value back end on etcd. */
export class EtcdBackend implements Backend {
  constructor(private readonly setup: WatchSetup) {}

  async get(key: string, signal?: AbortSignal): Promise<Entry | undefined> {
    const { kvs: [found] = [] } = await this.read({ key: this.setup.keys.encode(key) }, signal);
    return found && this.entryOf(found);
  }

  async range({ prefix, after, limit, revision }: Range, signal?: AbortSignal): Promise<RangeResult> {
    const request = { ...this.setup.keys.span(prefix, after), limit: Math.min(limit, LARGEST_PAGE), revision };
    const { header, kvs = [], more = false } = await this.read(request, signal);
    return { entries: kvs.map((kv) => this.entryOf(kv)), revision: revision ?? Number(header.revision), more };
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
    const request = { compare, success: grouped(operations) };
    const { header, succeeded } = await gateway.request<TxnResponse>("/v3/kv/txn", request, true, signal);
    return succeeded ? Number(header.revision) : undefined;
  }

  watch(prefix: string, after: number, signal: AbortSignal): AsyncIterable<ChangeBatch> {
    return watchPrefix(this.setup, prefix, after, signal);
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

function grouped(operations: object[]): object[] {
  if (operations.length <= OPERATIONS_IN_GROUP) return operations;
  return Array.from({ length: Math.ceil(operations.length / OPERATIONS_IN_GROUP) }, (_, group) => ({
    request_txn: { success: operations.slice(group * OPERATIONS_IN_GROUP, (group + 1) * OPERATIONS_IN_GROUP) },
  }));
}
