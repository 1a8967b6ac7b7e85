import { DeploywrightError, describeRef, type KubeObject, type Query, type Ref, refOf } from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import { parseKey } from "../cache/key.js";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import type { Metrics } from "../monitoring/metrics.js";
import type { QueueObserver } from "../queue/key-queue.js";
import type { WorkFailure } from "../queue/options.js";
import { isSameKind } from "../watch/query.js";
import type { WatchFailure } from "../watch/reflector.js";
import type { ControllerFailure, ControllerOptions } from "./options.js";

const WARNINGS_REMEMBERED = 4096;

/** Tells the host's logger, metrics and `onError` what a controller does. Their errors never reach the controller. */
export class Reporter {
  lastFailure: ControllerFailure | undefined;
  readonly logger: Logger;
  private readonly warned = new Set<string>();

  constructor(
    private readonly options: Pick<ControllerOptions, "name" | "logger" | "metrics" | "onError"> & { for: Query },
  ) {
    this.logger = scopedLogger(options.logger, { controller: options.name });
  }

  private measure(report: (metrics: Metrics, controller: string) => void): void {
    const { metrics, name } = this.options;
    if (metrics === undefined) return;
    try {
      report(metrics, name);
    } catch (err) {
      this.logger.warn({ err }, `Reporting a metric failed: ${messageOf(err)}`);
    }
  }

  queueObserver(): QueueObserver | undefined {
    if (this.options.metrics === undefined) return undefined;
    return {
      added: () => this.measure((metrics, name) => metrics.queueAdd?.(name)),
      depth: (keys) => this.measure((metrics, name) => metrics.queueDepth?.(name, keys)),
      waited: (ms) => this.measure((metrics, name) => metrics.queueDuration?.(name, ms / 1000)),
      workers: (busy) => this.measure((metrics, name) => metrics.activeWorkers?.(name, busy)),
    };
  }

  reconcileEnded(result: "success" | "requeue_after" | "error", tookMs: number): void {
    this.measure((metrics, name) => metrics.reconcileDuration?.(name, tookMs / 1000));
    this.measure((metrics, name) => metrics.reconcileResult?.(name, result));
  }

  /** Each warning is logged once, though every pass repeats it. */
  planWarned(ref: Ref, warnings: readonly string[]): void {
    const object = describeRef(ref);
    for (const warning of warnings) {
      const message = warning.startsWith(object) ? warning : `${object}: ${warning}`;
      if (this.warned.has(message)) continue;
      if (this.warned.size >= WARNINGS_REMEMBERED) this.warned.clear();
      this.warned.add(message);
      this.logger.warn({ object }, message);
    }
  }

  /** Takes the optional kinds that were missing, and those that are now. */
  kindsChanged(before: readonly Query[], now: readonly Query[]): void {
    const announce = (kinds: readonly Query[], others: readonly Query[], news: string): void => {
      for (const { apiVersion, kind } of kinds.filter((each) => !others.some((other) => isSameKind(each, other))))
        this.logger.info({ apiVersion, kind }, `The optional kind ${kind} (${apiVersion}) ${news}`);
    };
    announce(now, before, "is not installed");
    announce(before, now, "is now installed");
  }

  reconcileFailed({ key, error, failures, retryInMs }: WorkFailure): void {
    const object = parseKey(key);
    const next = retryInMs === undefined ? "not retrying until it changes" : `retrying in ${Math.ceil(retryInMs)} ms`;
    this.logger.error(
      { ...object, err: error, failures, retryInMs },
      `Reconciling ${this.describe(key)} failed, ${next}: ${messageOf(error)}`,
    );
    const reason = error instanceof DeploywrightError ? error.reason : "Error";
    this.measure((metrics, name) => metrics.reconcileError?.(name, reason));
    if (retryInMs !== undefined) this.measure((metrics, name) => metrics.retry?.(name));
    this.record({ error, key: object });
  }

  /** A reconcile that ignores its signal never ends, so its timeout is reported when it happens. */
  reconcileTimedOut(key: string, error: DeploywrightError): void {
    this.lastFailure = { error, key: parseKey(key) };
    this.logger.warn({ ...parseKey(key), err: error }, error.message);
  }

  watchFailed({ error, refused }: WatchFailure): void {
    // One watch can serve a controller in several roles.
    if (error === this.lastFailure?.error) return;
    this.logger[refused ? "error" : "warn"]({ err: error }, error.message);
    this.record({ error });
  }

  callbackFailed(error: unknown, what: string, object: KubeObject): void {
    const subject = describeRef(refOf(object));
    this.logger.error({ err: error, object: subject }, `${what} failed for ${subject}: ${messageOf(error)}`);
    this.record({ error });
  }

  describe(key: string): string {
    return describeRef({ kind: this.options.for.kind, ...parseKey(key) });
  }

  private record(failure: ControllerFailure): void {
    this.lastFailure = failure;
    try {
      this.options.onError?.(failure);
    } catch (err) {
      this.logger.error({ err }, `onError failed: ${messageOf(err)}`);
    }
  }
}
