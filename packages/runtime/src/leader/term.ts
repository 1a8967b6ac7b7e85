/** One stretch of leadership. Its work's signal also aborts on shutdown, when the lease is still safely ours. */
export type Term = {
  /** Aborts when the lease can no longer be counted on. */
  readonly lost: AbortSignal;
  /** Aborts `lost` if its time has come, as it may have in a paused process whose timers have yet to fire. */
  check(): void;
};

/** The term behind a signal that an elector gave to its work. */
export const termBySignal = new WeakMap<AbortSignal, Term>();
