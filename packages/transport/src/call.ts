import { DeploywrightError } from "@deploywright/model";
import { type Clock, onAbort, unknownOutcome } from "@deploywright/operations";
import { TransportError } from "./transport-error.js";

/** The calls that one client has in progress. */
export class Calls {
  private readonly open = new Set<Call>();
  private closed = false;

  constructor(readonly clock: Clock) {}

  /** The caller must `end()` the call. It starts out cancelled if the signal has aborted or the client is closed. */
  begin(signal?: AbortSignal): Call {
    const call = new Call(this.clock, this.open, signal);
    call.askSignal();
    if (this.closed) call.cancel(closedError());
    return call;
  }

  close(): void {
    this.closed = true;
    for (const call of this.open) {
      call.cancel(
        call.sent && call.isWrite ? unknownOutcome("the client was closed before the reply came") : closedError(),
      );
    }
  }
}

const closedError = () =>
  new DeploywrightError("ServiceUnavailable", "the client is closed. Create a new one.", { retryable: false });

/** A sequence of waits, one at a time, that a signal, a time limit or closing the client can interrupt. */
export class Call {
  /** Whether the signal aborted or the client was closed. */
  cancelled = false;
  /** Whether the request in progress has reached a connection. */
  sent = false;
  /** Whether that request changes something. */
  isWrite = false;
  private reason: unknown;
  private expired = false;
  private limitMs = 0;
  private deadline = Infinity;
  private stopTimer: (() => void) | undefined;
  private interrupt: ((reason: unknown) => void) | undefined;
  private readonly stopListening: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly open: Set<Call>,
    private readonly signal: AbortSignal | undefined,
  ) {
    open.add(this);
    this.stopListening = onAbort(signal, () => this.cancel(signal?.reason));
  }

  get remainingMs(): number {
    return this.deadline - this.clock.now();
  }

  /** Replaces the time limit with one that starts now. */
  limit(limitMs: number): void {
    this.stopTimer?.();
    this.expired = false;
    this.limitMs = limitMs;
    this.deadline = this.clock.now() + limitMs;
    const expire = (): void => {
      this.expired = true;
      this.interrupt?.(this.interruption());
    };
    this.stopTimer = limitMs === Infinity ? undefined : this.clock.setTimer(limitMs, expire);
  }

  cancel(reason: unknown): void {
    if (this.cancelled) return;
    this.cancelled = true;
    this.reason = reason;
    this.interrupt?.(reason);
  }

  throwIfInterrupted(): void {
    if (this.cancelled || this.expired) throw this.interruption();
  }

  /** Cancels the call unless its signal still allows it. A leader's signal looks at the clock when it is asked. */
  askSignal(): void {
    try {
      this.signal?.throwIfAborted();
    } catch (reason) {
      this.cancel(reason);
    }
  }

  /** Starts some work and waits for it. `start` returns what undoes the work if the call is interrupted. */
  wait<T>(start: (resolve: (value: T) => void, reject: (error: unknown) => void) => (() => void) | void): Promise<T> {
    return new Promise((resolve, reject) => {
      this.throwIfInterrupted();
      let undo: (() => void) | void;
      const interrupt = (reason: unknown): void => {
        reject(reason);
        undo?.();
      };
      const settling =
        <A>(settle: (outcome: A) => void) =>
        (outcome: A) => {
          if (this.interrupt === interrupt) this.interrupt = undefined;
          settle(outcome);
        };
      this.interrupt = interrupt;
      undo = start(settling(resolve), settling(reject));
    });
  }

  /** Waits for work that goes on regardless, such as work that other calls share. */
  race<T>(work: Promise<T>): Promise<T> {
    work.catch(() => {});
    return this.wait((resolve, reject) => {
      work.then(resolve, reject);
    });
  }

  sleep(delayMs: number): Promise<void> {
    return this.wait((resolve) => this.clock.setTimer(delayMs, resolve));
  }

  end(): void {
    this.stopTimer?.();
    this.stopListening();
    this.open.delete(this);
  }

  private interruption(): unknown {
    if (this.cancelled) return this.reason;
    return new TransportError(`timed out after ${Math.round(this.limitMs)} ms`, { sent: this.sent, timedOut: true });
  }
}
