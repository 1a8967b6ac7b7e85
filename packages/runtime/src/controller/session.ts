import {
  type Catalog,
  catalogOrBuiltIn,
  controllerOf,
  type DeploywrightError,
  groupOf,
  type KubeObject,
  type Query,
  type Ref,
  servedKindIn,
} from "@deploywright/model";
import type { Clock } from "@deploywright/operations";
import { IndexedView } from "../cache/indexes.js";
import { keyOf, type ObjectKey } from "../cache/key.js";
import { isSelective } from "../cache/object-cache.js";
import type { CacheChange } from "../cache/store.js";
import type { Priority } from "../queue/line.js";
import { randomFor } from "../settings.js";
import { covers, describeQuery, isSameKind, type WatchQuery } from "../watch/query.js";
import type { Reflector, ReflectorListener, WatchFailure, WatchHost } from "../watch/reflector.js";
import { subscribe } from "../watch/shared-reflectors.js";
import { changesOnlyStatus } from "../watch/transform.js";
import { WatchGroup } from "../watch/watch-group.js";
import type { Attempt } from "./attempt.js";
import type { ClientHost, Subject } from "./caller.js";
import { FieldManagers } from "./field-managers.js";
import { Mapper } from "./mapper.js";
import type { ControllerOptions, WatchedKind } from "./options.js";
import { OwnWrites } from "./own-writes.js";
import type { Reporter } from "./reporter.js";
import { Sources } from "./sources.js";
import { Strays } from "./strays.js";

type Rule = { readonly skipStatusChanges?: boolean };

/** How a session reaches its controller. */
type SessionEvents = {
  add(key: string, priority?: Priority): void;
  fatal(error: unknown): void;
  /** Closes the session if its term has ended. */
  checkTerm(this: void): void;
};

/** The watches of one run of a controller, and the rules by which their changes wake its objects. */
export class Session<T> implements ClientHost {
  readonly client: ControllerOptions["client"];
  readonly catalog: Catalog | undefined;
  readonly managers: FieldManagers;
  readonly ownWrites = new OwnWrites();
  readonly primary: WatchGroup;
  readonly sources: Sources;
  readonly strays: Strays | undefined;
  /** Whether every declared watch has its first list. Until then nothing is woken; then everything is. */
  synced = false;
  missingKinds: Query[] | undefined;
  closed = false;
  private readonly watchHost: WatchHost;
  private readonly groups: WatchGroup[] = [];
  /** Those without selectors come first: they can answer more. */
  private readonly declared: Reflector[] = [];
  private readonly clusterScoped: Subject[] = [];
  private readonly mappers: Mapper<T>[] = [];
  private readonly changedBeforeSync = new Set<string>();
  private readonly view: IndexedView<T>;

  constructor(
    private readonly options: ControllerOptions<T>,
    readonly clock: Clock,
    private readonly reporter: Reporter,
    private readonly events: SessionEvents,
  ) {
    this.client = options.client;
    this.catalog = options.catalog;
    this.managers = new FieldManagers(options.name, options.for);
    const random = randomFor(options.client);
    this.watchHost = { client: options.client, clock, random };
    this.view = new IndexedView(options.indexes, (error, index, object) =>
      reporter.callbackFailed(error, `Index ${index}`, object),
    );
    this.primary = this.declare(options.for as WatchQuery, (change, isInitial) => this.onOwnChange(change, isInitial));
    this.view.attach(this.primary);
    for (const owned of options.owns ?? []) {
      const { namespace, namespaces } = (owned.namespace ?? owned.namespaces) === undefined ? options.for : owned;
      this.declareRelated({ ...owned, namespace, namespaces }, owned, (child, cause) => this.wakeOwner(child, cause));
    }
    for (const watch of options.watches ?? []) this.declareMapped(watch);
    this.sources = new Sources({
      declared: this.declared,
      subscribe: (spec, listener) => subscribe(this.watchHost, spec, this.reporting(listener)),
      wake: (key, cause) => this.add(key, cause),
    });
    this.strays = isSelective(options.for) ? this.watchStrays() : undefined;
    this.onSynced();
  }

