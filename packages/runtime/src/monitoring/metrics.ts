/** Where controllers report their figures. Supply the methods that you want; each gets the controller's name. */
export interface Metrics {
  /** The number of keys that wait for a worker has changed. */
  queueDepth?(controller: string, depth: number): void;
  /** A key that was not waiting has been queued. */
  queueAdd?(controller: string): void;
  /** A key has reached a worker, after waiting this long. */
  queueDuration?(controller: string, seconds: number): void;
  /** The number of busy workers has changed. */
  activeWorkers?(controller: string, count: number): void;
  /** A reconcile has ended, with one of controller-runtime's results. */
  reconcileResult?(controller: string, result: "success" | "requeue_after" | "error"): void;
  /** A reconcile has ended, well or not. */
  reconcileDuration?(controller: string, seconds: number): void;
  /** A reconcile has failed. `reason` is that of a DeploywrightError, else `"Error"`. */
  reconcileError?(controller: string, reason: string): void;
  /** A failed reconcile will be tried again. */
  retry?(controller: string): void;
}
