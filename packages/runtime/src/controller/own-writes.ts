import type { KubeObject } from "@deploywright/model";
import type { CacheChange } from "../cache/store.js";

/** The most writes, and the most changes held back, that are remembered for one key. Past it, a change wakes. */
const LIMIT = 1000;

type Entry = {
  readonly writes: Set<string>;
  /** The changes that came since the running reconcile first wrote. Undefined between reconciles. */
  held: string[] | undefined;
};

/**
 * Keeps the writes of a failed reconcile from waking it. Otherwise one that reports each failure in its status would
 * skip its backoff. An event can overtake the answer to its write, so changes are held until the reconcile ends.
 */
export class OwnWrites {
  private readonly entries = new Map<string, Entry>();

  /** The key's reconcile is about to write. */
  expect(key: string): void {
    const entry = this.entries.get(key) ?? { writes: new Set(), held: undefined };
    entry.held ??= [];
    this.entries.set(key, entry);
  }

  /** It has taken an object from one version to the next. */
  note(key: string, from: string | undefined, stored: KubeObject): void {
    this.remember(key, transition(from, stored));
  }

  /** It has deleted an object. */
  noteDeleted(key: string, uid: string): void {
    this.remember(key, removal(uid));
  }

  /** Whether a change should wake the key now. */
  wakes(key: string, { type, object, previous }: CacheChange): boolean {
    const entry = this.entries.get(key);
    const { uid, deletionTimestamp } = object.metadata;
    // The end of a slow deletion is the work of others, and may be what the reconcile waits for.
    if (entry === undefined || (type === "DELETED" && deletionTimestamp !== undefined)) return true;
    // Both ends count: after a relist, one change can stand for our write and for someone else's before it.
    const change = type === "DELETED" ? removal(uid) : transition(previous?.metadata.resourceVersion, object);
    if (entry.held === undefined) return !entry.writes.has(change);
    if (entry.held.length >= LIMIT) return true;
    entry.held.push(change);
    return false;
  }

  /** The key's reconcile has ended. Returns whether a change that was held back wakes it. */
  end(key: string, failed: boolean): boolean {
    const entry = this.entries.get(key);
    if (entry === undefined) return false;
    const { held = [], writes } = entry;
    entry.held = undefined;
    if (!failed) this.entries.delete(key);
    return held.some((change) => !failed || !writes.has(change));
  }

  private remember(key: string, change: string): void {
    const writes = this.entries.get(key)?.writes;
    writes?.add(change);
    if (writes !== undefined && writes.size > LIMIT) writes.delete(writes.values().next().value as string);
  }
}

const removal = (uid: string | undefined): string => `${uid} deleted`;
const transition = (from: string | undefined, { metadata }: KubeObject): string =>
  `${metadata.uid} ${from ?? ""} ${metadata.resourceVersion}`;
