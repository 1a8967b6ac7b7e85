import { type DeploywrightError, hasReason } from "@deploywright/model";
import type { Clock, WatchOptions } from "@deploywright/operations";
import type { Call } from "./call.js";
import { TransportError } from "./transport-error.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const TRIES_TO_START = 3;
const LONGEST_OUTAGE_MS = 60_000;

/**
 * When a watch connects again, and what it says of its health meanwhile.
 * One that never got going fails promptly; one that did rides out a restart.
 */
export class Redial {
  private started = false;
  private isFollowing = false;
  private wasCut = false;
  private failures = 0;
  private failingSince = 0;
  private pauseMs = 0;
  private dialledAt: number;

  constructor(
    private readonly clock: Clock,
    private readonly onHealth: WatchOptions["onHealth"],
  ) {
    this.dialledAt = clock.now();
    onHealth?.({ state: "connecting" });
  }

  /** The server accepted the watch, which does not yet show that it works. */
  accepted(): void {
    this.started = true;
    // The way to it is open again. A stall, or a refusal inside the stream, may simply recur.
    if (this.wasCut) this.failures = 0;
  }

  /** The watch delivered something, or was shown to have nothing to deliver. */
  worked(): void {
    this.failures = 0;
    if (!this.isFollowing) this.onHealth?.({ state: "following" });
    this.isFollowing = true;
  }

  /** Counts a failure, and says whether another try is due. `error` is what users would see of `thrown`. */
  survives(thrown: unknown, error: unknown): error is DeploywrightError {
    if (!hasReason(error, "ServiceUnavailable", "TooManyRequests", "Timeout")) return false;
    const now = this.clock.now();
    this.wasCut = thrown instanceof TransportError && !thrown.facts.timedOut;
    this.isFollowing = false;
    if (this.failures++ === 0) this.failingSince = now;
    const goesOn = this.started
      ? now - this.failingSince < LONGEST_OUTAGE_MS
      : this.failures < TRIES_TO_START && now - this.dialledAt < LONGEST_PAUSE_MS;
    if (goesOn) this.onHealth?.({ state: "interrupted", error });
    return goesOn;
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
