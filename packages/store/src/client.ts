import type { ObjectInput, Query, Ref } from "@deploywright/model";
import {
  type Clock,
  type DeleteOptions,
  type FullClient,
  type GetOptions,
  type ListOptions,
  type Logger,
  silentLogger,
  systemClock,
  type WatchEvent,
  type WatchOptions,
  type WriteOptions,
} from "@deploywright/operations";
import type { Backend } from "./backend/backend.js";
import { collectGarbage, resumeChores } from "./garbage/collector.js";
import { createRandom } from "./identity.js";
import { closedError, onAbort } from "./lifetime.js";
import { listObjects } from "./read/list.js";
import { watchObjects } from "./read/watch.js";
import { load, type Store } from "./store.js";
import { readQuery, readRef } from "./target.js";
import type { AdmissionHook } from "./write/admission.js";
import { createObject } from "./write/create.js";
import { deleteObject } from "./write/delete.js";
import { readRequest } from "./write/request.js";
import { updateObject } from "./write/update.js";

/** How long a client that is in use goes without looking for garbage collection that was left undone. */
const RESUME_INTERVAL_MS = 30_000;

export type StoreOptions = {
  readonly clock?: Clock | undefined;
  readonly logger?: Logger | undefined;
  readonly seed?: number | undefined;
  readonly admission?: readonly AdmissionHook[] | undefined;
  /** No other client uses the back end and it cannot fail, so nothing is ever left undone. */
  readonly isPrivate?: boolean | undefined;
};

/** Every port, with the API server's semantics, over a key-value back end. Closing the client closes the back end. */
export function createStoreClient(backend: Backend, options: StoreOptions = {}): FullClient {
  const { clock = systemClock, logger = silentLogger, admission = [] } = options;
  const random = createRandom(options.seed);
  const closing = new AbortController();
  const storeFor = (signal?: AbortSignal): Store => ({ backend, clock, logger, random, admission, signal, chores: [] });
  let resumeAt = options.isPrivate ? Infinity : -Infinity;

  /** The write that left the work has succeeded, so a failure here is not its caller's. */
  function postpone(error: unknown): void {
    if (closing.signal.aborted) return;
    logger.warn({ err: error }, "garbage collection was interrupted; it resumes with the next call");
    resumeAt = -Infinity;
  }

  function resumeIfDue(): void {
    if (clock.now() < resumeAt) return;
    resumeAt = Infinity;
    resumeChores(storeFor(closing.signal)).then(() => {
      if (resumeAt === Infinity) resumeAt = clock.now() + RESUME_INTERVAL_MS;
    }, postpone);
  }

  async function call<T>(signal: AbortSignal | undefined, work: (store: Store) => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    closing.signal.throwIfAborted();
    const store = storeFor(signal);
    const result = await work(store);
    if (store.chores.length > 0) {
      // An abort stops the wait, not the collection.
      await new Promise<void>((resolve) => {
        const forget = onAbort(signal, resolve);
        void collectGarbage({ ...store, signal: closing.signal })
          .catch(postpone)
          .then(forget)
          .then(resolve);
      });
    }
    resumeIfDue();
    return result;
  }

  async function* watch(query: Query, { resourceVersion, signal }: WatchOptions = {}): AsyncGenerator<WatchEvent> {
    const ending = new AbortController();
    const forgets = [signal, closing.signal].map((source) => onAbort(source, () => ending.abort()));
    try {
      if (ending.signal.aborted) return;
      const store = { ...storeFor(), signal: ending.signal };
      for await (const event of watchObjects(store, readQuery(query), resourceVersion)) {
        if (ending.signal.aborted) return;
        yield event;
      }
    } catch (error) {
      if (!ending.signal.aborted) throw error;
    } finally {
      ending.abort();
      for (const forget of forgets) forget();
    }
  }

  const client = {
    get: (ref: Ref, { signal }: GetOptions = {}) => call(signal, (store) => load(store, readRef(ref))),
    create: (object: ObjectInput, { fieldManager, signal }: WriteOptions = {}) =>
      call(signal, (store) => createObject(store, readRequest(object, fieldManager, logger))),
    update: (object: ObjectInput, { fieldManager, signal }: WriteOptions = {}) =>
      call(signal, (store) => updateObject(store, readRequest(object, fieldManager, logger))),
    updateStatus: (object: ObjectInput, { fieldManager, signal }: WriteOptions = {}) =>
      call(signal, (store) => updateObject(store, readRequest(object, fieldManager, logger), "status")),
    delete: (ref: Ref, how: DeleteOptions = {}) => call(how.signal, (store) => deleteObject(store, readRef(ref), how)),
    list: (query: Query, how: ListOptions = {}) =>
      call(how.signal, (store) => listObjects(store, readQuery(query), how)),
    watch,
    async close() {
      closing.abort(closedError());
      await backend.close();
    },
  };
  // Which type an object has is for the caller to say.
  return client as FullClient;
}
