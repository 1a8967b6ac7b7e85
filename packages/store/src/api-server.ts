import {
  type Catalog,
  catalogOrBuiltIn,
  DeploywrightError,
  getIn,
  type KindName,
  servedKindIn,
} from "@deploywright/model";
import {
  type Clock,
  linkSignals,
  type Logger,
  onAbort,
  silentLogger,
  systemClock,
  type WatchEvent,
} from "@deploywright/operations";
import type { Backend } from "./backend/backend.js";
import type { Hooks } from "./context/hooks.js";
import { createRandom } from "./context/uids.js";
import type { Answer, Api, Caller, Request, WatchRequest } from "./context/request.js";
import type { Served, Store } from "./context/store.js";
import { isCrd } from "./definitions/crd.js";
import { StoredCrds } from "./definitions/stored-crds.js";
import { dispatch, openQuery } from "./dispatch.js";
import { collectGarbage, resumeTasks } from "./garbage/collector.js";
import { watchObjects } from "./read/watch.js";

/** How long a server that is in use goes without looking for garbage collection that was left undone. */
const RESUME_INTERVAL_MS = 30_000;

export type StoreOptions = Hooks & {
  /** Default: the built-in kinds. On a back end that is not private, a stored CRD takes effect only if this is set. */
  readonly catalog?: Catalog | undefined;
  readonly clock?: Clock | undefined;
  readonly logger?: Logger | undefined;
  readonly seed?: number | undefined;
  /** No other client uses the back end and it cannot fail, so nothing is ever left undone. */
  readonly isPrivate?: boolean | undefined;
};

/** The API server's semantics over a key-value back end, one request at a time. */
export interface ApiServer extends Api {
  /** The kinds that are served now: those of its catalog, and of the stored CRDs. `kindsIn` lists them. */
  catalog(): Promise<Catalog>;
  /** Ends open watches, and closes the back end. */
  close(this: void): Promise<void>;
}

export function createApiServer(backend: Backend, options: StoreOptions = {}): ApiServer {
  const { clock = systemClock, logger = silentLogger, isPrivate = false } = options;
  const catalog = catalogOrBuiltIn(options.catalog);
  const storedCrds = isPrivate || options.catalog ? new StoredCrds(backend, catalog, logger, isPrivate) : undefined;
  const fixed: Served = { catalog, crds: undefined, revision: 0 };
  const random = createRandom(options.seed);
  // A dry run must not change what later writes are given.
  const dryRandom = createRandom(options.seed === undefined ? undefined : ~options.seed);
  const closing = new AbortController();
  let resumeAt = isPrivate ? Infinity : -Infinity;

  const served = async (signal: AbortSignal | undefined): Promise<Served> => storedCrds?.refresh(signal) ?? fixed;

  /** No CRD bears on a built-in kind, so such a request saves the read. */
  function servedIfBuiltIn(request: Request | WatchRequest): Served | undefined {
    if (!storedCrds) return fixed;
    const subject: unknown = request.target ?? ("body" in request ? request.body : undefined);
    const name = { apiVersion: getIn(subject, ["apiVersion"]), kind: getIn(subject, ["kind"]) };
    if (typeof name.apiVersion !== "string" || typeof name.kind !== "string") return storedCrds.latest;
    const isBuiltIn = !servedKindIn(catalog, name.apiVersion, name.kind).isCustom && !isCrd(name as KindName);
    return isBuiltIn ? storedCrds.latest : undefined;
  }

  function storeFor(
    kinds: Served,
    request: Caller & { dryRun?: boolean | undefined; seed?: number | undefined },
  ): Store {
    const { user, signal, onWarning, dryRun = false, seed } = request;
    let warnings: Set<string> | undefined;
    return {
      backend,
      isPrivate,
      served: kinds,
      hooks: options,
      clock,
      logger,
      random: seed !== undefined ? createRandom(seed) : dryRun ? dryRandom : random,
      user,
      signal,
      dryRun,
      warn(warning) {
        if (!warnings?.has(warning)) onWarning?.(warning);
        (warnings ??= new Set()).add(warning);
      },
      tasks: [],
    };
  }

  const collectorStore = async (): Promise<Store> => storeFor(await served(closing.signal), { signal: closing.signal });

  /** The write that left the work has succeeded, so a failure here is not its caller's. */
  function postpone(error: unknown): void {
    if (closing.signal.aborted) return;
    logger.warn({ err: error }, "garbage collection was interrupted; it resumes with the next call");
    resumeAt = -Infinity;
  }

  function resumeIfDue(): void {
    if (clock.now() < resumeAt) return;
    resumeAt = Infinity;
    collectorStore()
      .then(resumeTasks)
      .then(() => {
        if (resumeAt === Infinity) resumeAt = clock.now() + RESUME_INTERVAL_MS;
      }, postpone);
  }

  /** An abort stops the wait, not the collection. */
  function collectAfter({ tasks, signal }: Store): Promise<void> {
    return new Promise((resolve) => {
      const forget = onAbort(signal, resolve);
      void collectorStore()
        .then((store) => collectGarbage({ ...store, tasks }))
        .catch(postpone)
        .then(forget)
        .then(resolve);
    });
  }

  async function handle(request: Request): Promise<Answer> {
    request.signal?.throwIfAborted();
    closing.signal.throwIfAborted();
    const store = storeFor(servedIfBuiltIn(request) ?? (await served(request.signal)), request);
    const answer = await dispatch(store, request);
    if (store.tasks.length > 0) await collectAfter(store);
    resumeIfDue();
    return answer;
  }

  async function* watch(request: WatchRequest): AsyncGenerator<WatchEvent> {
    const ending = linkSignals(request.signal, closing.signal);
    const { signal } = ending;
    const currentStore = async (): Promise<Store> =>
      storeFor(servedIfBuiltIn(request) ?? (await served(signal)), { ...request, signal });
    try {
      if (signal.aborted) return;
      const target = await openQuery(await currentStore(), request);
      for await (const event of watchObjects(currentStore, target, request, signal)) {
        if (signal.aborted) return;
        yield event;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      ending.abort();
      ending.release();
    }
  }

  return {
    handle,
    watch,
    catalog: async () => (await served(closing.signal)).catalog,
    async close() {
      const message = "the client is closed. Create a new one.";
      closing.abort(new DeploywrightError("ServiceUnavailable", message, { retryable: false }));
      await backend.close();
    },
  };
}
