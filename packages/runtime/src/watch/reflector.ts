import { DeploywrightError, hasReason, type KubeObject, type Query } from "@deploywright/model";
import {
  type Clock,
  linkSignals,
  listAll,
  type Lister,
  PARSER,
  type ParserOffer,
  sleep,
  understandError,
  untilAborted,
  type Watcher,
  type WatchEvent,
} from "@deploywright/operations";
import { ObjectCache } from "../cache/object-cache.js";
import { ReplyParser } from "../cache/reply-parser.js";
import { isOlder } from "../cache/resource-version.js";
import type { CacheChange } from "../cache/store.js";
import { messageOf } from "../monitoring/log.js";
import { describeQuery, type WatchSpec } from "./query.js";
import { delayOf, initialState, outageOf, type ReflectorEvent, type ReflectorState, step } from "./reflector-state.js";
import { rememberWhole, trim } from "./transform.js";

/** What a reflector runs on. */
export type WatchHost = { readonly client: Lister & Watcher; readonly clock: Clock; readonly random: () => number };

/** A failure to list or watch. A `refused` one needs a person; a `fatal` one has never worked. */
export type WatchFailure = { error: DeploywrightError; refused: boolean; fatal: boolean };

/** Hears from a reflector. */
export type ReflectorListener = {
  /** `isInitial`: the change is part of the first list. What this throws goes to `onObjectError`. */
  onChange(change: CacheChange, isInitial: boolean): void;
  /** The first list is in, or an optional kind has come or gone. */
  onSynced(): void;
  onFailure(failure: WatchFailure): void;
  /** A list shows that a write of ours was undone while no watch saw it, so no change will tell of that. */
  onWriteLost?(): void;
  /** A request is about to leave. A listener whose term has ended can still let go of the reflector. */
  beforeRequest?(): void;
  /** One object could not be handled. The others go on. */
  onObjectError(error: unknown, what: string, object: KubeObject): void;
};

/** Keeps an {@link ObjectCache} in step with the server: a paged list, then a watch, again after every failure. */
export class Reflector {
  readonly query: Query;
  readonly cache: ObjectCache;
  readonly listeners = new Set<ReflectorListener>();
  private readonly offer: ParserOffer;
  private state: ReflectorState;
  private closeWatch: (() => void) | undefined;

  constructor(
    readonly host: WatchHost,
    readonly spec: WatchSpec,
  ) {
    this.query = spec.query;
    this.state = initialState(host.clock.now());
    this.cache = new ObjectCache(spec.query, (change) => this.announce(change));
    this.offer = { [PARSER]: new ReplyParser(this.cache.interner).parse };
  }

  /** Whether the first list is in the cache, or the kind is known to be missing. */
  get synced(): boolean {
    return this.state.progress !== "new";
  }

  /** Whether the kind is optional, and not installed. */
  get missing(): boolean {
    return this.state.progress === "missing";
  }

  /** Whether it has nothing to catch up on: a watch is open, or there is no kind to watch. */
  get resting(): boolean {
    const { phase, outage } = this.state;
    return phase.name === "watching" || (this.missing && phase.name === "waiting" && outage === undefined);
  }

  /** Why the cache does not follow the server now, if it does not. */
  get error(): DeploywrightError | undefined {
    const outage = outageOf(this.state, this.host.clock.now());
    return outage === undefined ? undefined : explain(this.query, outage.cause);
  }

  /** Lists again, because something shows that the cache may be wrong. */
  relist(): void {
    this.take({ type: "doubted" });
  }

  /** Takes the server's answer to a write. */
  noteWritten(object: KubeObject): void {
    this.cache.noteWritten(this.spec.transform === undefined ? object : this.compact(object));
  }

