import { DeploywrightError, hasReason, type KubeObject } from "@deploywright/model";
import { type Clock, isAbort, type Logger, onAbort, withEither } from "@deploywright/operations";
import { copyOut } from "../cache/copy.js";
import { type ObjectKey, parseKey } from "../cache/key.js";
import { EventWriter } from "../event/event-writer.js";
import type { LeaderTerm } from "../leader/term.js";
import { scopedLogger } from "../monitoring/log.js";
import { KeyQueue, Refusal } from "../queue/key-queue.js";
import type { Requeue } from "../queue/options.js";
import { alreadyRunning, clockFor } from "../settings.js";
import { Attempt } from "./attempt.js";
import { createCachedClient } from "./cached-client.js";
import type { ControllerClient } from "./client.js";
import { Context } from "./context.js";
import { observerOf, type ReconcileReport } from "./observer.js";
import { checkOptions, type ControllerOptions, type ControllerStatus, type ReconcileContext } from "./options.js";
import { Reporter } from "./reporter.js";
import { Session } from "./session.js";

const DEFAULT_TIMEOUT_MS = 300_000;

/** What lasts for one call of `run`. */
type Run<T> = { session: Session<T>; term: LeaderTerm | undefined; recordEvent: ReconcileContext["recordEvent"] };

/** Joins a controller's watches, its queue and its reconcile function. */
export class Runner<T> {
  private current: Run<T> | undefined;
  private stuck = 0;
  private hasSynced = false;
  private readonly attempts = new Set<Attempt>();
  private readonly description: string;
  private readonly clock: Clock;
  private readonly reporter: Reporter;
  private readonly events: EventWriter;
  /** It outlives a run, so that a key that is stuck in one run is not given to a worker in the next. */
  private readonly queue: KeyQueue;

  constructor(private readonly options: ControllerOptions<T>) {
    this.description = checkOptions(options);
    this.clock = clockFor(options);
    this.reporter = new Reporter(options);
    this.events = new EventWriter(options.name, this.clock, this.reporter.logger);
    this.queue = new KeyQueue(this.description, {
      ...options,
      clock: this.clock,
      process: (key, abandon) => this.process(key, abandon),
      onFailure: (failure) => {
        this.reporter.reconcileFailed(failure);
        this.report(failure.key, { failure });
      },
      observer: this.reporter.queueObserver(),
    });
  }

  async run(signal: AbortSignal, term: LeaderTerm | undefined): Promise<void> {
    if (this.current !== undefined) throw alreadyRunning(this.description);
    if (signal.aborted || term?.signal.aborted) return;
    const stopping = new AbortController();
    const askToEnd = (reason: unknown): void => {
      stopping.abort();
      for (const attempt of this.attempts) attempt.asked.abort(reason);
    };
    let fatal: unknown;
    const session = new Session(this.options, this.clock, this.reporter, {
      add: (key, priority) => this.queue.add(key, priority),
      // What worked in an earlier term is no mistake in the set-up.
      fatal: (error) => (this.hasSynced ? undefined : askToEnd((fatal ??= error))),
      checkTerm() {
        try {
          term?.signal.throwIfAborted();
        } catch {
          // Its abort has cut the run off.
        }
      },
    });
    // Events outlive the reconcile that records them.
    const recording = new Attempt("", term);
    recording.ended = true;
    const eventClient = createCachedClient(session, recording);
    const recordEvent: Run<T>["recordEvent"] = async (object, event, options) => {
      void withEither(options?.signal, recording.cutOff.signal, (signal) =>
        this.events.record(eventClient, object, event, { signal }),
      );
    };
    const cutOff = (reason: unknown): void => {
      stopping.abort();
      for (const attempt of [...this.attempts, recording]) attempt.stop(reason);
      session.close();
    };
    this.current = { session, term, recordEvent };
    const cleanUps = [
      onAbort(signal, () => (hasReason(signal.reason, "LeadershipLost") ? cutOff : askToEnd)(signal.reason)),
      onAbort(term?.signal, () => cutOff(term?.signal.reason)),
      this.startResync(session),
    ];
    this.reporter.logger.info({}, `${this.description} started`);
    await this.queue.run(stopping.signal);
    this.hasSynced ||= session.synced && fatal === undefined;
    session.close();
    await this.events.flush();
    recording.stop(new DeploywrightError("Timeout", `${this.description} has stopped`));
    for (const cleanUp of cleanUps) cleanUp();
    this.current = undefined;
    this.reporter.logger.info({}, `${this.description} stopped`);
    if (fatal !== undefined) throw fatal;
  }

  enqueue(key: ObjectKey): void {
    this.current?.session.wake(key);
  }

