import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { DeploywrightError } from "@deploywright/model";
import { checkedController, type Clock } from "@deploywright/operations";

/**
 * One stretch of leadership. Pass it on to `controller.run`.
 *
 * @example
 * await elector.run(shutdown, (signal, term) => controller.run(AbortSignal.any([signal, other]), term));
 */
export interface LeaderTerm {
  /**
   * Aborts with `LeadershipLost` when the lease is lost or given up, and not before: it outlasts the work's signal
   * during a shutdown. Its `throwIfAborted` also checks the deadline, so a call that is given this signal sends
   * nothing after a long pause of the process.
   */
  readonly signal: AbortSignal;
}

// For work that does not pass its term on: the term behind the signal that it was given, else the one that it runs in.
const termBySignal = new WeakMap<AbortSignal, Term>();
const enclosingTerm = new AsyncLocalStorage<Term>();

/** The term that a signal belongs to, or that the caller was started in. */
export function findTerm(signal: AbortSignal): LeaderTerm | undefined {
  const enclosing = enclosingTerm.getStore();
  return termBySignal.get(signal) ?? (enclosing?.signal.aborted ? undefined : enclosing);
}

/** A {@link LeaderTerm} as its elector sees it. */
export class Term implements LeaderTerm {
  private readonly working = checkedController(() => this.check());
  private readonly lasting = checkedController(() => this.check());
  /** Aborts when the work should end: on shutdown, while the lease is still safely ours, and when it is lost. */
  readonly work: AbortSignal = this.working.signal;
  readonly signal: AbortSignal = this.lasting.signal;
  /** Whether it ended because the lease could no longer be counted on. */
  lost = false;
  /** Rejects if a lost term has not ended by the time that another replica may lead. */
  readonly overstayed: Promise<never>;
  private overstay: (error: Error) => void = () => {};
  private cancelTimer = (): void => {};
  private expiresAt = Infinity;

  constructor(
    private readonly lease: string,
    private readonly clock: Clock,
    private readonly timing: { leaseDurationMs: number; renewDeadlineMs: number },
  ) {
    this.overstayed = new Promise((_, reject) => (this.overstay = reject));
    setMaxListeners(0, this.work, this.signal);
    termBySignal.set(this.work, this);
  }

  /** Starts the work of this term. */
  run<T>(work: (signal: AbortSignal, term: LeaderTerm) => T): T {
    return enclosingTerm.run(this, work, this.work, { signal: this.signal });
  }

  /** Counts from when the renewal was sent: the others cannot have started to count before that. */
  renewedAt(sentAt: number): void {
    if (this.signal.aborted) return;
    const { renewDeadlineMs } = this.timing;
    this.expiresAt = sentAt + renewDeadlineMs;
    this.setTimer(Math.min(this.expiresAt - this.clock.now(), renewDeadlineMs), () => this.expire());
    this.check();
  }

  /** Loses the lease if its time has come, as it may have in a paused process whose timers have yet to fire. */
  check(): void {
    if (this.clock.now() >= this.expiresAt) this.expire();
  }

  lose(why: string): void {
    if (this.signal.aborted) return;
    const graceMs = this.timing.leaseDurationMs - this.timing.renewDeadlineMs;
    const late = `was lost, and the work had not stopped ${graceMs} ms later. Exit this process: another may be leading.`;
    this.setTimer(graceMs, () => this.overstay(this.error(late)));
    this.lost = true;
    const reason = this.error(why);
    this.lasting.abort(reason);
    this.working.abort(reason);
  }

  stopWork(reason: unknown): void {
    this.working.abort(reason);
  }

  /** The work has ended. Whatever it left running is cut off, as the lease is about to be released. */
  end(): void {
    this.cancelTimer();
    this.lasting.abort(this.error("was given up"));
    this.working.abort();
  }

  private expire(): void {
    this.lose(`could not be renewed for ${this.timing.renewDeadlineMs} ms`);
  }

  private setTimer(delayMs: number, callback: () => void): void {
    this.cancelTimer();
    this.cancelTimer = this.clock.setTimer(delayMs, callback);
  }

  private error(what: string): DeploywrightError {
    return new DeploywrightError("LeadershipLost", `${this.lease} ${what}`, { code: 503 });
  }
}
