import { setTimeout } from "node:timers/promises";
import { hasReason } from "@deploywright/model";
import type { TestClock } from "../clock/test-clock.js";

const TICK_MS = 20;
/** How often the controllers get a turn when nothing has changed, which is when a new one gets its first. */
const IDLE_TURN_MS = 500;

/** A cluster that moves only when told to. */
export type Movable = {
  readonly clock: TestClock;
  readonly revision: () => number;
  /** When a timer, a wait or a deadline is next due. */
  readonly nextEventAt: () => number;
  /** Lets time pass, with the controllers running. */
  readonly advance: (ms: number, signal: AbortSignal) => Promise<void>;
};

/** Makes a cluster's clock keep pace with the real one, and runs its controllers after each change. */
export class RealTime {
  private running: { readonly stopper: AbortController; readonly done: Promise<void> } | undefined;
  private turn: Promise<void> | undefined;
  private pauses = 0;
  private failure: { readonly error: unknown } | undefined;

  constructor(private readonly cluster: Movable) {}

  start(): void {
    if (this.running) return;
    const stopper = new AbortController();
    this.running = { stopper, done: this.run(stopper.signal) };
  }

  /** Rejects with the first error that a turn met. */
  async stop(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    running?.stopper.abort();
    await running?.done;
    const { failure } = this;
    this.failure = undefined;
    if (failure) throw failure.error;
  }

  /** Stands aside while the test moves the cluster itself: two at once would each make a workload's pods. */
  async pausedFor(work: () => Promise<void>): Promise<void> {
    this.pauses++;
    try {
      if (this.turn) await this.turn;
      await work();
    } finally {
      this.pauses--;
    }
  }

  private async run(signal: AbortSignal): Promise<void> {
    const { cluster } = this;
    let tickedAt = Math.floor(performance.now());
    let latest = { revision: -1, at: tickedAt };
    while (await setTimeout(TICK_MS, true, { signal }).catch(() => false)) {
      const elapsed = Math.floor(performance.now()) - tickedAt;
      tickedAt += elapsed;
      if (this.pauses > 0) continue;
      const isDue =
        cluster.revision() !== latest.revision ||
        cluster.nextEventAt() <= cluster.clock.now() + elapsed ||
        tickedAt - latest.at >= IDLE_TURN_MS;
      if (isDue) latest = { revision: cluster.revision(), at: tickedAt };
      this.turn = (isDue ? cluster.advance(elapsed, signal) : cluster.clock.advance(elapsed)).catch(
        (error: unknown) => {
          // A served cluster need not come to rest.
          if (!signal.aborted && !hasReason(error, "NeverRests")) this.failure ??= { error };
        },
      );
      await this.turn;
      this.turn = undefined;
    }
  }
}
