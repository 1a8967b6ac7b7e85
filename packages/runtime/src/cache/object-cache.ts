import type { KubeObject, Query } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import { compact } from "./compact.js";
import { keyOf, type ObjectKey, parseKey } from "./key.js";
import { isAtLeast } from "./resource-version.js";

/** One change to a cache. A DELETED carries the object's last known state. */
export type CacheChange =
  | { type: "ADDED" | "DELETED"; object: KubeObject; previous?: undefined }
  | { type: "MODIFIED"; object: KubeObject; previous: KubeObject };

/** What we learned from the server directly, ahead of the watch. `order` tells it from an older list. */
type Lead = { order: number } & (
  | { state: "stored"; object: KubeObject }
  /** Written, but the host's versions have no order, so nobody can tell whether the watch is past it. */
  | { state: "unordered"; resourceVersion: string | undefined }
  /** Deleted. Unless `gone`, it may stay as a terminating object. Without a uid, we never saw the object. */
  | { state: "deleted"; uid: string | undefined; resourceVersion: string | undefined; gone: boolean }
);

/** Leads that no event will settle are dropped past this count, oldest first. */
const LEAD_LIMIT = 10_000;

/**
 * The objects of one query, as its watch last showed them, with our own writes laid over them until the watch
 * catches up. What it returns is shared: pass it through `copyOut` before users see it.
 */
export class ObjectCache {
  resourceVersion: string | undefined;
  private readonly namespaces = new Map<string, Map<string, KubeObject>>();
  private readonly leads = new Map<string, Lead>();
  private readonly selective: boolean;
  private order = 0;
  private sweepAt = LEAD_LIMIT;

  constructor(
    query: Query,
    private readonly onChange: (change: CacheChange) => void,
  ) {
    this.selective = isSelective(query);
  }

  /** The object as the watch last showed it. */
  watched({ namespace, name }: ObjectKey): KubeObject | undefined {
    return this.namespaces.get(namespace ?? "")?.get(name);
  }

  /** Every object as the watch last showed it. */
  all(namespace?: string): KubeObject[] {
    if (namespace) return [...(this.namespaces.get(namespace)?.values() ?? [])];
    const objects: KubeObject[] = [];
    for (const named of this.namespaces.values()) for (const object of named.values()) objects.push(object);
    return objects;
  }

  /** The object, no older than our own writes. Undefined means that only the server knows. */
  get(key: ObjectKey): KubeObject | undefined {
    const watched = this.watched(key);
    const lead = this.leads.size === 0 ? undefined : this.leads.get(keyOf(key));
    if (lead === undefined) return watched;
    // The watch tells nothing more about an object outside its selector, so a copy of one would go stale.
    return lead.state === "stored" && (watched !== undefined || !this.selective) ? lead.object : undefined;
  }

  /** Whether we have deleted the object, and the watch has yet to say so. */
  isDeleting(key: ObjectKey): boolean {
    const lead = this.leads.size === 0 ? undefined : this.leads.get(keyOf(key));
    return lead?.state === "deleted" && lead.uid !== undefined && lead.uid === this.watched(key)?.metadata.uid;
  }

  /** Every object, no older than our own writes. Undefined means that only the server knows. */
  list(namespace?: string): KubeObject[] | undefined {
    this.sweep();
    const ahead: KubeObject[] = [];
    for (const [key, lead] of this.leads) {
      if (namespace && !key.startsWith(`${namespace}/`)) continue;
      const neverShown = lead.state === "deleted" && (lead.uid === undefined || this.selective);
      if (neverShown && this.watched(parseKey(key)) === undefined) continue;
      if (lead.state !== "stored" || this.selective) return undefined;
      ahead.push(lead.object);
    }
    const watched = this.all(namespace);
    if (this.leads.size === 0) return watched;
    return [...watched.filter(({ metadata }) => !this.leads.has(keyOf(metadata))), ...ahead];
  }

  /** Takes one event of the watch. */
  apply({ type, object }: WatchEvent): void {
    this.resourceVersion = object.metadata.resourceVersion ?? this.resourceVersion;
    if (type === "BOOKMARK") return this.sweep();
    if (this.leads.size > 0) this.settleLead(object, type === "DELETED");
    if (type === "DELETED") this.remove(object);
    else this.put(compact(object));
  }

  /** Call before a list starts. The result takes the compacted items, and reports what the watch missed. */
  beginList(): (items: KubeObject[], resourceVersion: string) => void {
    const startedAt = this.order;
    return (items, resourceVersion) => {
      this.resourceVersion = resourceVersion;
      const vanished = new Set(this.all());
      for (const [key, lead] of this.leads) if (lead.order <= startedAt) this.leads.delete(key);
      for (const item of items) {
        const known = vanished.size > 0 ? this.watched(item.metadata) : undefined;
        if (known !== undefined) vanished.delete(known);
        if (this.leads.size > 0) this.settleLead(item, false);
        if (known === undefined || !isSameVersion(known, item)) this.put(item);
      }
      for (const object of vanished) {
        this.settleLead(object, true);
        this.remove(object);
      }
      this.sweep();
    };
  }

