import type { Ref } from "@deploywright/model";

/** How one reconcile ended. */
export type ReconcileReport = {
  readonly controller: string;
  readonly ref: Ref;
  /** Set if it threw. Without `retryInMs`, the controller has given up until the object changes. */
  readonly failure?: { readonly error: unknown; readonly retryInMs: number | undefined };
  readonly requeueAfterMs?: number | undefined;
};

/** What the test kit's client offers beside the ports, so that it can follow controllers that others have made. */
export type ControllerObserver = {
  onReconciled?(report: ReconcileReport): void;
  /** Jitters the waits, in place of `Math.random`. */
  readonly random?: () => number;
};

export function observerOf(client: object): ControllerObserver {
  return client;
}
