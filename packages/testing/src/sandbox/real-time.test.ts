import { setImmediate } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { eventually } from "../../../../test/support/eventually.js";
import { createTestClock } from "../clock/test-clock.js";
import { RealTime } from "./real-time.js";

test("the test's own move waits for a turn that is under way, and no turn starts during it", async () => {
  const log: string[] = [];
  let endTurn = (): void => {};
  const time = new RealTime({
    clock: createTestClock(),
    revision: () => log.length,
    nextEventAt: () => 0,
    async advance() {
      if (log.push("turn") === 1) await new Promise<void>((resolve) => (endTurn = resolve));
    },
  });
  time.start();
  await eventually(() => log.length > 0);
  const moved = time.pausedFor(async () => {
    log.push("move");
    await new Promise((resolve) => setTimeout(resolve, 100));
    log.push("moved");
  });
  await setImmediate();
  log.push("turned");
  endTurn();
  await moved;
  await eventually(() => log.length > 4);
  await time.stop();
  expect(log.slice(0, 5)).toEqual(["turn", "turned", "move", "moved", "turn"]);
});

test("a clock that two advance at once never goes back", async () => {
  const clock = createTestClock(0);
  await Promise.all([clock.advance(1000), clock.advance(20)]);
  expect(clock.now()).toBe(1000);
});
