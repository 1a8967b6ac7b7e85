import { setImmediate } from "node:timers/promises";
import type { Clock } from "@deploywright/operations";

/** A clock that moves only when told to. */
export interface TestClock extends Clock {
  /** Moves time on, firing each timer at its own moment and letting the work that it starts finish. */
  advance(ms: number): Promise<void>;
  /** The time until the next timer fires, if one is set. */
  nextTimerInMs(): number | undefined;
}

type Timer = { at: number; callback: () => void };

/** Makes a {@link TestClock}. It starts at a fixed moment, so that runs are repeatable. */
export function createTestClock(start: Date | number = Date.UTC(2030, 0, 1)): TestClock {
  let now = Number(start);
  const timers = new Set<Timer>();
  const earliest = (): Timer | undefined => {
    let first: Timer | undefined;
    for (const timer of timers) if (first === undefined || timer.at < first.at) first = timer;
    return first;
  };

  return {
    now: () => now,
    setTimer(delayMs, callback) {
      const timer = { at: now + Math.max(0, delayMs), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    nextTimerInMs() {
      const timer = earliest();
      return timer && timer.at - now;
    },
    async advance(ms) {
      const end = now + ms;
      await setImmediate();
      for (let timer = earliest(); timer !== undefined && timer.at <= end; timer = earliest()) {
        timers.delete(timer);
        now = Math.max(now, timer.at);
        timer.callback();
        await setImmediate();
      }
      // Another advance may have gone further meanwhile.
      now = Math.max(now, end);
    },
  };
}
