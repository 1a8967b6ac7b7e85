import { stripVTControlCharacters } from "node:util";
import { hasReason, type KubeObject } from "@deploywright/model";
import type { Answer, Request } from "@deploywright/store";
import { type Call, callOf, type Fault } from "../calls/call.js";
import { FaultyServer } from "../calls/server.js";
import { createTestClient, type TestClusterClient } from "../calls/test-client.js";
import { Driver, hasSettled } from "../cluster/driver.js";
import { describeError, Engine, NeverRests } from "../cluster/engine.js";
import { requeueDelay, RETRY_MS } from "../cluster/pass-runner.js";
import { storeObjects } from "../cluster/starting-objects.js";
import type { ConvergenceScenario, PlannedFault } from "./scenario.js";
import type { TraceEntry } from "./trace.js";

/** How long one pass may wait on the test's clock. */
const PASS_MS = 3_600_000;
/** How many passes in a row may throw with no fault injected and nothing changed. */
const MAX_ERRORS = 10;

type Problem = { kind: "invariant" | "neverRests"; message: string };

/** One life of the process under test. */
type Process = { client: TestClusterClient; life: AbortController };

/** One run of a scenario, from its first objects to rest, with some faults. */
export class Run {
  readonly engine: Engine;
  readonly calls: Call[] = [];
  readonly trace: TraceEntry[] = [];
  /** The further faults that could have been injected, after the last planned one. */
  readonly openings: PlannedFault[] = [];
  problem: Problem | undefined;
  private readonly server: FaultyServer;
  private readonly driver: Driver;
  private process: Process;
  private queue: Promise<unknown> = Promise.resolve();
  private passes = 0;
  private injected = 0;
  private checkedAt = 0;

  constructor(
    private readonly scenario: ConvergenceScenario<TestClusterClient>,
    readonly faults: readonly PlannedFault[],
    /** The faults to find openings for. */
    private readonly wanted: readonly Fault[],
  ) {
    this.engine = new Engine(scenario);
    this.server = new FaultyServer(this.engine.store);
    this.driver = new Driver(this.engine);
    this.process = this.startProcess();
  }

  /** Resolves to the objects at the end. */
  async play(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    const { store, clock } = this.engine;
    const others = createTestClient(clock, store);
    try {
      await this.scenario.beforeRun?.();
      await storeObjects(store, objects);
      while (await this.engine.simulate());
      this.server.cache.catchUp();
      this.checkedAt = store.revision;
      await this.converge();
      for (const [index, step] of (this.scenario.steps ?? []).entries()) {
        if (this.problem) break;
        this.server.cache.catchUp();
        this.trace.push(`step ${index + 1}`);
        await this.complete(async () => step(others));
        await this.converge();
      }
      this.checkedAt = 0;
      await this.checkInvariant();
    } catch (error) {
      if (!hasReason(error, "NeverRests")) throw error;
      this.problem ??= { kind: "neverRests", message: error.message };
    } finally {
      this.process.life.abort();
    }
    return store.objects();
  }

  /** Runs passes until one that met no fault changes nothing, and nothing more is due within the horizon. */
  private async converge(): Promise<void> {
    const { engine } = this;
    const { horizonMs = 0, maxPasses = 100 } = this.scenario;
    const horizon = engine.clock.now() + horizonMs;
    engine.reset();
    for (let passes = 1, errors = 0, waits = 0; !this.problem; passes++) {
      const [revision, injected] = [engine.store.revision, this.injected];
      const { delay = Infinity, failure } = await this.pass();
      while (!this.problem && (await engine.simulate())) await this.checkInvariant();
      const isQuiet = revision === engine.store.revision && injected === this.injected;
      errors = failure && isQuiet ? errors + 1 : 0;
      if (isQuiet) {
        const due = Math.min(engine.clock.now() + Math.max(1, delay), engine.outlook.deadlineAt);
        const next = Math.min(engine.outlook.waitEndsAt, due <= horizon ? due : Infinity);
        if (next === Infinity && !failure) return;
        if (next > horizon && next < Infinity && ++waits > engine.traffic.maxWrites) {
          throw new NeverRests(
            `new pods were still starting after ${waits - 1} waits. ${engine.traffic.describeRecent()}`,
          );
        }
        if (next < Infinity) {
          this.trace.push(`${next - engine.clock.now()} ms pass`);
          await engine.advanceTo(next);
          engine.reset();
          [passes, errors] = [0, 0];
        }
      }
      if (errors >= MAX_ERRORS) throw new NeverRests(`every pass throws: ${describeError(failure?.error)}`);
      if (passes >= maxPasses)
        throw new NeverRests(`${maxPasses} passes in a row changed something. ${engine.traffic.describeRecent()}`);
    }
  }