  /** Takes the server's answer to a write. The object must be a private copy. */
  noteWritten(object: KubeObject): void {
    const { uid, resourceVersion, deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
    // Removing the last finalizer deletes the object, though the answer still shows it.
    if (deletionTimestamp && !finalizers?.length && !deletionGracePeriodSeconds) {
      return this.noteDeleted(object.metadata, uid, true);
    }
    const key = keyOf(object.metadata);
    const lead = this.leads.get(key);
    if (lead?.state === "deleted" && lead.uid !== undefined && lead.uid === uid && !deletionTimestamp) return;
    if (lead?.state === "stored" && isAtLeast(lead.object.metadata.resourceVersion, resourceVersion)) return;
    const seen = isAtLeast(this.resourceVersion ?? "0", resourceVersion);
    const watched = this.watched(object.metadata);
    if (seen || (watched !== undefined && isSameVersion(watched, object))) this.leads.delete(key);
    else if (seen === undefined) this.setLead(key, { state: "unordered", resourceVersion, order: ++this.order });
    else this.setLead(key, { state: "stored", object: compact(object), order: ++this.order });
  }

  /** Takes the server's answer to a read, so that later reads do not go back in time. */
  noteRead(key: ObjectKey, object: KubeObject | undefined, uidBefore: string | undefined): void {
    if (object === undefined) {
      if (uidBefore !== undefined) this.noteDeleted(key, uidBefore, true);
    } else if (!this.selective || this.watched(key) !== undefined) this.noteWritten(object);
  }

  /** Takes a delete that succeeded. `uid` is that of the object that we knew under the name beforehand. */
  noteDeleted(key: ObjectKey, uid: string | undefined, gone: boolean): void {
    const lead = this.leads.get(keyOf(key));
    const known = lead?.state === "stored" ? lead.object : this.watched(key);
    if (uid !== undefined && known?.metadata.uid !== uid) return;
    if (known?.metadata.deletionTimestamp && !gone) return;
    if (known === undefined && (gone || lead !== undefined)) return;
    const { uid: knownUid, resourceVersion } = known?.metadata ?? {};
    this.setLead(keyOf(key), { state: "deleted", uid: knownUid, resourceVersion, gone, order: ++this.order });
  }

  private setLead(key: string, lead: Lead): void {
    this.leads.set(key, lead);
    if (this.leads.size < this.sweepAt) return;
    this.sweep();
    for (const [oldKey, old] of this.leads) {
      if (this.leads.size <= LEAD_LIMIT / 2) break;
      if (old.state !== "stored" && this.watched(parseKey(oldKey)) === undefined) this.leads.delete(oldKey);
    }
    this.sweepAt = Math.max(LEAD_LIMIT, this.leads.size * 2);
  }

  private sweep(): void {
    for (const [key, lead] of this.leads) {
      if (lead.state === "stored" && isAtLeast(this.resourceVersion, lead.object.metadata.resourceVersion)) {
        this.leads.delete(key);
      }
    }
  }

  private settleLead({ metadata }: KubeObject, deleted: boolean): void {
    const key = keyOf(metadata);
    const lead = this.leads.get(key);
    if (lead !== undefined && hasCaughtUp(lead, metadata, deleted)) this.leads.delete(key);
  }

  private put(object: KubeObject): void {
    const { namespace = "", name, uid } = object.metadata;
    let previous = this.watched(object.metadata);
    if (previous !== undefined && previous.metadata.uid !== uid) {
      this.remove(previous);
      previous = undefined;
    }
    const named = this.namespaces.get(namespace);
    if (named === undefined) this.namespaces.set(namespace, new Map([[name, object]]));
    else named.set(name, object);
    this.onChange(previous === undefined ? { type: "ADDED", object } : { type: "MODIFIED", object, previous });
  }

  private remove(object: KubeObject): void {
    const { namespace = "", name } = object.metadata;
    const named = this.namespaces.get(namespace);
    if (!named?.delete(name)) return;
    if (named.size === 0) this.namespaces.delete(namespace);
    this.onChange({ type: "DELETED", object });
  }
}

/** Whether a query leaves out some objects of its kind and namespace. */
export function isSelective(query: Query): boolean {
  return Boolean(query.labelSelector || query.fieldSelector);
}

function hasCaughtUp(lead: Lead, seen: KubeObject["metadata"], deleted: boolean): boolean {
  switch (lead.state) {
    case "stored":
      return isAtLeast(seen.resourceVersion, lead.object.metadata.resourceVersion) === true;
    case "unordered":
      return deleted || seen.resourceVersion === lead.resourceVersion;
    case "deleted":
      // Another uid is a successor if it is newer, and otherwise a predecessor that the watch is only now showing.
      if ((lead.uid ?? seen.uid) !== seen.uid) return isAtLeast(seen.resourceVersion, lead.resourceVersion) !== false;
      return deleted || (!lead.gone && seen.deletionTimestamp !== undefined);
  }
}

function isSameVersion({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  return a.resourceVersion !== undefined && a.resourceVersion === b.resourceVersion && a.uid === b.uid;
}
