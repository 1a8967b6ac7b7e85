import { badOption, type ObjectOutcome, type ObjectSet, type PlanAllOptions } from "@deploywright/core";
import type { KubeObject, Query, Ref } from "@deploywright/model";
import type { Watcher } from "../port/ports.js";
import type { ReadinessListener } from "../readiness/progress.js";
import type { MaybeReconciled, ReconcileOptions } from "../reconcile/reconcile.js";
import { assertCanCheck } from "../reconcile/server-check.js";
import type { Host } from "../reconcile/subject.js";
import { type Clock, clockOf } from "../time/clock.js";
import { type Timing } from "../wait/follow.js";

/** What came of one object. `object` holds a Secret's values; the rest is safe to log. */
export type ObjectResult = ObjectOutcome<MaybeReconciled<KubeObject>>;

/** Options of `reconcileAll`. Those of `reconcile` apply to every object. */
export type ReconcileAllOptions = PlanAllOptions &
  ReconcileOptions & {
    /**
     * An object's wave. Lower waves go first, and stages order each wave. Default 0.
     * A Namespace goes no later than the first wave that needs it, for an object or for the set's inventory.
     * Deletes go in the opposite order, so it is also asked about each live object that is pruned.
     */
    readonly waveOf?: ((object: KubeObject) => number | undefined) | undefined;
    /** Spares an object that has left the set from pruning, with a warning. */
    readonly keep?: ((live: KubeObject) => boolean) | undefined;
    /**
     * The kinds that an `owner` may have, in place of an inventory: no ConfigMap is kept, and an object of another kind
     * is refused. Each is looked for in the owner's namespace; for a cluster-scoped owner, in the query's, or in all.
     */
    readonly pruneKinds?: readonly Query[] | undefined;
    /**
     * Check every object first, and write nothing if one fails. No stage starts after a failed one.
     * The objects that are held back fail with the reason `Skipped`. Default `false`.
     */
    readonly stopOnError?: boolean | undefined;
    /**
     * Each wave is ready before the next, the last before pruning, and each deletion is over before the next stage's.
     * An object that does not get there fails, and nothing after it starts. Default `false`.
     */
    readonly wait?: boolean | undefined;
    /** With `wait`: when to give up, counted from the start of the call. Default: no limit. */
    readonly timeoutMs?: number | undefined;
    /** How many objects are under way at once. Default 8. */
    readonly concurrency?: number | undefined;
    /**
     * Called as each object ends, pruned ones too, and once more for one whose wait then fails.
     * `total` is the number declared, and `done` counts those.
     */
    readonly onProgress?: ((result: ObjectResult, progress: { done: number; total: number }) => void) | undefined;
    /** With `wait`: called with each object's first readiness and with each change, also while it is being deleted. */
    readonly onReadiness?: ReadinessListener | undefined;
    /** Times the waits. Default: the client's `clock` if it has one, as a test cluster's does, else the system's. */
    readonly clock?: Clock | undefined;
  };

/** What the steps of one `reconcileAll` share. */
export type SetRun = Pick<ReconcileAllOptions, "dryRun" | "check" | "wait" | "signal" | "logger" | "onReadiness"> & {
  readonly client: Host & Partial<Watcher>;
  readonly set: ObjectSet;
  readonly clock: Clock;
  readonly concurrency: number;
  readonly stopOnError: boolean;
  /** `wait`, unless this is a dry run. */
  readonly waits: boolean;
  /** All its waits share one deadline. */
  readonly timing: Timing;
  /** Reports a result, and gives it back. */
  done(result: ObjectResult): ObjectResult;
  /** One object's failure, not yet reported. An abort is nobody's failure, and is thrown on. */
  failure(subject: { ref: Ref; index?: number }, thrown: unknown): ObjectResult;
};

export function startRun(
  client: SetRun["client"],
  set: ObjectSet,
  options: ReconcileAllOptions,
  total: number,
): SetRun {
  checkRunOptions(client, options);
  const { concurrency = 8, clock = clockOf(client), stopOnError = false, wait = false, timeoutMs = Infinity } = options;
  const { onProgress, onReadiness, dryRun, check, signal, logger } = options;
  const finished = new Set<number>();
  return {
    client,
    set,
    clock,
    concurrency,
    stopOnError,
    dryRun,
    check,
    wait,
    signal,
    logger,
    onReadiness,
    waits: wait && !dryRun,
    timing: { timeoutMs, since: clock.now(), clock, signal },
    done(result) {
      if (result.index !== undefined) finished.add(result.index);
      onProgress?.(result, { done: finished.size, total });
      return result;
    },
    failure({ ref, index }, thrown) {
      signal?.throwIfAborted();
      const isError = typeof (thrown as Error | null)?.message === "string";
      const error = isError ? (thrown as Error) : new Error(String(thrown), { cause: thrown });
      return index === undefined ? { ref, error } : { ref, index, error };
    },
  };
}

function checkRunOptions(client: Host, options: ReconcileAllOptions): void {
  const { concurrency = 8, timeoutMs = Infinity } = options;
  if (!(Number.isInteger(concurrency) && concurrency >= 1) && concurrency !== Infinity) {
    badOption("concurrency", "must be a whole number, 1 or more");
  }
  for (const name of ["dryRun", "stopOnError", "wait"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "boolean") badOption(name, "must be true or false");
  }
  if (typeof timeoutMs !== "number" || !(timeoutMs >= 0)) badOption("timeoutMs", "must be 0 or more");
  assertCanCheck(client, options.check);
}
