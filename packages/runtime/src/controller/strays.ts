import { fieldStep, getIn, isEmpty, isObject, type KubeObject, type ObjectMeta, valueStep } from "@deploywright/model";
import { keyOf } from "../cache/key.js";
import type { CacheChange } from "../cache/store.js";
import type { WatchQuery } from "../watch/query.js";
import type { Reflector, ReflectorListener, WatchFailure } from "../watch/reflector.js";
import type { WatchGroup } from "../watch/watch-group.js";
import type { FieldManagers } from "./field-managers.js";

/** What {@link Strays} needs of its controller. */
export type StrayHost = {
  readonly primary: WatchGroup;
  readonly managers: FieldManagers;
  watch(query: WatchQuery, listener: Omit<ReflectorListener, "onObjectError">): WatchGroup;
  wake(key: string): void;
};

/**
 * Objects that left the controller's selector with its finalizer on them. Nobody else would release them, so they are
 * reconciled again once they are deleted. The kind is watched without the selector only while there are any.
 */
export class Strays {
  private readonly keys = new Set<string>();
  private readonly finalizers = new Set<string>();
  private unselected: WatchGroup | undefined;
  private hasSearched = false;

  constructor(private readonly host: StrayHost) {}

  /** The reflectors that it runs now. */
  get reflectors(): readonly Reflector[] {
    return this.unselected?.reflectors ?? [];
  }

  get size(): number {
    return this.keys.size;
  }

  has(key: string): boolean {
    return this.keys.has(key);
  }

  /** Learns that a finalizer is ours. */
  claim(finalizer: string): void {
    this.finalizers.add(finalizer);
    this.search();
  }

  /** Looks, once, for those that left before this run. A field selector often keeps out far too much for that. */
  search(): void {
    if (!this.hasSearched && !this.host.primary.query.fieldSelector) this.watch();
    this.hasSearched = true;
  }

  /** Hears of each change inside the selector. Leaving it looks like a deletion. */
  onSelectedChange({ type, object }: CacheChange): void {
    // The event shows the last state inside, and a reconcile in progress may have added the finalizer since.
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    // A transform may have dropped the managedFields that say whose a finalizer is.
    const isUnknown = finalizers.length > 0 && this.host.primary.query.transform !== undefined;
    const mayBeHeld = (): boolean =>
      isUnknown || this.isHeld(object) || (this.finalizers.size > 0 && !deletionTimestamp);
    if (type === "DELETED" && mayBeHeld()) this.keys.add(keyOf(object.metadata));
    else if (this.keys.size > 0) this.forget(keyOf(object.metadata));
  }

  /** Takes a stray as the server now has it, and says whether it is to be reconciled. */
  isDue(key: string, live: KubeObject | undefined): live is KubeObject {
    if (live === undefined || !this.isHeld(live)) {
      this.forget(key);
      return false;
    }
    if (this.keys.has(key)) this.watch();
    return live.metadata.deletionTimestamp !== undefined;
  }

  /** Whether an object has a finalizer of ours. */
  private isHeld({ metadata }: KubeObject): boolean {
    const { name, editing, selecting } = this.host.managers;
    if (metadata.finalizers?.some((finalizer) => this.finalizers.has(finalizer))) return true;
    return finalizerEntries(metadata).some(({ manager = "" }) => [name, editing, selecting].includes(manager));
  }

  close(): void {
    this.unselected?.release();
    this.unselected = undefined;
  }

  private forget(key: string): void {
    this.keys.delete(key);
    if (this.keys.size === 0 && this.unselected?.synced) this.close();
  }

  private watch(): void {
    if (this.unselected !== undefined) return;
    const { apiVersion, kind, namespace, namespaces, optional } = this.host.primary.query;
    const query = { apiVersion, kind, namespace, namespaces, optional, transform: onlyFinalizers };
    const onSynced = (): void => {
      if (!this.unselected?.synced) return;
      for (const object of this.unselected.list()) this.discover(object);
      for (const key of this.keys) this.host.wake(key);
      if (this.keys.size === 0) this.close();
    };
    const onChange = ({ object }: CacheChange): void => {
      if (this.keys.has(keyOf(object.metadata))) this.host.wake(keyOf(object.metadata));
    };
    const onFailure = ({ fatal }: WatchFailure): void => {
      // An account may be allowed to list only under the selector.
      if (fatal && this.keys.size === 0) this.close();
    };
    this.unselected = this.host.watch(query, { onChange, onSynced, onFailure });
    onSynced();
  }

  private discover({ metadata }: KubeObject): void {
    const isOurs = finalizerEntries(metadata).some(({ manager }) => manager === this.host.managers.selecting);
    if (isOurs && this.host.primary.get(metadata) === undefined) this.keys.add(keyOf(metadata));
  }
}

/** The entries of managedFields that own one of the finalizers. */
function finalizerEntries({
  finalizers = [],
  managedFields = [],
}: ObjectMeta): NonNullable<ObjectMeta["managedFields"]> {
  if (finalizers.length === 0) return [];
  return managedFields.filter(({ fieldsV1 }) => {
    const owned = getIn(fieldsV1, ["metadata", "finalizers"].map(fieldStep));
    return isObject(owned) && (isEmpty(owned) || finalizers.some((name) => valueStep(name) in owned));
  });
}

const onlyFinalizers = ({ metadata }: KubeObject): object => ({
  metadata: { managedFields: finalizerEntries(metadata) },
});