  private async pass(): Promise<{ delay?: number | undefined; failure?: { error: unknown } }> {
    const { client, life } = this.process;
    this.trace.push(`pass ${++this.passes}`);
    let outcome: Awaited<ReturnType<Run["pass"]>> = {};
    const attempt = async (): Promise<void> => {
      try {
        outcome = { delay: requeueDelay(await this.scenario.reconcile(client)) };
      } catch (error) {
        outcome = { failure: { error }, delay: RETRY_MS };
      }
    };
    await this.complete(attempt, life.signal);
    if (!life.signal.aborted) {
      if (outcome.failure) this.trace.push(`  threw: ${describeError(outcome.failure.error)}`);
      return outcome;
    }
    this.process = this.startProcess();
    this.server.cache.restart();
    if (!this.problem) await this.scenario.afterCrash?.();
    return {};
  }

  /** Keeps the cluster going for as long as some work waits for it. */
  private async complete(start: () => Promise<unknown>, cutOff?: AbortSignal): Promise<void> {
    const work = start();
    const isDone = hasSettled(work);
    const isOver = async (): Promise<boolean> => {
      await this.checkInvariant();
      return isDone() || cutOff?.aborted === true || this.problem !== undefined;
    };
    await this.driver.until(isOver, PASS_MS, this.scenario.signal);
    if (isDone()) await work;
  }

  /** A dead process's calls never return, so none of its `catch` or `finally` blocks run. */
  private startProcess(): Process {
    const { clock, store, traffic } = this.engine;
    const life = new AbortController();
    const whileAlive = <T>(work: Promise<T>): Promise<T> =>
      new Promise((resolve, reject) =>
        work.then(
          (value) => life.signal.aborted || resolve(value),
          (error) => life.signal.aborted || reject(error),
        ),
      );
    const client = createTestClient(
      {
        now: () => clock.now(),
        setTimer: (delayMs, callback) => clock.setTimer(delayMs, () => life.signal.aborted || callback()),
      },
      {
        handle: (request) => {
          const call = callOf(request);
          // One at a time, so that each has a number, and the invariant sees each state.
          const turn = this.queue.then(() => (life.signal.aborted ? {} : this.serve(request, call, life)));
          this.queue = turn.catch(() => {});
          return whileAlive(traffic.track(call, () => turn));
        },
        watch: (request) => ({
          [Symbol.asyncIterator]() {
            const events = store.watch(request)[Symbol.asyncIterator]();
            return { next: () => whileAlive(events.next()), return: events.return?.bind(events) };
          },
        }),
      },
    );
    return { client, life };
  }

  private async serve(request: Request, call: Call, life: AbortController): Promise<Answer> {
    const number = this.calls.push(call);
    this.trace.push({ number, call });
    const isPossible = async (fault: Fault): Promise<boolean> =>
      isCrash(fault) || this.server.canSuffer(request, call, fault);
    if (number > (this.faults.at(-1)?.call ?? 0)) {
      for (const fault of this.wanted) if (await isPossible(fault)) this.openings.push({ call: number, fault });
    }
    const planned = this.faults.find((fault) => fault.call === number)?.fault;
    const fault = planned && (await isPossible(planned)) ? planned : undefined;
    if (fault) {
      call.fault = fault;
      this.injected++;
    }
    try {
      if (fault !== "crashBefore")
        return await this.server.serve(request, call, fault === "crashAfter" ? undefined : fault);
      return {};
    } finally {
      await this.checkInvariant();
      if (this.problem || (fault && isCrash(fault))) life.abort();
    }
  }

  private async checkInvariant(): Promise<void> {
    const { invariant } = this.scenario;
    const { store } = this.engine;
    if (!invariant || this.problem || this.checkedAt === store.revision) return;
    this.checkedAt = store.revision;
    const { client } = store;
    try {
      const holds = await invariant({
        get: client.get.bind(client),
        list: client.list.bind(client),
        objects: () => store.objects(),
      });
      if (holds === false) this.problem = { kind: "invariant", message: "The invariant returned false." };
    } catch (error) {
      const lines = stripVTControlCharacters(String((error as Error | undefined)?.message ?? error)).split("\n");
      this.problem = { kind: "invariant", message: `The invariant is broken: ${lines.map(describeError).join("\n")}` };
    }
  }
}

const isCrash = (fault: Fault): fault is "crashBefore" | "crashAfter" =>
  fault === "crashBefore" || fault === "crashAfter";