  /** Whether every watch is open, and every change has been passed on. */
  get resting(): boolean {
    return (
      [...this.declared, ...this.sources.reflectors].every(({ resting }) => resting) &&
      (this.strays?.reflectors ?? []).every((reflector) => reflector.resting || reflector.error !== undefined) &&
      this.mappers.every(({ pending }) => pending === 0)
    );
  }

  get watchErrors(): DeploywrightError[] {
    const forStrays = this.strays?.size ? this.strays.reflectors : [];
    return [...new Set([...this.declared, ...this.sources.reflectors, ...forStrays])].flatMap(
      ({ error }) => error ?? [],
    );
  }

  scoped<S extends Subject>(subject: S): S {
    const isIdle = subject.namespace && this.clusterScoped.some((kind) => isSameKind(kind, subject));
    return isIdle ? { ...subject, namespace: undefined } : subject;
  }

  readableFor(subject: Subject): Reflector[] {
    if (this.closed) return [];
    // A kind that the catalog lacks may ignore the namespace. Only the server can say.
    const isReadable = ({ query, spec, cache }: Reflector): boolean =>
      covers(query, subject) && spec.transform === undefined && !(subject.namespace && cache.watched.isClusterScoped);
    const reflectors = this.declared.filter(isReadable);
    const forSources = this.sources.reflectorFor(subject);
    // First, so that a source is read from the same cache whose changes wake its owners.
    return forSources?.synced && !reflectors.includes(forSources) ? [forSources, ...reflectors] : reflectors;
  }

  declaredFor(subject: Subject): Reflector[] {
    return this.declared.filter(({ query }) => isSameKind(query, subject));
  }

  followSource(source: Ref, attempt: Attempt): Promise<void> | undefined {
    return this.closed ? undefined : this.sources.follow(source, attempt);
  }

  readonly claimFinalizer = (finalizer: string): string | undefined => {
    if (this.strays === undefined) return undefined;
    if (!this.closed) this.strays.claim(finalizer);
    return this.managers.selecting;
  };

  readonly onWarnings = (ref: Ref, warnings: readonly string[]): void => this.reporter.planWarned(ref, warnings);

  /** Queues the object, if it is one of ours. One that the watch has yet to show is queued when it does. */
  wake(key: ObjectKey, cause?: CacheChange): void {
    // A cluster-scoped object owns children in any namespace.
    const object = this.primary.get(key) ?? this.primary.get({ name: key.name });
    if (object !== undefined) this.add(keyOf(object.metadata), cause);
    else if (this.strays?.has(keyOf(key))) this.add(keyOf(key), cause);
  }

  /** Queues every object, behind those that changed. */
  wakeAll(): void {
    if (!this.synced || this.closed) return;
    for (const object of this.primary.list())
      if (this.admitsOwn({ type: "ADDED", object })) this.events.add(keyOf(object.metadata), "low");
  }

  close(): void {
    this.closed = true;
    for (const group of this.groups) group.release();
    for (const part of [this.sources, this.strays, ...this.mappers]) part?.close();
  }

  private add(key: string, cause?: CacheChange): void {
    if (this.closed) return;
    if (!this.synced) this.changedBeforeSync.add(key);
    else if (cause === undefined || this.ownWrites.wakes(key, cause)) this.events.add(key);
  }

  private declare(given: WatchQuery, onChange: ReflectorListener["onChange"]): WatchGroup {
    const isClusterScoped =
      servedKindIn(catalogOrBuiltIn(this.catalog), given.apiVersion, given.kind).namespaced === false;
    if (isClusterScoped) this.clusterScoped.push(given);
    const query = isClusterScoped ? { ...given, namespace: undefined, namespaces: undefined } : given;
    const onFailure = ({ error, fatal }: WatchFailure): void => (fatal ? this.events.fatal(error) : undefined);
    const group = new WatchGroup(
      this.watchHost,
      query,
      this.reporting({ onChange, onSynced: this.onSynced, onFailure }),
    );
    this.groups.push(group);
    for (const reflector of group.reflectors)
      if (!this.declared.includes(reflector)) this.declared[isSelective(query) ? "push" : "unshift"](reflector);
    return group;
  }

