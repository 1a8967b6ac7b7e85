import { type KubeObject, type ObjectInput, OptionChecker, refOf, type Typed } from "@deploywright/model";
import { type Clock, type Lister, type Logger, onAbort, type Watcher } from "@deploywright/operations";
import { type CacheReader, IndexedView, type Indexers } from "../cache/indexes.js";
import type { CacheChange } from "../cache/store.js";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import { alreadyRunning, clockFor, randomFor } from "../settings.js";
import {
  checkQuery,
  checkWatcher,
  describeQuery,
  eventOf,
  type InformerEvent,
  type WatchQuery,
} from "../watch/query.js";
import { WatchGroup } from "../watch/watch-group.js";

/** Options of {@link createInformer}. */
export type InformerOptions<T = KubeObject> = {
  /** Lists once, and then watches. */
  readonly client: Lister & Watcher;
  /** The objects to keep: a defined kind, or any query. */
  readonly query: WatchQuery<T> & Typed<T>;
  /** The indexes that `byIndex` can read. */
  readonly indexes?: Indexers<T>;
  /** Hears of each failure to list or watch, and of each error from a function that you gave it. */
  onError?(error: unknown): void;
  /** Gets the same failures as `onError`. Default: nothing is logged. */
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

/**
 * Makes an {@link Informer}. Informers and controllers with the same client and query share one watch and cache.
 *
 * @example
 * const pods = createInformer({ client, query: { apiVersion: "v1", kind: "Pod", namespaces: ["shop", "billing"] } });
 * pods.subscribe(({ type, object }) => console.log(type, object.metadata.name));
 * await pods.run(signal);
 */
export function createInformer<T extends ObjectInput = KubeObject>(options: InformerOptions<T>): Informer<T> {
  const { client } = options;
  const query = options.query as WatchQuery;
  const check = new OptionChecker("Informer:");
  checkWatcher(check, client);
  checkQuery(check, "query", query);
  const random = randomFor(client);
  const logger = scopedLogger(options.logger, { informer: describeQuery(query) });
  const handlers = new Set<(change: CacheChange) => void>();
  const waiting = new Set<{ resolve(): void; reject(error: unknown): void }>();
  let group: WatchGroup | undefined;
  let failedWith: unknown;

  const report = (level: "warn" | "error", err: unknown, message: string, object?: KubeObject): void => {
    logger[level]({ err, ...(object === undefined ? {} : refOf(object)) }, message);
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
  const announceSynced = (): void => {
    if (group?.synced) waiting.forEach((waiter) => waiter.resolve());
  };
  const additions = (held: WatchGroup | undefined): CacheChange[] =>
    (held?.list() ?? []).map((object) => ({ type: "ADDED" as const, object })).filter((change) => held?.admits(change));

  return {
    ...view.reader,
    get synced() {
      return group?.synced ?? false;
    },

    async run(signal) {
      if (group !== undefined) throw alreadyRunning("This informer");
      failedWith = undefined;
      const cleanUps: (() => void)[] = [];
      try {
        await new Promise<void>((stop, fail) => {
          cleanUps.push(onAbort(signal, stop));
          if (signal.aborted) return;
          const started: WatchGroup = new WatchGroup({ client, clock: clockFor(options), random }, query, {
            onChange(change) {
              view.update(change);
              if (started.admits(change)) notify(change);
            },
            onSynced: announceSynced,
            onFailure({ error, refused, fatal }) {
              report(refused ? "error" : "warn", error, error.message);
              if (fatal) fail((failedWith = error));
            },
            onObjectError: (error, what, object) =>
              report("error", error, `${what} failed: ${messageOf(error)}`, object),
          });
          cleanUps.push(() => started.release());
          view.attach(started);
          additions(started).forEach(notify);
          group = started;
          announceSynced();
        });
      } finally {
        group = undefined;
        for (const cleanUp of cleanUps) cleanUp();
        waiting.forEach((waiter) => waiter.reject(failedWith ?? signal.reason));
      }
    },

    async whenSynced(signal) {
      if (group?.synced) return;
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
      additions(group).forEach(isolated);
      return () => {
        handlers.delete(isolated);
      };
    },
  };
}
