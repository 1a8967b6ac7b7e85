import type { Clock } from "@deploywright/operations";
import type { Call } from "../calls/call.js";

/** A time to the millisecond, as a text or as a number. */
const STAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}|\b1\d{12}\b/g;

const withoutStamps = (value: unknown): string | undefined => JSON.stringify(value)?.replace(STAMP, "");

/**
 * The operator's clock. A real write takes time, so a controller that stamps each pass, and is woken by its own stamp,
 * never rests. On a clock that stands still, it would.
 */
export class StampClock implements Clock {
  private aheadMs = 0;

  constructor(private readonly clock: Clock) {}

  now(): number {
    return this.clock.now() + this.aheadMs;
  }

  setTimer(delayMs: number, callback: () => void): ReturnType<Clock["setTimer"]> {
    return this.clock.setTimer(delayMs, callback);
  }

  /** After a write that changed nothing but stamps, lets a millisecond pass, here and on the system's clock. */
  follow({ changes }: Call): void {
    if (changes.length === 0) return;
    if (!changes.every(({ before, after }) => before !== after && withoutStamps(before) === withoutStamps(after)))
      return;
    this.aheadMs++;
    // It blocks, so that nothing else runs out of turn.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
}
