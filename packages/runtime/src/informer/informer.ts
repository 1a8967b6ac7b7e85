import { type KubeObject, type ObjectInput, type Query, refOf } from "@deploywright/model";
import { type Clock, type Lister, type Logger, type Watcher, onAbort } from "@deploywright/operations";
import { copyOut } from "../cache/compact.js";
import { type CacheReader, IndexedView, type Indexers } from "../cache/indexes.js";
import { describeQuery, type Mirror } from "../cache/mirror.js";
import type { CacheChange } from "../cache/object-cache.js";
import { assertCanMirror, assertQuery, subscribe } from "../cache/shared-mirrors.js";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import { alreadyRunning, clockFor } from "../settings.js";

/** One change that an informer saw. A DELETED carries the object's last known state. */
export type InformerEvent<T = KubeObject> =
  { type: "ADDED" | "DELETED"; object: T; previous?: undefined } | { type: "MODIFIED"; object: T; previous: T };

/** Options of {@link createInformer}. */
export type InformerOptions<T = KubeObject> = {
  readonly client: Lister & Watcher;
  readonly query: Query;
  readonly indexes?: Indexers<T>;
  /** Hears of each failure to list or watch, and of each error from a handler or an indexer. */
  onError?(error: unknown): void;
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/** A local copy of the objects of one query, which follows the server through any disconnect. */
export interface Informer<T = KubeObject> extends CacheReader<T> {
  /** Follows the server until the signal aborts. Rejects if it is refused from the start (403, an unknown kind). */
  run(signal: AbortSignal): Promise<void>;
  /** Whether it is running, and has its first list. */
  readonly synced: boolean;
  /** Resolves once `synced`. Rejects if the signal aborts or the run ends first. */
  whenSynced(signal?: AbortSignal): Promise<void>;
  /**
   * Calls the handler for each change, starting with ADDED for what is already there. It gets its own copies, is
   * not awaited, and its errors reach no other handler. Returns a function that removes it.
   */
  subscribe(handler: (event: InformerEvent<T>) => unknown): () => void;
}

/** Makes an {@link Informer}. Informers and controllers with the same client and query share one watch and cache. */
export function createInformer<T extends ObjectInput = KubeObject>(options: InformerOptions<T>): Informer<T> {
  const { client, query } = options;
  assertCanMirror(client, "Informer");
  assertQuery(query, "Informer", "query");
  const logger = scopedLogger(options.logger, { informer: describeQuery(query) });
  const handlers = new Set<(change: CacheChange) => void>();
  const waiting = new Set<{ resolve(): void; reject(error: unknown): void }>();
  let mirror: Mirror | undefined;
  let failedWith: unknown;

  const report = (level: "warn" | "error", err: unknown, message: string, object?: KubeObject): void => {
    logger[level]({ err, ...(object && refOf(object)) }, message);
    try {
      options.onError?.(err);
    } catch (error) {
      logger.error({ err: error }, `onError failed: ${messageOf(error)}`);
    }
  };
  const view = new IndexedView(options.indexes, (error, index, object) =>
    report("error", error, `Index ${index} failed: ${messageOf(error)}`, object),
  );
  const notify = (change: CacheChange): void => {
    // A copy, since a handler that is added meanwhile has already been told what the cache holds.
    for (const handler of Array.from(handlers)) if (handlers.has(handler)) handler(change);
  };
  const announceSynced = (): void => waiting.forEach((waiter) => waiter.resolve());

  return {
    ...view.reader,
    get synced() {
      return mirror?.synced ?? false;
    },

    async run(signal) {
      if (mirror !== undefined) throw alreadyRunning("This informer");
      failedWith = undefined;
      const cleanUps: (() => void)[] = [];
      try {
        await new Promise<void>((stop, fail) => {
          cleanUps.push(onAbort(signal, stop));
          if (signal.aborted) return;
          const subscription = subscribe(client, query, clockFor(options), {
            onChange(change) {
              view.update(change);
              notify(change);
            },
            onSynced: announceSynced,
            onOutage({ error, refused, fatal }) {
              report(refused ? "error" : "warn", error, error.message);
              if (fatal) fail((failedWith = error));
            },
          });
          cleanUps.push(() => subscription.release());
          view.attach(subscription.mirror.cache);
          const existing = subscription.mirror.cache.all();
          for (const object of existing) notify({ type: "ADDED", object });
          mirror = subscription.mirror;
          if (mirror.synced) announceSynced();
        });
      } finally {
        mirror = undefined;
        for (const cleanUp of cleanUps) cleanUp();
        waiting.forEach((waiter) => waiter.reject(failedWith ?? signal.reason));
      }
    },

    async whenSynced(signal) {
      if (mirror?.synced) return;
      if (failedWith !== undefined) throw failedWith;
      let cleanUp = (): void => {};
      await new Promise<void>((resolve, reject) => {
        const waiter = { resolve, reject };
        waiting.add(waiter);
        const detach = onAbort(signal, () => reject(signal?.reason));
        cleanUp = () => {
          waiting.delete(waiter);
          detach();
        };
      }).finally(() => cleanUp());
    },

    subscribe(handler) {
      const isolated = (change: CacheChange): void => {
        const failed = (error: unknown): void =>
          report("error", error, `A handler failed: ${messageOf(error)}`, change.object);
        try {
          const result = handler(eventOf<T>(change));
          if (typeof result === "object") Promise.resolve(result).catch(failed);
        } catch (error) {
          failed(error);
        }
      };
      handlers.add(isolated);
      for (const object of mirror?.cache.all() ?? []) isolated({ type: "ADDED", object });
      return () => void handlers.delete(isolated);
    },
  };
}

/** Each object is copied only if the handler looks at it. */
function eventOf<T>({ type, object, previous }: CacheChange): InformerEvent<T> {
  let objectCopy: T | undefined;
  let previousCopy: T | undefined;
  if (previous === undefined) {
    return {
      type,
      get object() {
        return (objectCopy ??= copyOut<T>(object));
      },
    };
  }
  return {
    type,
    get object() {
      return (objectCopy ??= copyOut<T>(object));
    },
    get previous() {
      return (previousCopy ??= copyOut<T>(previous));
    },
  };
}
