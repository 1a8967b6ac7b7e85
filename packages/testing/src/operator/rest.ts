import type { ControllerStatus } from "@deploywright/runtime";
import type { Call } from "../calls/call.js";
import { type Engine, NeverRests } from "../cluster/engine.js";
import type { Runnable } from "../cluster/pass-runner.js";
import type { ReconcileLog } from "../cluster/reconcile-log.js";
import { isTime } from "../convergence/end-state.js";

/** How long a failing reconcile is retried, on the test's clock. With the default backoff that is 18 times. */
const RETRIES_MS = 900_000;
/** How far the clock moves for a reconcile that makes no call. It is well short of a controller's own timeout. */
const BLOCKED_MS = 60_000;
const REAL_WAIT_MS = 25;
/** Short of a workload's progress deadline, so that a fault's delay does not decide whether that passes. */
const REQUEUES_MS = 300_000;
const IDLE_REQUEUES = 12;
/** How long every timer is followed for a controller that has no `status` to say what it waits for. */
const SILENT_MS = 60_000;
const MOST_WAITS = 2000;

type Status = ReturnType<Required<Runnable>["status"]> & Partial<Pick<ControllerStatus, "running" | "synced">>;

export const statusesOf = (controllers: readonly Runnable[]): Status[] =>
  controllers.flatMap((controller) => controller.status?.() ?? []);

/** Decides, on an operator's way to rest, how far the clock moves. */
export class Rest {
  private readonly startedAt: number;
  private readonly horizon: number;
  private failingSince: number | undefined;
  private blockedMs = 0;
  private waitedMs = 0;
  private waits = 0;
  private idleRequeues = 0;
  private callsSeen = 0;

  constructor(
    private readonly engine: Engine,
    private readonly horizonMs: number | undefined,
    private readonly calls: readonly Call[],
  ) {
    this.startedAt = engine.clock.now();
    this.horizon = this.startedAt + (horizonMs ?? REQUEUES_MS);
  }

  /** Moves on to what is next due, now that nothing can run. Resolves to false if nothing is worth the wait. */
  async moveOn({ controllers, log }: { controllers: readonly Runnable[]; log: ReconcileLog }): Promise<boolean> {
    const { engine } = this;
    const now = engine.clock.now();
    const next = engine.nextEventAt();
    const statuses = statusesOf(controllers);
    if (engine.outlook.waitEndsAt < Infinity) {
      if (++this.waits <= MOST_WAITS) return this.advanceTo(next);
      throw new NeverRests(
        `new pods were still starting after ${MOST_WAITS} waits. ${engine.traffic.describeRecent()}`,
      );
    }
    if (statuses.some(({ running }) => running)) {
      if (this.blockedMs + next - now <= BLOCKED_MS) {
        this.blockedMs += next - now;
        return this.advanceTo(next);
      }
      this.waitedMs = await engine.wait(this.waitedMs + REAL_WAIT_MS, "a controller");
      return true;
    }
    if (statuses.some(({ idle, retrying }) => !idle || retrying > 0) || log.failures().some(({ gaveUp }) => !gaveUp)) {
      this.failingSince ??= now;
      return next <= this.failingSince + RETRIES_MS && this.advanceTo(next);
    }
    if (this.horizonMs !== undefined) return next <= this.horizon && this.advanceTo(next);
    if (statuses.length < controllers.length && next <= this.startedAt + SILENT_MS) return this.advanceTo(next);
    const requeueAt = log.nextRequeueAt();
    this.idleRequeues = this.hasProgressed() ? 0 : this.idleRequeues + 1;
    return requeueAt <= this.horizon && this.idleRequeues <= IDLE_REQUEUES && this.advanceTo(requeueAt);
  }

  /** Whether a call since the last look has changed more than a time. */
  private hasProgressed(): boolean {
    const recent = this.calls.slice(this.callsSeen);
    this.callsSeen = this.calls.length;
    return recent.some(
      ({ kind, changed, changes }) =>
        changed && kind !== "Event" && (changes.length === 0 || changes.some(({ after }) => !isTime(after))),
    );
  }

  private async advanceTo(time: number): Promise<true> {
    this.engine.reset();
    await this.engine.advanceTo(time);
    return true;
  }
}