  status(): ControllerStatus {
    const session = this.current?.session;
    const counts = this.queue.counts();
    const synced = session !== undefined && session.synced && !session.closed;
    return {
      ...counts,
      started: session !== undefined,
      synced,
      idle: synced && counts.queued + counts.running + this.events.pending === 0 && session?.resting === true,
      stuck: this.stuck,
      watchErrors: session?.watchErrors ?? [],
      lastFailure: this.reporter.lastFailure,
    };
  }

  private startResync(session: Session<T>): () => void {
    const { resyncMs = Infinity } = this.options;
    let cancel = (): void => {};
    const arm = (): void => {
      cancel = this.clock.setTimer(resyncMs, () => {
        arm();
        session.wakeAll();
      });
    };
    if (resyncMs < Infinity) arm();
    return () => cancel();
  }

  private async process(key: string, abandon: () => void): Promise<Requeue | void> {
    const run = this.current as Run<T>;
    const { session } = run;
    // Left over from the run before. It is queued again once the caches are ready.
    if (!session.synced) return;
    const objectKey = parseKey(key);
    const holder = session.primary.holderOf(objectKey);
    if (holder === undefined && !session.strays?.has(key)) {
      session.ownWrites.end(key, false);
      this.report(key, {});
      return session.sources.retain(key, undefined);
    }
    // The watch will wake it again, as a terminating object or a deleted one.
    if (holder?.cache.isDeleting(objectKey)) return;
    const isWhole = holder !== undefined && holder.spec.transform === undefined;
    const cached = isWhole ? (holder.cache.get(objectKey) ?? holder.cache.watched.get(objectKey)) : undefined;

    const attempt = new Attempt(key, run.term);
    this.attempts.add(attempt);
    let timeout: DeploywrightError | undefined;
    const cancelTimer = this.limit(attempt, (error) => {
      timeout = error;
      abandon();
    });
    const startedAt = this.options.metrics === undefined ? 0 : this.clock.now();
    let outcome: "success" | "requeue_after" | "error" = "error";
    try {
      attempt.check();
      const client = createCachedClient(session, attempt);
      const object = cached === undefined ? await this.load(session, client, key) : copyOut(cached);
      const context = new Context(attempt, client, this.loggerFor(objectKey), run.recordEvent, session.missingKinds);
      const result = object === undefined ? undefined : await this.options.reconcile(object as T, context);
      if (timeout !== undefined) throw timeout;
      session.sources.retain(key, attempt);
      outcome = result?.requeueAfterMs === undefined ? "success" : "requeue_after";
      this.report(key, { requeueAfterMs: result?.requeueAfterMs });
      return result;
    } catch (error) {
      // Ending early when asked to is not a failure.
      if (timeout === undefined && attempt.asked.ended && isAbort(error, attempt.asked.ended.reason)) return;
      throw timeout ?? (attempt.canOutlast(error) ? new Refusal(error) : error);
    } finally {
      cancelTimer();
      attempt.ended = true;
      this.attempts.delete(attempt);
      if (timeout !== undefined) this.stuck--;
      if (session.ownWrites.end(key, outcome === "error")) this.queue.add(key);
      if (this.options.metrics !== undefined) this.reporter.reconcileEnded(outcome, this.clock.now() - startedAt);
    }
  }

  private report(key: string, outcome: Pick<ReconcileReport, "failure" | "requeueAfterMs">): void {
    const { client, name, for: query } = this.options;
    observerOf(client).onReconciled?.({
      controller: name,
      ref: { apiVersion: query.apiVersion, kind: query.kind, ...parseKey(key) },
      ...outcome,
    });
  }

  /** Reads an object that no cache holds whole: it is trimmed there, or has left the selector. */
  private async load(session: Session<T>, client: ControllerClient, key: string): Promise<KubeObject | undefined> {
    const { apiVersion, kind } = this.options.for;
    const live = await client.get({ apiVersion, kind, ...parseKey(key) }, { fresh: true });
    if (session.primary.get(parseKey(key)) !== undefined) return live;
    return session.strays?.isDue(key, live) ? live : undefined;
  }

  /** Cuts an attempt off at its timeout. Returns a function that cancels that. */
  private limit(attempt: Attempt, onTimeout: (error: DeploywrightError) => void): () => void {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.options;
    if (timeoutMs === Infinity) return () => {};
    return this.clock.setTimer(timeoutMs, () => {
      const message = `Reconciling ${this.reporter.describe(attempt.key)} took more than ${timeoutMs} ms, and was aborted. Pass context.signal to what it waits for, or raise timeoutMs.`;
      const error = new DeploywrightError("Timeout", message);
      this.stuck++;
      this.reporter.reconcileTimedOut(attempt.key, error);
      attempt.stop(error);
      onTimeout(error);
    });
  }

  private loggerFor(key: ObjectKey): Logger {
    const { logger, name } = this.options;
    return logger === undefined ? this.reporter.logger : scopedLogger(logger, { controller: name, ...key });
  }
}
