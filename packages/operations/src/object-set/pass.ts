import { badOption, type ObjectOutcome, type PlanAllOptions } from "@deploywright/core";
import type { KubeObject, Ref } from "@deploywright/model";
import type { MaybeReconciled, ReconcileOptions } from "../reconcile/reconcile.js";
import type { Clock } from "../time/clock.js";

/** What came of one object. `object` holds a Secret's values; the rest is safe to log. */
export type ObjectResult = ObjectOutcome<MaybeReconciled<KubeObject>>;

/** Options of `reconcileAll`. Those of `reconcile` apply to every object. */
export type ReconcileAllOptions = PlanAllOptions &
  ReconcileOptions & {
    /** How many objects are under way at once. Default 8. */
    readonly concurrency?: number | undefined;
    /** Called as each object ends, pruned ones too. `total` is the number declared, and `done` counts those. */
    readonly onProgress?: ((result: ObjectResult, progress: { done: number; total: number }) => void) | undefined;
    /** Times the wait for a new CustomResourceDefinition to be served. */
    readonly clock?: Clock | undefined;
  };

/** What the steps of one `reconcileAll` share. */
export type Pass = Pick<ReconcileOptions, "dryRun" | "signal" | "logger"> & {
  readonly concurrency: number;
  /** Reports a result, and gives it back. */
  done(result: ObjectResult): ObjectResult;
  /** Reports one object's failure. An abort is nobody's failure, and is thrown on. */
  failed(subject: { ref: Ref; index?: number }, thrown: unknown): ObjectResult;
};

export function startPass(options: ReconcileAllOptions, total: number): Pass {
  const { concurrency = 8, onProgress, dryRun, signal, logger } = options;
  if (!(Number.isInteger(concurrency) && concurrency >= 1) && concurrency !== Infinity) {
    badOption("concurrency", "must be a whole number, 1 or more");
  }
  if (dryRun !== undefined && typeof dryRun !== "boolean") badOption("dryRun", "must be true or false");
  let finished = 0;
  const done = (result: ObjectResult): ObjectResult => {
    if (result.index !== undefined) finished++;
    onProgress?.(result, { done: finished, total });
    return result;
  };
  const failed: Pass["failed"] = (subject, thrown) => {
    signal?.throwIfAborted();
    const isError = typeof (thrown as Error | null)?.message === "string";
    return done({ ...subject, error: isError ? (thrown as Error) : new Error(String(thrown), { cause: thrown }) });
  };
  return { concurrency, dryRun, signal, logger, done, failed };
}
