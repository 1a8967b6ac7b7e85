import { isStatusOnlyChange } from "@deploywright/core";
import { controllerOf, groupOf, type KubeObject, type Query, type Ref } from "@deploywright/model";
import type { Clock } from "@deploywright/operations";
import { copyOut } from "../cache/compact.js";
import { IndexedView } from "../cache/indexes.js";
import { keyOf, type ObjectKey } from "../cache/key.js";
import { describeQuery, type Mirror, type MirrorListener } from "../cache/mirror.js";
import { type CacheChange, isSelective } from "../cache/object-cache.js";
import { covers, subscribe, type Subscription } from "../cache/shared-mirrors.js";
import type { Attempt } from "./attempt.js";
import type { ClientHost } from "./cached-client.js";
import type { ControllerOptions, WatchedKind } from "./options.js";
import type { Reporter } from "./reporter.js";
import { Sources } from "./sources.js";

/** The watches of one run of a controller, and the rules by which their changes wake its objects. */
export class Session<T> implements ClientHost {
  readonly client: ControllerOptions["client"];
  readonly name: string;
  readonly primary: Mirror;
  readonly sources: Sources;
  /** Whether every declared watch has its first list. Until then nothing is woken; then everything is. */
  synced = false;
  /** Calls of `map` that have yet to resolve. */
  mapping = 0;
  private closed = false;
  private readonly declared: Mirror[] = [];
  private readonly subscriptions = new Set<Subscription>();
  private readonly view: IndexedView<T>;

  constructor(
    private readonly options: ControllerOptions<T>,
    readonly clock: Clock,
    private readonly reporter: Reporter,
    private readonly events: { wake(key: string): void; fatal(error: unknown): void },
  ) {
    this.client = options.client;
    this.name = options.name;
    this.view = new IndexedView(options.indexes, (error, index) => reporter.callbackFailed(error, `Index ${index}`));
    this.primary = this.declare(options.for, (change) => this.onOwnChange(change));
    this.view.attach(this.primary.cache);
    for (const owned of options.owns ?? []) {
      const query = { ...owned, namespace: owned.namespace ?? options.for.namespace };
      this.declare(query, (change) => this.fanOut(change, owned, (child) => this.wakeOwner(child)));
    }
    for (const watch of options.watches ?? []) {
      this.declare(watch.query, (change) => this.fanOut(change, watch, (object) => this.wakeMapped(watch, object)));
    }
    this.sources = new Sources({
      queryFor: (source) => this.queryFor(source),
      subscribe: (query, listener) => this.subscribe(query, listener),
      wake: (key) => events.wake(key),
    });
    this.checkSynced();
  }

  mirrors(): Mirror[] {
    return [...new Set([...this.declared, ...this.sources.mirrors()])];
  }

  mirrorsFor(subject: Omit<Ref, "name">): Mirror[] {
    if (this.closed) return [];
    const mirrors = this.declared.filter(({ query }) => covers(query, subject));
    const forSources = this.sources.mirrorFor(subject);
    // Ahead of those with selectors, so that a source is read from the same cache whose changes wake its owners.
    return forSources?.synced && !mirrors.includes(forSources) ? [forSources, ...mirrors] : mirrors;
  }

  followSource(source: Ref, attempt: Attempt): Promise<void> | undefined {
    return this.closed ? undefined : this.sources.follow(source, attempt);
  }

  /** Queues the object, if it is one of ours. One that the watch has yet to show is queued when it does. */
  wake(key: ObjectKey): void {
    if (!this.synced || this.closed) return;
    // A cluster-scoped object owns children in any namespace.
    const object = this.primary.cache.watched(key) ?? this.primary.cache.watched({ name: key.name });
    if (object !== undefined) this.events.wake(keyOf(object.metadata));
  }

  wakeAll(): void {
    if (this.synced) for (const { metadata } of this.primary.cache.all()) this.events.wake(keyOf(metadata));
  }

  close(): void {
    this.closed = true;
    for (const subscription of this.subscriptions) subscription.release();
  }

  private declare(query: Query, onChange: (change: CacheChange) => void): Mirror {
    const { mirror } = this.subscribe(query, {
      onChange,
      onSynced: () => this.checkSynced(),
      onOutage: ({ error, fatal }) => fatal && this.events.fatal(error),
    });
    if (!this.declared.includes(mirror)) this.declared[isSelective(query) ? "push" : "unshift"](mirror);
    return mirror;
  }

  private subscribe(query: Query, listener: MirrorListener): Subscription {
    const inner = subscribe(this.client, query, this.clock, {
      ...listener,
      onOutage: (outage) => {
        this.reporter.watchFailed(outage);
        listener.onOutage?.(outage);
      },
    });
    this.subscriptions.add(inner);
    const release = (): void => {
      this.subscriptions.delete(inner);
      inner.release();
    };
    return { mirror: inner.mirror, release };
  }

  private checkSynced(): void {
    if (this.synced || !this.declared.every((mirror) => mirror.synced)) return;
    this.synced = true;
    this.wakeAll();
  }

  private queryFor({ apiVersion, kind, namespace }: Ref): Query {
    const own = { apiVersion, kind, namespace };
    return this.declared.find(({ query }) => covers(query, own) && !isSelective(query))?.query ?? own;
  }

  private onOwnChange(change: CacheChange): void {
    this.view.update(change);
    // A deleted object is queued too, so that what is remembered about it is dropped.
    if (this.matters(change, this.options)) this.events.wake(keyOf(change.object.metadata));
  }

  private matters({ object, previous }: CacheChange, rule: { skipStatusChanges?: boolean }): boolean {
    return this.synced && !(rule.skipStatusChanges && previous !== undefined && isStatusOnlyChange(previous, object));
  }

  private fanOut(change: CacheChange, rule: { skipStatusChanges?: boolean }, wake: (object: KubeObject) => void): void {
    if (!this.matters(change, rule)) return;
    if (change.previous !== undefined) wake(change.previous);
    wake(change.object);
  }

  private wakeOwner(child: KubeObject): void {
    const owner = controllerOf(child);
    const { apiVersion, kind } = this.options.for;
    if (owner?.kind !== kind || groupOf(owner.apiVersion) !== groupOf(apiVersion)) return;
    this.wake({ namespace: child.metadata.namespace, name: owner.name });
  }

  private wakeMapped(watch: WatchedKind<T>, object: KubeObject): void {
    if (watch.map === undefined) return;
    const map = async (): Promise<void> => {
      this.mapping++;
      try {
        for (const key of (await watch.map?.(copyOut(object), this.view.reader)) ?? []) {
          this.wake({ namespace: key.namespace ?? object.metadata.namespace, name: key.name });
        }
      } catch (error) {
        this.reporter.callbackFailed(error, `The map of ${describeQuery(watch.query)}`);
      } finally {
        this.mapping--;
      }
    };
    void map();
  }
}
