import { describeRef, type Ref } from "@deploywright/model";
import type { Clock } from "@deploywright/operations";
import type { ControllerObserver, ReconcileReport } from "@deploywright/runtime";

/** An object whose latest reconcile failed. */
export type ReconcileFailure = {
  readonly controller: string;
  readonly ref: Ref;
  readonly error: unknown;
  /** The controller will not try again until something changes. */
  readonly gaveUp: boolean;
};

/** How each object's latest reconcile ended, in the controllers that were made on a client that has `observer`. */
export class ReconcileLog {
  private readonly latest = new Map<string, ReconcileReport & { at: number }>();

  constructor(private readonly clock: Clock) {}

  readonly observer: ControllerObserver = {
    onReconciled: (report) =>
      void this.latest.set(`${report.controller} ${describeRef(report.ref)}`, { ...report, at: this.clock.now() }),
    random: () => 0.5,
  };

  reports(): ReconcileReport[] {
    return [...this.latest.values()];
  }

  failures(): ReconcileFailure[] {
    return this.reports().flatMap(({ controller, ref, failure }) =>
      failure ? { controller, ref, error: failure.error, gaveUp: failure.retryInMs === undefined } : [],
    );
  }

  /** When the first `requeueAfterMs` ends. */
  nextRequeueAt(): number {
    const times = [...this.latest.values()].map(({ at, requeueAfterMs = Infinity }) => at + requeueAfterMs);
    return Math.min(...times.filter((time) => time > this.clock.now()));
  }
}
