import { DeploywrightError, hasReason, type KubeObject, printable, type Query } from "@deploywright/model";
import { type Clock, type Lister, sleep, understandError, type Watcher } from "@deploywright/operations";
import { messageOf } from "../monitoring/log.js";
import { exponentialDelay } from "../queue/backoff.js";
import { compact } from "./compact.js";
import { type CacheChange, ObjectCache } from "./object-cache.js";

/** Why a mirror is out of touch. A `refused` one needs a person; a `fatal` one has never worked. */
export type Outage = { error: DeploywrightError; refused: boolean; fatal: boolean };

/** Hears from a mirror. No method may throw. */
export type MirrorListener = {
  onChange?(change: CacheChange): void;
  onSynced?(): void;
  onOutage?(outage: Outage): void;
};

const PAGE_SIZE = 500;
const RECONNECT = { baseDelayMs: 200, maxDelayMs: 15_000 };
/** A watch that has been open for this long was accepted, even if it had nothing to say. */
const ACCEPTED_AFTER_MS = 5_000;
/** A new CRD or role takes a moment to be served, so the first refusals are not final. */
const REFUSALS_TO_GIVE_UP = 5;

/** Keeps an {@link ObjectCache} in step with the server: a paged list, then a watch, again after every failure. */
export class Mirror {
  readonly cache: ObjectCache;
  readonly listeners = new Set<MirrorListener>();
  /** Whether the first list is in the cache. */
  synced = false;
  private watchingSince: number | undefined;
  private lastOutage: Outage | undefined;
  private hasWorked = false;
  private failures = 0;
  private refusals = 0;

  constructor(
    private readonly client: Lister & Watcher,
    readonly query: Query,
    private readonly clock: Clock,
  ) {
    this.cache = new ObjectCache(query, (change) => {
      for (const listener of this.listeners) listener.onChange?.(change);
    });
  }

  /** Whether a watch is open, as opposed to listing or waiting to try again. */
  get watching(): boolean {
    return this.watchingSince !== undefined;
  }

  /** The failure that it has not yet recovered from, if any. */
  get outage(): Outage | undefined {
    return this.watchHasLasted() ? undefined : this.lastOutage;
  }

  /** Runs until the signal aborts, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    let mustList = true;
    while (!signal.aborted) {
      let failed = false;
      try {
        if (mustList) await this.list(signal);
        mustList = false;
        await this.watch(signal);
      } catch (thrown) {
        if (signal.aborted) return;
        const error = understandError(thrown, mustList ? "list" : "watch");
        mustList ||= needsRelist(error);
        // A watch that expires is routine, unless it keeps doing so.
        failed = !hasReason(error, "Expired", "Gone") || this.failures > 1;
        if (failed) this.report(error);
      }
      if (this.failures++ === 0 && !failed) continue;
      // The jitter keeps a fleet of clients from returning to a restarted server all at once.
      await sleep(this.clock, exponentialDelay(this.failures, RECONNECT) * (0.5 + Math.random() / 2), signal);
    }
  }

  private async list(signal: AbortSignal): Promise<void> {
    const finish = this.cache.beginList();
    const items: KubeObject[] = [];
    for (let token: string | undefined; ;) {
      const page = await this.client.list(this.query, { limit: PAGE_SIZE, continue: token, signal });
      signal.throwIfAborted();
      // Compacting page by page keeps the peak near the cache's final size.
      for (const item of page.items) items.push(compact(item));
      token = page.continue;
      if (token) continue;
      finish(items, page.resourceVersion);
      break;
    }
    if (this.synced) return;
    this.synced = true;
    for (const listener of this.listeners) listener.onSynced?.();
  }

  private async watch(signal: AbortSignal): Promise<void> {
    this.watchingSince = this.clock.now();
    try {
      for await (const event of this.client.watch(this.query, {
        resourceVersion: this.cache.resourceVersion,
        signal,
      })) {
        if (signal.aborted) return;
        this.recovered();
        this.cache.apply(event);
      }
    } finally {
      if (this.watchHasLasted()) this.recovered();
      this.watchingSince = undefined;
    }
  }

  private watchHasLasted(): boolean {
    return this.watchingSince !== undefined && this.clock.now() - this.watchingSince >= ACCEPTED_AFTER_MS;
  }

  private recovered(): void {
    this.hasWorked = true;
    this.lastOutage = undefined;
    this.failures = this.refusals = 0;
  }

  private report(cause: unknown): void {
    const known = cause instanceof DeploywrightError ? cause : undefined;
    const hopeless = known?.retryable === false;
    const refused = hopeless || hasReason(cause, "Unauthorized", "Forbidden", "NotFound", "UnknownKind");
    // An open watch that breaks for any other reason was not turned away, and a restarting server refuses for a while.
    if (this.synced && !refused) this.hasWorked = true;
    this.refusals = refused ? this.refusals + 1 : 0;
    const fatal = !this.hasWorked && (hopeless || this.refusals >= REFUSALS_TO_GIVE_UP);
    const message = `Cannot list and watch ${describeQuery(this.query)}: ${messageOf(cause)}${adviceFor(cause)}`;
    const details = { code: known?.code, retryable: known?.retryable, cause };
    const error = new DeploywrightError(known?.reason ?? "ServiceUnavailable", message, details);
    this.lastOutage = { error, refused, fatal };
    for (const listener of this.listeners) listener.onOutage?.(this.lastOutage);
  }
}

/** A query as messages name it: `Deployment (apps/v1) in namespace prod`. */
export function describeQuery({ apiVersion, kind, namespace }: Query): string {
  return printable(`${kind} (${apiVersion}) in ${namespace ? `namespace ${namespace}` : "all namespaces"}`);
}

function needsRelist(error: unknown): boolean {
  if (!(error instanceof DeploywrightError)) return false;
  // A server restored from a backup is behind the version that we ask for.
  return error.code === 410 || !error.retryable || /too large resource version/i.test(error.message);
}

function adviceFor(error: unknown): string {
  if (hasReason(error, "Forbidden")) return ". Grant this account the verbs list and watch on the kind.";
  if (hasReason(error, "Unauthorized")) return ". Check the client's credentials.";
  if (hasReason(error, "NotFound", "UnknownKind")) return ". Check apiVersion and kind, or install the kind's CRD.";
  return "";
}
