import { equal, isLeft, type KubeObject, labelMatcher, parseLabelSelector, type Query } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import { FieldsInterner } from "./interner.js";
import { keyOf, type ObjectKey, parseKey } from "./key.js";
import { isAtLeast } from "./resource-version.js";
import { type CacheChange, controllerUid, Store } from "./store.js";

/** What we learned from the server directly, ahead of the watch. */
type Outcome =
  | { state: "stored"; object: KubeObject }
  /** Written, but the host's versions have no order, so nobody can tell whether the watch is past it. */
  | { state: "unordered"; resourceVersion: string | undefined }
  /** Deleted. Unless `gone`, it may stay as a terminating object. Without a uid, we never saw the object. */
  | { state: "deleted"; uid: string | undefined; resourceVersion: string | undefined; gone: boolean };

/** `order` tells a mutation from an older list, and `controller` is the uid of its object's. */
type Mutation = Outcome & { order: number; controller: string | undefined };

/** Mutations that no event will settle are dropped past this count, oldest first. */
export const MUTATION_LIMIT = 10_000;

/**
 * The objects of one query, with our own writes laid over them until the watch catches up, as in client-go's
 * MutationCache. What it returns is shared: pass it through `copyOut` before users see it.
 */
export class ObjectCache {
  resourceVersion: string | undefined;
  readonly watched: Store;
  readonly interner = new FieldsInterner();
  private readonly mutations = new Map<string, Mutation>();
  private readonly selective: boolean;
  /** Whether the query selects an object. Undefined if only the server can tell. */
  private readonly selects: (object: KubeObject) => boolean | undefined;
  private order = 0;
  private sweepAt = MUTATION_LIMIT;

  constructor(query: Query, onChange: (change: CacheChange) => void) {
    this.watched = new Store(onChange);
    this.selective = isSelective(query);
    this.selects = selectionOf(query);
  }

  /** How many of our writes the watch has yet to show. */
  get pending(): number {
    return this.mutations.size;
  }

  /** The object, no older than our own writes. Undefined means that only the server knows. */
  get(key: ObjectKey): KubeObject | undefined {
    const watched = this.watched.get(key);
    const mutation = this.mutationOf(key);
    if (mutation === undefined) return watched;
    if (mutation.state !== "stored") return undefined;
    // The watch tells nothing more about an object outside its selector, so a copy of one would go stale.
    return watched !== undefined || this.selects(mutation.object) ? mutation.object : undefined;
  }

  /** Whether we have deleted the object, and the watch has yet to say so. */
  isDeleting(key: ObjectKey): boolean {
    const mutation = this.mutationOf(key);
    const uid = mutation?.state === "deleted" ? mutation.uid : undefined;
    return uid !== undefined && uid === this.watched.get(key)?.metadata.uid;
  }

  /**
   * The objects of a namespace, or of one controller there, no older than our own writes. Unless it is `complete`,
   * it leaves out some of which only the server knows.
   */
  list(namespace?: string, controlledBy?: string): { objects: KubeObject[]; complete: boolean } {
    this.sweep();
    const ahead: KubeObject[] = [];
    let complete = true;
    for (const [key, mutation] of this.mutations) {
      if (namespace && !key.startsWith(`${namespace}/`)) continue;
      const watched = this.watched.get(parseKey(key));
      const neverShown = mutation.state === "deleted" && (mutation.uid === undefined || this.selective);
      if (neverShown && watched === undefined) continue;
      const controller = mutation.state === "deleted" && watched ? controllerUid(watched) : mutation.controller;
      if (controlledBy !== undefined && controller !== controlledBy && mutation.controller !== controlledBy) continue;
      const selected = mutation.state === "stored" ? this.selects(mutation.object) : undefined;
      if (selected === undefined) complete = false;
      else if (selected && mutation.state === "stored") ahead.push(mutation.object);
    }
    const watched =
      controlledBy === undefined
        ? this.watched.list(namespace)
        : this.watched
            .controlledBy(controlledBy)
            .filter(({ metadata }) => !namespace || metadata.namespace === namespace);
    if (this.mutations.size === 0) return { objects: watched, complete };
    return { objects: [...watched.filter(({ metadata }) => !this.mutationOf(metadata)), ...ahead], complete };
  }

  /** Takes one event of the watch, with its object compacted. */
  apply(type: WatchEvent["type"], object: KubeObject): void {
    this.resourceVersion = object.metadata.resourceVersion ?? this.resourceVersion;
    if (type === "BOOKMARK") return this.sweep();
    this.settle(object, type === "DELETED");
    if (type === "DELETED") this.watched.remove(object);
    else this.watched.put(object);
  }

  /**
   * Call before a list starts. The result takes the compacted items, and reports what the watch missed.
   * `lostWrite`: an object is back as it was before a write of ours, which is no change to report.
   */
  beginList(): (items: KubeObject[], resourceVersion: string | undefined) => { lostWrite: boolean } {
    const startedAt = this.order;
    return (items, resourceVersion) => {
      this.resourceVersion = resourceVersion;
      const vanished = new Set(this.watched.list());
      const awaited = this.awaitedChanges();
      for (const [key, { order }] of this.mutations) if (order <= startedAt) this.mutations.delete(key);
      for (const item of items) {
        const known = vanished.size > 0 ? this.watched.get(item.metadata) : undefined;
        if (known !== undefined) vanished.delete(known);
        this.settle(item, false);
        if (known === undefined || !isUnchanged(known, item)) this.watched.put(item);
      }
      for (const object of vanished) {
        this.settle(object, true);
        this.watched.remove(object);
      }
      this.sweep();
      return { lostWrite: awaited.some(({ key, held }) => !this.mutationOf(key) && this.watched.get(key) === held) };
    };
  }

