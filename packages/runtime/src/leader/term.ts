import { setMaxListeners } from "node:events";
import { DeploywrightError } from "@deploywright/model";
import type { Clock } from "@deploywright/operations";

/** The term behind a signal that an elector gave to its work. */
export const termBySignal = new WeakMap<AbortSignal, Term>();

/** One stretch of leadership, and its deadline. */
export class Term {
  private readonly working = new AbortController();
  private readonly holding = new AbortController();
  private readonly lasting = new AbortController();
  /** Aborts when the work should end: on shutdown, while the lease is still safely ours, and when it is lost. */
  readonly work: AbortSignal = this.working.signal;
  /** Aborts when the lease can no longer be counted on. */
  readonly lost: AbortSignal = this.holding.signal;
  /** Aborts when the term is lost or has ended. */
  readonly over: AbortSignal = this.lasting.signal;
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
    setMaxListeners(0, this.work, this.lost);
    termBySignal.set(this.work, this);
  }

  /** Counts from when the renewal was sent: the others cannot have started to count before that. */
  renewedAt(sentAt: number): void {
    if (this.over.aborted) return;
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
    if (this.over.aborted) return;
    const graceMs = this.timing.leaseDurationMs - this.timing.renewDeadlineMs;
    const late = `was lost, and the work had not stopped ${graceMs} ms later. Exit this process: another may be leading.`;
    this.setTimer(graceMs, () => this.overstay(this.error(late)));
    const reason = this.error(why);
    for (const controller of [this.lasting, this.holding, this.working]) controller.abort(reason);
  }

  stopWork(reason: unknown): void {
    this.working.abort(reason);
  }

  /** The work has ended. */
  end(): void {
    this.cancelTimer();
    this.lasting.abort();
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
