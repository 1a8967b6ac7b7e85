import { setImmediate } from "node:timers/promises";
import { type Call, describeCall, isWrite, nameCall } from "../calls/call.js";

const CALLS_PER_TURN = 256;
// In multiples of the limit for one object.
const ALL_WRITES = 20;
const ALL_CALLS = 200;
const SHOWN_CALLS = 6;
const WINDOW = 50;

/** Follows the calls of the code under test, to tell when it is quiet, and when it never will be. */
export class Traffic {
  /** Rises whenever a call begins or ends. */
  activity = 0;
  inFlight = 0;
  private calls = 0;
  private writes = 0;
  private recent: Call[] = [];
  private readonly repeats = new Map<string, number>();
  private excess: string | undefined;

  constructor(readonly maxWrites: number) {}

  async track<T>(call: Call, work: () => Promise<T>): Promise<T> {
    this.activity++;
    this.inFlight++;
    try {
      // A loop of calls is all promises, and would starve whoever is there to notice it.
      if (++this.calls % CALLS_PER_TURN === 0) await setImmediate();
      return await work();
    } finally {
      this.activity++;
      this.inFlight--;
      this.count(call);
    }
  }

  /** Starts counting again. */
  reset(): void {
    this.calls = 0;
    this.writes = 0;
    this.recent = [];
    this.excess = undefined;
    this.repeats.clear();
  }

  /** Once the calls have passed a limit: which, and the latest of them. */
  runaway(): string | undefined {
    return this.excess && `${this.excess}. ${this.describeRecent()}`;
  }

  /** The latest writes, or the latest reads if there were none. */
  describeRecent(): string {
    const recent = this.recent.slice(-WINDOW);
    const writes = recent.filter(isWrite);
    const lines = (writes.length > 0 ? writes : recent).slice(-SHOWN_CALLS).map((call) => `\n  ${describeCall(call)}`);
    return lines.length > 0
      ? `The last ${writes.length > 0 ? "writes" : "calls"}:${lines.join("")}`
      : "It made no calls.";
  }

  private count(call: Call): void {
    if (this.recent.push(call) === 2 * WINDOW) this.recent.splice(0, WINDOW);
    if (this.calls > this.maxWrites * ALL_CALLS)
      this.excess ??= `there were more than ${this.maxWrites * ALL_CALLS} calls`;
    if (!isWrite(call)) return;
    const name = nameCall(call);
    const repeats = (this.repeats.get(name) ?? 0) + 1;
    this.repeats.set(name, repeats);
    if (repeats > this.maxWrites) this.excess ??= `${name} was sent more than ${this.maxWrites} times`;
    if (++this.writes > this.maxWrites * ALL_WRITES)
      this.excess ??= `there were more than ${this.maxWrites * ALL_WRITES} writes`;
  }
}