  /** Watches a kind whose changes wake others, through both the old state and the new. */
  private declareRelated(query: WatchQuery, rule: Rule, wake: (object: KubeObject, cause: CacheChange) => void): void {
    const group = this.declare(query, (change) => {
      if (!this.synced || isSkipped(change, rule) || !group.admits(change)) return;
      if (change.previous !== undefined) wake(change.previous, change);
      wake(change.object, change);
    });
  }

  private declareMapped(watch: WatchedKind<T>): void {
    const { query } = watch;
    const mapper = new Mapper(watch, {
      clock: this.clock,
      reconciled: this.view.reader,
      wake: (key, cause) => this.wake(key, cause),
      onError: (error, object) => this.reporter.callbackFailed(error, `The map of ${describeQuery(query)}`, object),
    });
    this.mappers.push(mapper);
    this.declareRelated(query, watch, (object, cause) => {
      if (watch.map !== undefined) void mapper.map(object, cause);
    });
  }

  private watchStrays(): Strays {
    return new Strays({
      primary: this.primary,
      managers: this.managers,
      watch: (query, listener) => new WatchGroup(this.watchHost, query, this.reporting(listener)),
      wake: (key) => this.add(key),
    });
  }

  private reporting(listener: Omit<ReflectorListener, "onObjectError">): ReflectorListener {
    return {
      ...listener,
      onFailure: (failure) => {
        this.reporter.watchFailed(failure);
        listener.onFailure(failure);
      },
      // Who counted on the write is not known, and this is rare.
      onWriteLost: () => this.wakeAll(),
      beforeRequest: this.events.checkTerm,
      onObjectError: (error, what, object) => this.reporter.callbackFailed(error, what, object),
    };
  }

  private readonly onSynced = (): void => {
    if (!this.groups.every(({ synced }) => synced)) return;
    const missing = this.groups.filter((group) => group.missing).map(({ query }) => query);
    this.reporter.kindsChanged(this.missingKinds ?? [], missing);
    this.missingKinds = missing.length === 0 ? undefined : missing;
    this.synced = true;
    for (const key of this.changedBeforeSync) this.add(key);
    this.changedBeforeSync.clear();
    this.wakeAll();
    // With no object to reconcile, nothing else would show that this controller uses a finalizer.
    if (this.strays !== undefined && this.primary.list().length === 0) this.strays.search();
  };

  private onOwnChange(change: CacheChange, isInitial: boolean): void {
    this.view.update(change);
    this.strays?.onSelectedChange(change);
    if (isInitial || isSkipped(change, this.options)) return;
    // A deleted object is queued too, so that what is remembered about it is dropped.
    if (change.type === "DELETED") this.add(keyOf(change.object.metadata));
    else if (this.admitsOwn(change)) this.add(keyOf(change.object.metadata), change);
  }

  /** No predicate keeps an object from its finalizer. */
  private admitsOwn(change: CacheChange): boolean {
    const { deletionTimestamp, finalizers = [] } = change.object.metadata;
    return (deletionTimestamp !== undefined && finalizers.length > 0) || this.primary.admits(change);
  }

  private wakeOwner(child: KubeObject, cause: CacheChange): void {
    const owner = controllerOf(child);
    const { apiVersion, kind } = this.options.for;
    if (owner?.kind !== kind || groupOf(owner.apiVersion) !== groupOf(apiVersion)) return;
    this.wake({ namespace: child.metadata.namespace, name: owner.name }, cause);
  }
}

const isSkipped = (change: CacheChange, { skipStatusChanges }: Rule): boolean =>
  skipStatusChanges === true && changesOnlyStatus(change);