  /** Runs until the signal aborts, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { name } = this.state.phase;
      try {
        if (name === "listing") await this.list(signal);
        else if (name === "watching") await this.watch(signal);
        else await this.wait(signal);
      } catch (thrown) {
        if (!signal.aborted) this.fail(understandError(thrown, name === "listing" ? "list" : "watch"));
      }
    }
  }

  private take(event: ReflectorEvent): void {
    const { synced, missing } = this;
    this.state = step(this.state, event, this.host.clock.now());
    if (this.state.phase.name !== "watching") this.closeWatch?.();
    if (this.missing && !missing) this.cache.beginList()([], undefined);
    if (synced !== this.synced || missing !== this.missing) for (const listener of this.listeners) listener.onSynced();
  }

  private async list(signal: AbortSignal): Promise<void> {
    const replace = this.cache.beginList();
    const lister: Lister = { list: (query, options) => this.host.client.list(query, { ...options, ...this.offer }) };
    // Compacting page by page keeps the peak near the cache's final size.
    const page = await listAll(lister, this.query, { signal, transform: (item) => this.compact(item) });
    const { lostWrite } = replace(page.items, page.resourceVersion);
    this.take({ type: "listed" });
    if (lostWrite) for (const listener of this.listeners) listener.onWriteLost?.();
  }

  private async watch(stop: AbortSignal): Promise<void> {
    const open = linkSignals(stop);
    const { signal } = open;
    const follow = async (): Promise<void> => {
      const events = this.host.client.watch(this.query, {
        ...this.offer,
        resourceVersion: this.cache.resourceVersion,
        signal,
        onHealth: (health) => {
          if (!signal.aborted) this.take({ type: "health", health });
        },
      });
      for await (const event of events) {
        if (!signal.aborted) this.take({ type: this.goesBack(event) ? "doubted" : "delivered" });
        if (signal.aborted) return;
        this.cache.apply(event.type, event.type === "BOOKMARK" ? event.object : this.compact(event.object));
      }
    };
    this.closeWatch = () => open.abort();
    try {
      await untilAborted(follow(), signal);
      if (!signal.aborted) this.take({ type: "ended" });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.closeWatch = undefined;
      open.release();
      open.abort();
    }
  }

  private async wait(signal: AbortSignal): Promise<void> {
    const { clock, random } = this.host;
    const longestMs = delayOf(this.state);
    // The jitter keeps a fleet of clients from returning to a restarted server all at once.
    if (longestMs > 0) await sleep(clock, longestMs * (0.5 + random() / 2), signal);
    this.take({ type: "waited" });
  }

  /** An object's version never falls, unless the server was restored from a backup. */
  private goesBack({ type, object: { metadata } }: WatchEvent): boolean {
    if (type === "BOOKMARK") return false;
    return isOlder(metadata.resourceVersion, this.cache.watched.get(metadata)?.metadata.resourceVersion);
  }

  private fail(error: unknown): void {
    const before = this.state.outage;
    this.take({ type: "failed", error, optional: this.spec.optional ?? false });
    const { outage } = this.state;
    if (outage === undefined || outage === before) return;
    const failure = { error: explain(this.query, outage.cause), refused: outage.refused, fatal: outage.fatal };
    for (const listener of this.listeners) listener.onFailure(failure);
  }

  private compact(object: KubeObject): KubeObject {
    const { transform } = this.spec;
    if (transform === undefined) return this.cache.interner.compact(object);
    let kept = object;
    try {
      kept = trim(object, transform);
    } catch (error) {
      for (const listener of this.listeners) listener.onObjectError(error, "The transform", object);
    }
    kept = this.cache.interner.compact(kept);
    rememberWhole(kept, object);
    return kept;
  }

  private announce(change: CacheChange): void {
    for (const listener of this.listeners) {
      try {
        listener.onChange(change, !this.synced);
      } catch (error) {
        listener.onObjectError(error, "Handling a change", change.object);
      }
    }
  }
}

function explain(query: Query, cause: unknown): DeploywrightError {
  const known = cause instanceof DeploywrightError ? cause : undefined;
  const message = `Cannot list and watch ${describeQuery(query)}: ${messageOf(cause)}${adviceFor(cause)}`;
  const details = { code: known?.code, retryable: known?.retryable, cause };
  return new DeploywrightError(known?.reason ?? "ServiceUnavailable", message, details);
}

function adviceFor(error: unknown): string {
  if (hasReason(error, "Forbidden")) return ". Grant this account the verbs list and watch on the kind.";
  if (hasReason(error, "Unauthorized")) return ". Check the client's credentials.";
  if (hasReason(error, "NotFound")) return ". Check apiVersion and kind, or install the kind's CRD.";
  return "";
}
