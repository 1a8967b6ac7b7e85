import {
  assertCatalog,
  type Catalog,
  type DeploywrightError,
  type KubeObject,
  OptionChecker,
  printable,
  type Query,
  type Typed,
} from "@deploywright/model";
import type {
  Client,
  Clock,
  Deleter,
  DryRunner,
  Lister,
  Logger,
  Patcher,
  StatusWriter,
  Watcher,
} from "@deploywright/operations";
import type { CacheReader, Indexers } from "../cache/indexes.js";
import type { ObjectKey } from "../cache/key.js";
import type { EventRecorder } from "../event/recorder.js";
import type { Metrics } from "../monitoring/metrics.js";
import type { QueueCounts, Requeue, RetryOptions } from "../queue/options.js";
import { checkQuery, checkWatcher, type WatchQuery } from "../watch/query.js";
import type { ControllerClient } from "./client.js";

/** What one reconcile is given beside its object. */
export type ReconcileContext = {
  /** Reads watched kinds from the cache, sees its own writes, and writes under the controller's name. */
  readonly client: ControllerClient;
  /** Aborts when the reconcile should end early: at its timeout, on shutdown, and when leadership is lost. */
  readonly signal: AbortSignal;
  /** Adds the controller's and the object's names to each line, and escapes control characters. */
  readonly logger: Logger;
  readonly clock: Clock;
  /**
   * Records a Kubernetes Event under the controller's name, as an {@link EventRecorder} does. It resolves at once and
   * never rejects: the Event is written in the background, and a shutdown waits for that a second at most.
   */
  readonly recordEvent: EventRecorder["record"];
  /** The optional kinds that are not installed now, if there are any. */
  readonly missingKinds?: readonly Query[] | undefined;
};

/** A kind of child. A change to one wakes the owner that its controller reference names. */
export type OwnedKind = WatchQuery & {
  /** Do not wake the owner when only the child's status changed. */
  readonly skipStatusChanges?: boolean;
};

/** Other objects that a controller depends on. */
export type WatchedKind<T = KubeObject> = {
  readonly query: WatchQuery;
  /**
   * The objects to reconcile when this one changes; it is called for the old state and the new. `reconciled` reads the
   * controller's own kind, and a key without a namespace takes the object's. If its promise rejects, it is called again
   * later. Without `map`, the kind is only cached.
   */
  map?(object: KubeObject, reconciled: CacheReader<T>): Iterable<ObjectKey> | Promise<Iterable<ObjectKey>>;
  /** Do not call `map` when only the status changed. */
  readonly skipStatusChanges?: boolean;
};

/** One failure in a controller. `key` names the object whose reconcile failed, if it was a reconcile. */
export type ControllerFailure = { error: unknown; key?: ObjectKey };

/** Options of {@link createController}. */
export type ControllerOptions<T = KubeObject> = RetryOptions & {
  /** It must list and watch. It needs the other ports only if `reconcile` calls them. */
  readonly client: Client & Lister & Watcher & Partial<Deleter & StatusWriter & Patcher & DryRunner>;
  /** The controller's field manager, and its name in logs, metrics and Events. Fields are owned under it, so keep it. */
  readonly name: string;
  /**
   * The objects to reconcile. One that leaves a selector with your finalizer on it is reconciled again when it is
   * deleted. To find those that left while it was not running, a controller with a label selector lists the kind once
   * without it: at its first `addFinalizer` or `withFinalizer`, or if it starts with no objects.
   */
  readonly for: WatchQuery<T> & Typed<T>;
  /** Kinds of children. One that states no namespace takes those of `for`. */
  readonly owns?: readonly OwnedKind[];
  /** Other objects that `reconcile` reads, and whom a change to one wakes. */
  readonly watches?: readonly WatchedKind<T>[];
  /**
   * Brings the world in line with one object, which is its own copy. It is not called for one that is gone.
   *
   * If it throws, it is retried with backoff, and its own writes do not wake it sooner. An error with `retryable: false`
   * is final, unless it is the server's refusal, `NotOwned` or `Immutable`. Others can end those, so they are retried
   * too, after a second at first.
   */
  reconcile(object: T, context: ReconcileContext): Promise<Requeue | void> | Requeue | void;
  /** What is known of custom kinds. It is the default of `reconcile` and `reconcileAll` on `context.client`. */
  readonly catalog?: Catalog | undefined;
  /** How many objects are reconciled at once. Default: 1. */
  readonly concurrency?: number;
  /** Do not reconcile an object when only its status changed. */
  readonly skipStatusChanges?: boolean;
  /** Indexes over the reconciled objects, for `map` to look them up by. */
  readonly indexes?: Indexers<T>;
  /** Reconciles every object this often, from the cache, behind any that changed. Default: never. */
  readonly resyncMs?: number;
  /**
   * A reconcile that takes longer has failed: its signal aborts, its client refuses further calls, and its worker is
   * freed. The object is retried once the function returns, and until then liveness fails. Default: 5 minutes.
   */
  readonly timeoutMs?: number;
  /** Hears of every failure: of a reconcile, a `map`, an indexer, a predicate, a transform or a watch. */
  onError?(failure: ControllerFailure): void;
  /** Hears of the queue and of each reconcile. */
  readonly metrics?: Metrics;
  /** Gets failures, and the lines of `context.logger`. Default: nothing is logged. */
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/** A controller at one moment. */
export type ControllerStatus = QueueCounts & {
  /** Whether `run` is in progress. */
  started: boolean;
  /** Whether it is started, and its caches have their first lists. */
  synced: boolean;
  /** Synced, with every watch open and nothing queued or running. Keys may still wait for a time: see `delayed`. */
  idle: boolean;
  /** Reconciles that passed their timeout, and have not returned. */
  stuck: number;
  /** Why watches are out of touch with the server, for each that is. */
  watchErrors: DeploywrightError[];
  /** The latest failure, even if it has since been overcome. */
  lastFailure: ControllerFailure | undefined;
};

/** Throws for options that cannot work, and returns the controller's name for messages. */
export function checkOptions<T>(options: ControllerOptions<T>): string {
  const { name, owns, watches, resyncMs, timeoutMs, catalog } = options;
  new OptionChecker("Controller:").texts({ name });
  const description = `Controller ${printable(name)}`;
  const check = new OptionChecker(`${description}:`);
  if (name.length > 128 || printable(name) !== name)
    throw check.error("name", "is the field manager, so it takes at most 128 printable characters.");
  check.ofType("function", { reconcile: Reflect.get(options, "reconcile") ?? null });
  check.ofType("list", { owns: owns ?? undefined, watches: watches ?? undefined });
  checkWatcher(check, options.client);
  checkQuery(check, "for", options.for);
  owns?.forEach((query, i) => checkQuery(check, `owns[${i}]`, query));
  watches?.forEach((watch, i) => {
    checkQuery(check, `watches[${i}].query`, watch?.query);
    // Left unread, it would keep the controller from starting only on a cluster that lacks the kind.
    if (Reflect.get(watch, "optional") && !watch.query.optional)
      throw check.error(`watches[${i}].optional`, "belongs in the query: { query: { ...query, optional: true } }.");
  });
  check.atLeast(1, { resyncMs, timeoutMs });
  if (catalog !== undefined) assertCatalog(catalog);
  return description;
}