  /** Takes the server's answer to a write. The object must be a private copy. */
  noteWritten(object: KubeObject): void {
    const { uid, resourceVersion, deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
    // Removing the last finalizer deletes the object, though the answer still shows it.
    if (deletionTimestamp && !finalizers?.length && !deletionGracePeriodSeconds) {
      return this.noteDeleted(object.metadata, uid, true);
    }
    const known = this.mutationOf(object.metadata);
    if (known?.state === "deleted" && known.uid !== undefined && known.uid === uid && !deletionTimestamp) return;
    if (known?.state === "stored" && isAtLeast(known.object.metadata.resourceVersion, resourceVersion)) return;
    const seen = isAtLeast(this.resourceVersion ?? "0", resourceVersion);
    const watched = this.watched.get(object.metadata);
    if (seen || (watched !== undefined && isSameVersion(watched, object)))
      this.mutations.delete(keyOf(object.metadata));
    else if (seen === undefined) this.remember(object.metadata, { state: "unordered", resourceVersion }, object);
    else this.remember(object.metadata, { state: "stored", object: this.interner.compact(object) }, object);
  }

  /** Takes the server's answer to a read, so that later reads do not go back in time. */
  noteRead(key: ObjectKey, object: KubeObject | undefined, uidBefore: string | undefined): void {
    if (object === undefined) {
      if (uidBefore !== undefined) this.noteDeleted(key, uidBefore, true);
    } else if (this.selects(object) || this.watched.get(object.metadata) !== undefined) this.noteWritten(object);
  }

  /** Takes a delete that succeeded. `uid` is that of the object that we knew under the name beforehand. */
  noteDeleted(key: ObjectKey, uid: string | undefined, gone: boolean): void {
    const mutation = this.mutationOf(key);
    const known = mutation?.state === "stored" ? mutation.object : this.watched.get(key);
    if (uid !== undefined && known?.metadata.uid !== uid) return;
    if (known?.metadata.deletionTimestamp && !gone) return;
    if (known === undefined && (gone || mutation !== undefined)) return;
    const { uid: knownUid, resourceVersion } = known?.metadata ?? {};
    this.remember(key, { state: "deleted", uid: knownUid, resourceVersion, gone }, known);
  }

  /** The objects of which the watch owes us a change, each as it last showed it. */
  private awaitedChanges(): { key: ObjectKey; held: KubeObject | undefined }[] {
    return [...this.mutations].flatMap(([text, mutation]) => {
      const key = parseKey(text);
      const held = this.watched.get(key);
      const mayAppear =
        mutation.state === "stored" ? this.selects(mutation.object) !== false : mutation.state === "unordered";
      return held !== undefined || mayAppear ? [{ key, held }] : [];
    });
  }

  private mutationOf(key: ObjectKey): Mutation | undefined {
    return this.mutations.size === 0 ? undefined : this.mutations.get(keyOf(key));
  }

  private remember(key: ObjectKey, outcome: Outcome, object: KubeObject | undefined): void {
    this.mutations.set(keyOf(key), { ...outcome, order: ++this.order, controller: controllerUid(object) });
    if (this.mutations.size < this.sweepAt) return;
    this.sweep();
    for (const [oldKey, old] of this.mutations) {
      if (this.mutations.size <= MUTATION_LIMIT / 2) break;
      const willBeShown = old.state === "stored" && this.selects(old.object) !== false;
      if (!willBeShown && this.watched.get(parseKey(oldKey)) === undefined) this.mutations.delete(oldKey);
    }
    this.sweepAt = Math.max(MUTATION_LIMIT, this.mutations.size * 2);
  }

  private sweep(): void {
    for (const [key, mutation] of this.mutations) {
      if (mutation.state === "stored" && isAtLeast(this.resourceVersion, mutation.object.metadata.resourceVersion)) {
        this.mutations.delete(key);
      }
    }
  }

  private settle({ metadata }: KubeObject, deleted: boolean): void {
    const mutation = this.mutationOf(metadata);
    if (mutation !== undefined && hasCaughtUp(mutation, metadata, deleted)) this.mutations.delete(keyOf(metadata));
  }
}

/** Whether a query leaves out some objects of its kind and namespace. */
export function isSelective(query: Query): boolean {
  return Boolean(query.labelSelector || query.fieldSelector);
}

function selectionOf({ labelSelector, fieldSelector }: Query): (object: KubeObject) => boolean | undefined {
  const parsed = parseLabelSelector(labelSelector ?? "");
  if (fieldSelector || isLeft(parsed)) return () => undefined;
  const matches = labelMatcher(parsed.right);
  return ({ metadata }) => matches(metadata.labels);
}

function hasCaughtUp(outcome: Outcome, seen: KubeObject["metadata"], deleted: boolean): boolean {
  switch (outcome.state) {
    case "stored":
      return isAtLeast(seen.resourceVersion, outcome.object.metadata.resourceVersion) === true;
    case "unordered":
      return deleted || seen.resourceVersion === outcome.resourceVersion;
    case "deleted":
      // Another uid is a successor if it is newer, and otherwise a predecessor that the watch is only now showing.
      if ((outcome.uid ?? seen.uid) !== seen.uid)
        return isAtLeast(seen.resourceVersion, outcome.resourceVersion) !== false;
      return deleted || (!outcome.gone && seen.deletionTimestamp !== undefined);
  }
}

function isSameVersion({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  return a.resourceVersion !== undefined && a.resourceVersion === b.resourceVersion && a.uid === b.uid;
}

/** A server that was restored from a backup gives out its versions a second time, so the content is compared too. */
function isUnchanged(known: KubeObject, listed: KubeObject): boolean {
  try {
    return isSameVersion(known, listed) && equal(known, listed);
  } catch {
    // Too deep to compare.
    return false;
  }
}
