import { DeploywrightError, type KubeObject, printable, type Query } from "@deploywright/model";
import type { Client, Clock, Deleter, Lister, Logger, StatusWriter, Watcher } from "@deploywright/operations";
import type { CacheReader, Indexers } from "../cache/indexes.js";
import type { ObjectKey } from "../cache/key.js";
import { assertCanMirror, assertQuery } from "../cache/shared-mirrors.js";
import type { EventRecorder } from "../event/recorder.js";
import type { Metrics } from "../monitoring/metrics.js";
import type { Requeue, RetryOptions } from "../queue/work-queue.js";
import { assertAtLeast, assertText } from "../settings.js";
import type { ControllerClient } from "./cached-client.js";

/** What one reconcile is given beside its object. */
export type ReconcileContext = {
  /** Reads watched kinds from the cache, sees its own writes, and writes under the controller's name. */
  readonly client: ControllerClient;
  /** Aborts when the reconcile should end early: at its timeout, on shutdown, and when leadership is lost. */
  readonly signal: AbortSignal;
  /** Adds the controller's and the object's names to each line, and escapes control characters. */
  readonly logger: Logger;
  readonly clock: Clock;
  /** Records a Kubernetes Event under the controller's name, as an {@link EventRecorder} does. It never rejects. */
  readonly recordEvent: EventRecorder["record"];
};

/** A kind of child. A change to one wakes the owner that its controller reference names. */
export type OwnedKind = Query & {
  /** Do not wake the owner when only the child's status changed. */
  readonly skipStatusChanges?: boolean;
};

/** Other objects that a controller depends on. */
export type WatchedKind<T = KubeObject> = {
  readonly query: Query;
  /**
   * The objects to reconcile when this one changes; it is called for the old state and the new. `reconciled` reads the
   * controller's own kind, and a key without a namespace takes the object's. Without `map`, the kind is only cached.
   */
  map?(object: KubeObject, reconciled: CacheReader<T>): Iterable<ObjectKey> | Promise<Iterable<ObjectKey>>;
  /** Do not call `map` when only the status changed. */
  readonly skipStatusChanges?: boolean;
};

/** One failure in a controller. `key` names the object whose reconcile failed, if it was a reconcile. */
export type ControllerFailure = { error: unknown; key?: ObjectKey };

/** Options of {@link createController}. */
export type ControllerOptions<T = KubeObject> = RetryOptions & {
  readonly client: Client & Lister & Watcher & Partial<Deleter & StatusWriter>;
  /** The controller's field manager, and its name in logs and metrics. */
  readonly name: string;
  /** The objects to reconcile. */
  readonly for: Query;
  /** Kinds of children. One that states no namespace takes that of `for`. */
  readonly owns?: readonly OwnedKind[];
  readonly watches?: readonly WatchedKind<T>[];
  /** Brings the world in line with one object, which is its own copy. It is not called for one that is gone. */
  reconcile(object: T, context: ReconcileContext): Promise<Requeue | void> | Requeue | void;
  /** How many objects are reconciled at once. Default: 1. */
  readonly concurrency?: number;
  /** Do not reconcile an object when only its status changed. */
  readonly skipStatusChanges?: boolean;
  /** Indexes over the reconciled objects, for `map` to look them up by. */
  readonly indexes?: Indexers<T>;
  /** Reconciles every object this often, from the cache. Default: never. */
  readonly resyncMs?: number;
  /** A reconcile that takes longer is aborted and has failed. Default: 5 minutes. */
  readonly timeoutMs?: number;
  /** Hears of every failure: of a reconcile, a `map`, an indexer or a watch. */
  onError?(failure: ControllerFailure): void;
  readonly metrics?: Metrics;
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/** Throws for options that cannot work, and returns the controller's name for messages. */
export function checkOptions<T>(options: ControllerOptions<T>): string {
  const { name, resyncMs, timeoutMs } = options;
  assertText("Controller", "name", name);
  const user = `Controller ${printable(name)}`;
  if (name.length > 128 || printable(name) !== name) {
    const message = `${user}: name is the field manager, so it takes at most 128 printable characters.`;
    throw new DeploywrightError("BadRequest", message, { field: "name" });
  }
  if (typeof options.reconcile !== "function") {
    throw new DeploywrightError("BadRequest", `${user}: reconcile must be a function.`, { field: "reconcile" });
  }
  assertCanMirror(options.client, user);
  assertQuery(options.for, user, "for");
  options.owns?.forEach((query, i) => assertQuery(query, user, `owns[${i}]`));
  options.watches?.forEach((watch, i) => assertQuery(watch?.query, user, `watches[${i}].query`));
  assertAtLeast(user, 1, { resyncMs, timeoutMs });
  return user;
}
