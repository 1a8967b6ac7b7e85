import { setImmediate, setTimeout } from "node:timers/promises";
import { type Catalog, DeploywrightError, type ObjectInput, OptionChecker, printable } from "@deploywright/model";
import type { AdmissionHook, ConversionHook, ValidatingHook } from "@deploywright/store";
import { createTestClock, type TestClock } from "../clock/test-clock.js";
import type { PodRule } from "../simulation/kubelet/behavior.js";
import { simulateWorkloads, type SimulationStep, type WorkloadSimulation } from "../simulation/simulation.js";
import { TestStore } from "../store/test-store.js";
import { Traffic } from "./traffic.js";

/** What a simulated cluster starts with. */
export type TestClusterOptions = {
  /**
   * The first objects. They keep their status and deletion: a terminating pod stays for its grace period. An owner
   * reference to another of them, by its stated uid or with `uid: ""`, gets the real uid. A kind that is known to be
   * namespaced defaults to `default`.
   */
  readonly objects?: readonly ObjectInput[];
  /** Custom kinds to serve from the start, as if their CRDs had been installed. A CRD among `objects` does the same. */
  readonly catalog?: Catalog;
  /** Mutating webhooks. One that throws refuses the write. */
  readonly admission?: readonly AdmissionHook[];
  /** Validating webhooks, run in order on each write and delete. */
  readonly validating?: readonly ValidatingHook[];
  /** Conversion webhooks. Without one, the versions of a custom kind differ only by their schemas. */
  readonly conversions?: readonly ConversionHook[];
  /** What becomes of each pod. */
  readonly pods?: PodRule;
  /** `false` leaves out the simulated controllers and kubelet, so that the test writes every status. */
  readonly workloads?: boolean;
  /** How often one write to one object may repeat, on the way to rest, before that counts as a loop. Default 500. */
  readonly maxWrites?: number;
  /** The real time for which the code under test may wait for something outside the cluster. Default 10 s. */
  readonly timeoutMs?: number;
  /** Where the clock starts. Default: 2030, so that runs repeat. Give `Date.now()` for a client that reads ages. */
  readonly startTime?: Date | number;
};

const POLL_MS = 5;
const IDLE: SimulationStep = { changed: false, waitEndsAt: Infinity, deadlineAt: Infinity };

/** Unlike other errors, it has a message of several lines. Whoever gives `problem` has made each line printable. */
export class NeverRests extends DeploywrightError {
  override readonly message: string;

  constructor(problem: string, cause?: unknown) {
    super("NeverRests", "", { code: 508, retryable: false, cause });
    this.message = `The cluster does not come to rest: ${problem}`;
    // So that the stack begins with that message.
    Error.captureStackTrace(this, NeverRests);
  }
}

export const describeError = (error: unknown): string =>
  printable(String((error as Error | undefined)?.message ?? error));

/** A store, its clock and its simulation, and the means to move them on while the code under test waits. */
export class Engine {
  readonly clock: TestClock;
  readonly store: TestStore;
  readonly traffic: Traffic;
  readonly timeoutMs: number;
  /** The simulation's latest turn. */
  outlook = IDLE;
  private readonly simulation: WorkloadSimulation | undefined;
  private simulatedAt: string | undefined;
  private turns = 0;

  constructor(options: TestClusterOptions) {
    const { pods, workloads = true, maxWrites = 500, timeoutMs = 10_000, startTime } = options;
    new OptionChecker().atLeast(1, { maxWrites, timeoutMs });
    new OptionChecker().atLeast(0, { startTime: startTime instanceof Date ? startTime.getTime() : startTime });
    this.clock = createTestClock(startTime);
    this.store = new TestStore(this.clock, options);
    this.traffic = new Traffic(maxWrites);
    this.timeoutMs = timeoutMs;
    this.simulation = workloads ? simulateWorkloads(this.store.insideClient(), { clock: this.clock, pods }) : undefined;
  }

  /** Forgets the counts that detect a loop, and that the simulation had nothing to do. */
  reset(): void {
    this.traffic.reset();
    this.turns = 0;
    this.simulatedAt = undefined;
  }

  /** Waits until no call has begun or ended for two turns of the event loop: a work queue pauses for one. */
  async calm(signal?: AbortSignal): Promise<void> {
    const { traffic } = this;
    for (let quiet = 0, waitedMs = 0; quiet < 2;) {
      const { activity } = traffic;
      await setImmediate();
      signal?.throwIfAborted();
      const runaway = traffic.runaway();
      if (runaway) throw new NeverRests(runaway);
      quiet = activity === traffic.activity ? quiet + 1 : 0;
      if (quiet === 0) waitedMs = 0;
      else if (quiet === 2 && traffic.inFlight > 0) {
        waitedMs = await this.wait(waitedMs, "an admission hook, an invariant or an outside call");
        quiet = 0;
      }
    }
  }

  /** Gives the simulation one turn, and resolves to whether it changed anything. */
  async simulate(): Promise<boolean> {
    const moment = `${this.store.revision} ${this.clock.now()}`;
    if (!this.simulation || moment === this.simulatedAt) return false;
    this.simulatedAt = moment;
    this.outlook = await this.simulation.step();
    if (this.outlook.changed && ++this.turns > 2 * this.traffic.maxWrites) {
      const advice =
        "Something undoes their work, such as an admission hook that changes a pod's labels. For a large rollout, raise maxWrites.";
      throw new NeverRests(`the simulated controllers were still writing after ${this.turns - 1} turns. ${advice}`);
    }
    return this.outlook.changed;
  }

  /** When a timer, a wait or a deadline is next due. */
  nextEventAt(): number {
    return Math.min(
      this.clock.now() + (this.clock.nextTimerInMs() ?? Infinity),
      this.outlook.waitEndsAt,
      this.outlook.deadlineAt,
    );
  }

  advanceTo(time: number): Promise<void> {
    return this.clock.advance(Math.max(0, time - this.clock.now()));
  }

  /** Lets a little real time pass, unless too much has. Resolves to the new total. */
  async wait(waitedMs: number, waiter: string): Promise<number> {
    if (waitedMs >= this.timeoutMs) {
      throw new NeverRests(
        `${waiter} has waited for ${this.timeoutMs} ms of real time, with nothing left to happen in the cluster. ${this.traffic.describeRecent()}`,
      );
    }
    await setTimeout(POLL_MS);
    return waitedMs + POLL_MS;
  }
}
