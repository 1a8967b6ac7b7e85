import { hasReason } from "@deploywright/model";
import type { Clock } from "@deploywright/operations";
import type { Call } from "./call.js";
import { TransportError } from "./transport-error.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const TRIES_TO_START = 3;
const LONGEST_OUTAGE_MS = 60_000;

/** When a watch connects again. One that never got going fails promptly; one that did rides out a restart. */
export class Redial {
  private started = false;
  private lostConnection = false;
  private failures = 0;
  private failingSince = 0;
  private pauseMs = 0;
  private dialledAt: number;

  constructor(private readonly clock: Clock) {
    this.dialledAt = clock.now();
  }

  /** The server accepted the watch. */
  accepted(): void {
    this.started = true;
    // The way to it is open again. A refusal inside the stream, though, may simply recur.
    if (this.lostConnection) this.failures = 0;
  }

  /** The watch delivered something, or ended in good order. */
  worked(): void {
    this.failures = 0;
  }

  /** Counts a failure, and says whether another try is due. */
  survives(error: unknown): error is Error {
    if (!(error instanceof TransportError) && !hasReason(error, "ServiceUnavailable", "TooManyRequests", "Timeout"))
      return false;
    this.lostConnection = error instanceof TransportError;
    if (this.failures++ === 0) this.failingSince = this.clock.now();
    if (this.started) return this.clock.now() - this.failingSince < LONGEST_OUTAGE_MS;
    return this.failures < TRIES_TO_START && this.clock.now() - this.dialledAt < LONGEST_PAUSE_MS;
  }

  /** Waits longer after each short-lived connection, so that a server that ends them at once cannot make us spin. */
  async pause(call: Call): Promise<void> {
    if (this.clock.now() - this.dialledAt > LONGEST_PAUSE_MS) this.pauseMs = 0;
    call.limit(Infinity);
    if (this.pauseMs > 0) await call.sleep(this.pauseMs);
    this.pauseMs = Math.min(Math.max(FIRST_PAUSE_MS, this.pauseMs * 2), LONGEST_PAUSE_MS);
    this.dialledAt = this.clock.now();
  }
}
