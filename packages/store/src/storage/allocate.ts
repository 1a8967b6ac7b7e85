import type { KubeObject, ServerRules } from "@deploywright/model";
import type { Transaction } from "../backend/backend.js";
import { decode, encode } from "../backend/codec.js";
import { slotKey } from "../backend/keys.js";
import type { Store } from "../context/store.js";

/** Gives `next` what no two objects may share. Resolves to the writes that claim it, and free what `current` had. */
export async function allocate(
  { backend, random, signal }: Store,
  rules: ServerRules,
  next: KubeObject | undefined,
  current: KubeObject | undefined,
): Promise<Transaction | undefined> {
  const allocation = rules.allocate?.(next, current, random);
  if (!allocation) return undefined;
  const read = new Map<string, number>();
  let step = allocation.next();
  while (!step.done) {
    const key = slotKey(step.value);
    const entry = await backend.get(key, signal);
    if (!read.has(key)) read.set(key, entry?.revision ?? 0);
    step = allocation.next(entry && decode(entry, step.value.holds as (value: unknown) => value is unknown));
  }
  const writes = step.value.map(({ value, ...slot }) => ({
    key: slotKey(slot),
    value: value === undefined ? undefined : encode(value),
  }));
  // A slot that was passed over as taken may change without harm, and etcd limits a transaction's size.
  const expect = writes.flatMap(({ key }) => (read.has(key) ? [{ key, revision: read.get(key)! }] : []));
  return { expect, writes };
}
