import { DeploywrightError, describeRef } from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import { parseKey } from "../cache/key.js";
import type { Outage } from "../cache/mirror.js";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import type { Metrics } from "../monitoring/metrics.js";
import type { WorkFailure } from "../queue/work-queue.js";
import type { ControllerFailure, ControllerOptions } from "./options.js";

/** Tells the host's logger, metrics and `onError` what a controller does. Their errors never reach the controller. */
export class Reporter {
  lastFailure: ControllerFailure | undefined;
  readonly logger: Logger;

  constructor(private readonly options: Pick<ControllerOptions, "name" | "for" | "logger" | "metrics" | "onError">) {
    this.logger = scopedLogger(options.logger, { controller: options.name });
  }

  measure(report: (metrics: Metrics, controller: string) => void): void {
    const { metrics, name } = this.options;
    if (metrics === undefined) return;
    try {
      report(metrics, name);
    } catch (err) {
      this.logger.warn({ err }, `Reporting a metric failed: ${messageOf(err)}`);
    }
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

  watchFailed({ error, refused }: Outage): void {
    // One watch can serve a controller in several roles.
    if (error === this.lastFailure?.error) return;
    this.logger[refused ? "error" : "warn"]({ err: error }, error.message);
    this.record({ error });
  }

  callbackFailed(error: unknown, what: string): void {
    this.logger.error({ err: error }, `${what} failed: ${messageOf(error)}`);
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
