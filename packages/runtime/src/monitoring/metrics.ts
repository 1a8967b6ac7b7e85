/** Where controllers report their figures. Supply the methods that you want; each gets the controller's name. */
export interface Metrics {
  /** The number of keys that wait for a worker has changed. */
  queueDepth?(controller: string, depth: number): void;
  /** A reconcile has ended, well or not. */
  reconcileDuration?(controller: string, seconds: number): void;
  /** A reconcile has failed. `reason` is that of a DeploywrightError, else `"Error"`. */
  reconcileError?(controller: string, reason: string): void;
  /** A failed reconcile will be tried again. */
  retry?(controller: string): void;
}
