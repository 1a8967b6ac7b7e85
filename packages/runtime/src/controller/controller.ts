import { DeploywrightError, hasReason, type KubeObject, type ObjectInput } from "@deploywright/model";
import { type Clock, type Logger, isAbort, onAbort } from "@deploywright/operations";
import { copyOut } from "../cache/compact.js";
import { type ObjectKey, parseKey } from "../cache/key.js";
import { EventLog } from "../event/recorder.js";
import { type Term, termBySignal } from "../leader/term.js";
import { scopedLogger } from "../monitoring/log.js";
import { KeyQueue, type QueueCounts, type Requeue } from "../queue/work-queue.js";
import { alreadyRunning, clockFor } from "../settings.js";
import { Attempt } from "./attempt.js";
import { createCachedClient } from "./cached-client.js";
import { Context } from "./context.js";
import { checkOptions, type ControllerFailure, type ControllerOptions } from "./options.js";
import { Reporter } from "./reporter.js";
import { Session } from "./session.js";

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

/** Reconciles each object of one kind whenever it, or something that it depends on, changes. */
export interface Controller {
  readonly name: string;
  /**
   * Runs until the signal aborts, and resolves once the reconciles in progress have ended or timed out. Rejects if a
   * watch is refused from the start (403, an unknown kind). It can be run again afterwards.
   */
  run(signal: AbortSignal): Promise<void>;
  /** Reconciles an object because of something outside the cluster. Does nothing for one that does not exist. */
  enqueue(key: ObjectKey): void;
  status(): ControllerStatus;
}

/** Makes a {@link Controller}. Controllers with the same client share their watches and caches. */
export function createController<T extends ObjectInput = KubeObject>(
  options: ControllerOptions<T & Pick<KubeObject, "apiVersion" | "kind" | "metadata">>,
): Controller {
  const runner = new Runner(options);
  return {
    name: options.name,
    run: (signal) => runner.run(signal),
    enqueue: (key) => runner.session?.wake(key),
    status: () => runner.status(),
  };
}

const DEFAULT_TIMEOUT_MS = 300_000;

class Runner<T> {
  session: Session<T> | undefined;
  private term: Term | undefined;
  private stuck = 0;
  private readonly attempts = new Set<Attempt>();
  private readonly description: string;
  private readonly clock: Clock;
  private readonly reporter: Reporter;
  private readonly events: EventLog;
  /** It outlives a run, so that a key that is stuck in one run is not given to a worker in the next. */
  private readonly queue: KeyQueue;

  constructor(private readonly options: ControllerOptions<T>) {
    this.description = checkOptions(options);
    this.clock = clockFor(options);
    const reporter = (this.reporter = new Reporter(options));
    this.events = new EventLog(options.name, this.clock, reporter.logger);
    this.queue = new KeyQueue(this.description, {
      ...options,
      clock: this.clock,
      process: (key, abandon) => this.process(key, abandon),
      onFailure: (failure) => reporter.reconcileFailed(failure),
      onDepth: options.metrics && ((depth) => reporter.measure((metrics, name) => metrics.queueDepth?.(name, depth))),
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    if (this.session !== undefined) throw alreadyRunning(this.description);
    if (signal.aborted) return;
    const stopping = new AbortController();
    const stop = (reason: unknown, cutOff: boolean): void => {
      stopping.abort();
      for (const attempt of this.attempts) {
        if (cutOff) attempt.stop(reason);
        else attempt.asked.abort(reason);
      }
    };
    let fatal: unknown;
    const term = (this.term = termBySignal.get(signal));
    const session = (this.session = new Session(this.options, this.clock, this.reporter, {
      wake: (key) => this.queue.add(key),
      fatal: (error) => stop((fatal ??= error), false),
    }));
    const cleanUps = [
      onAbort(signal, () => stop(signal.reason, hasReason(signal.reason, "LeadershipLost"))),
      onAbort(term?.lost, () => stop(term?.lost.reason, true)),
      this.startResync(session),
    ];
    this.reporter.logger.info({}, `${this.description} started`);
    try {
      await this.queue.run(stopping.signal);
    } finally {
      for (const cleanUp of cleanUps) cleanUp();
      session.close();
      this.session = undefined;
    }
    this.reporter.logger.info({}, `${this.description} stopped`);
    if (fatal !== undefined) throw fatal;
  }

  status(): ControllerStatus {
    const { session, stuck } = this;
    const counts = this.queue.counts();
    const mirrors = session?.mirrors() ?? [];
    const synced = session?.synced ?? false;
    const busy = counts.queued + counts.running + (session?.mapping ?? 0) + this.events.writing > 0;
    return {
      ...counts,
      started: session !== undefined,
      synced,
      idle: synced && !busy && mirrors.every((mirror) => mirror.watching),
      stuck,
      watchErrors: mirrors.flatMap((mirror) => mirror.outage?.error ?? []),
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
    const session = this.session as Session<T>;
    // Left over from the run before. It is queued again once the caches are ready.
    if (!session.synced) return;
    const { cache } = session.primary;
    const objectKey = parseKey(key);
    const cached = cache.get(objectKey) ?? cache.watched(objectKey);
    if (cached === undefined) return session.sources.retain(key, undefined);
    // The watch will wake it again, as a terminating object or a deleted one.
    if (cache.isDeleting(objectKey)) return;

    const attempt = new Attempt(key, this.term);
    this.attempts.add(attempt);
    const { timeoutMs = DEFAULT_TIMEOUT_MS, metrics } = this.options;
    let timeout: DeploywrightError | undefined;
    const cancelTimer =
      timeoutMs === Infinity
        ? undefined
        : this.clock.setTimer(timeoutMs, () => {
            const message = `Reconciling ${this.reporter.describe(key)} took more than ${timeoutMs} ms, and was aborted. Pass context.signal to what it waits for, or raise timeoutMs.`;
            timeout = new DeploywrightError("Timeout", message);
            this.stuck++;
            this.reporter.reconcileTimedOut(key, timeout);
            attempt.stop(timeout);
            abandon();
          });
    const startedAt = metrics === undefined ? 0 : this.clock.now();
    try {
      attempt.check();
      const context = new Context(
        attempt,
        createCachedClient(session, attempt),
        this.loggerFor(objectKey),
        this.events,
      );
      const result = await this.options.reconcile(copyOut<T>(cached), context);
      if (timeout !== undefined) throw timeout;
      session.sources.retain(key, attempt);
      return result;
    } catch (error) {
      // Ending early when asked to is not a failure.
      if (timeout === undefined && attempt.asked.ended && isAbort(error, attempt.asked.ended.reason)) return;
      throw timeout ?? error;
    } finally {
      cancelTimer?.();
      this.attempts.delete(attempt);
      if (timeout !== undefined) this.stuck--;
      this.reporter.measure((sink, name) => sink.reconcileDuration?.(name, (this.clock.now() - startedAt) / 1000));
    }
  }

  private loggerFor(key: ObjectKey): Logger {
    const { logger, name } = this.options;
    return logger === undefined ? this.reporter.logger : scopedLogger(logger, { controller: name, ...key });
  }
}
