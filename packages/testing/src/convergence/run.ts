import { stripVTControlCharacters } from "node:util";
import { hasReason, type KubeObject } from "@deploywright/model";
import type { Answer, Request } from "@deploywright/store";
import { type Call, callOf, type Fault } from "../calls/call.js";
import { FaultyServer } from "../calls/server.js";
import { createTestClient, type TestClusterClient } from "../calls/test-client.js";
import { Driver, hasSettled } from "../cluster/driver.js";
import { describeError, Engine } from "../cluster/engine.js";
import { storeObjects } from "../cluster/starting-objects.js";
import type { Process } from "./process.js";
import type { CheckOptions, ClusterReader, ConvergenceFailure, PlannedFault } from "./scenario.js";
import type { TraceEntry } from "./trace.js";

/** How long one pass, or one step, may wait on the test's clock. */
const WORK_MS = 3_600_000;

/** What went wrong in a run. */
export type Problem = Pick<ConvergenceFailure, "kind" | "message">;

/** The faults that a run suffers, and those that it looks for openings for. */
export type FaultPlan = { readonly faults: readonly PlannedFault[]; readonly wanted: readonly Fault[] };

export const NO_FAULTS: FaultPlan = { faults: [], wanted: [] };

export const isCrash = (fault: Fault | undefined): fault is "crashBefore" | "crashAfter" =>
  fault === "crashBefore" || fault === "crashAfter";

/** One run on a cluster of its own. It numbers the calls, injects the faults and checks the invariant. */
export abstract class Run {
  readonly engine: Engine;
  readonly calls: Call[] = [];
  readonly trace: TraceEntry[] = [];
  /** The further faults that could have been injected, after the last planned one. */
  readonly openings: PlannedFault[] = [];
  /** For everyone but the code under test. */
  readonly others: TestClusterClient;
  problem: Problem | undefined;
  protected readonly server: FaultyServer;
  protected readonly driver: Driver;
  protected injected = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private checkedAt = 0;

  constructor(
    private readonly options: CheckOptions,
    readonly plan: FaultPlan,
  ) {
    this.engine = new Engine(options);
    this.server = new FaultyServer(this.engine.store);
    this.driver = new Driver(this.engine);
    this.others = createTestClient(this.engine.clock, this.engine.store);
  }

  /** Stores the objects, and lets `work` go on from there. */
  protected async from(objects: readonly KubeObject[], work: () => Promise<void>): Promise<void> {
    const { store } = this.engine;
    try {
      await this.options.beforeRun?.();
      await storeObjects(store, objects);
      while (await this.engine.simulate());
      this.server.cache.catchUp();
      this.checkedAt = store.revision;
      await work();
      this.checkedAt = 0;
      await this.checkInvariant();
    } catch (error) {
      if (!hasReason(error, "NeverRests")) throw error;
      this.problem ??= { kind: "neverRests", message: error.message };
    }
  }

  /** Keeps the cluster going for as long as some work waits for it. */
  protected async complete(start: () => Promise<unknown>, cutOff?: AbortSignal): Promise<void> {
    const work = start();
    const isDone = hasSettled(work);
    const isOver = async (): Promise<boolean> => {
      await this.checkInvariant();
      return isDone() || cutOff?.aborted === true || this.problem !== undefined;
    };
    await this.driver.until(isOver, WORK_MS, this.options.signal);
    if (isDone()) await work;
  }

  /** Serves a process's requests one at a time, so that each has a number, and the invariant sees each state. */
  protected handle(request: Request, process: Process): Promise<Answer> {
    const call = callOf(request);
    const turn = this.queue.then(() => (process.isDead ? {} : this.serve(request, call, process)));
    this.queue = turn.catch(() => {});
    return this.engine.traffic.track(call, () => turn);
  }

  /** Logs a call. Gives its number, and the faults of which `choose` must know whether they could befall it. */
  protected enter(call: Call): { number: number; candidates: readonly Fault[] } {
    const { faults, wanted } = this.plan;
    const number = this.calls.push(call);
    this.trace.push({ number, call });
    const planned = faults.filter((each) => each.call === number).map(({ fault }) => fault);
    return { number, candidates: this.isPastFaults(number) ? wanted : planned.slice(0, 1) };
  }

  /** The fault that befalls a call, of the candidates that could. */
  protected choose(number: number, possible: readonly Fault[]): Fault | undefined {
    if (this.isPastFaults(number)) {
      for (const fault of possible) this.openings.push({ call: number, fault });
      return undefined;
    }
    const [fault] = possible;
    if (fault) {
      this.calls[number - 1]!.fault = fault;
      this.injected++;
    }
    return fault;
  }

  protected async canSuffer(request: Request, call: Call, fault: Fault): Promise<boolean> {
    return isCrash(fault) || this.server.canSuffer(request, call, fault);
  }

  /** Carries a call out, with a fault that the process survives. */
  protected abstract answer(
    request: Request,
    call: Call,
    fault: Exclude<Fault, `crash${string}`> | undefined,
  ): Promise<Answer>;

  private isPastFaults(number: number): boolean {
    return number > (this.plan.faults.at(-1)?.call ?? 0);
  }

  private async serve(request: Request, call: Call, process: Process): Promise<Answer> {
    const { number, candidates } = this.enter(call);
    const possible: Fault[] = [];
    for (const fault of candidates) if (await this.canSuffer(request, call, fault)) possible.push(fault);
    const fault = this.choose(number, possible);
    try {
      return fault === "crashBefore" ? {} : await this.answer(request, call, isCrash(fault) ? undefined : fault);
    } finally {
      await this.checkInvariant();
      if (this.problem || isCrash(fault)) process.kill();
    }
  }

  protected async checkInvariant(): Promise<void> {
    const { revision } = this.engine.store;
    if (this.checkedAt === revision) return;
    this.checkedAt = revision;
    await this.assert("The invariant", this.options.invariant);
  }

  /** Asks one of the scenario's conditions. */
  protected async assert(name: string, condition: ((cluster: ClusterReader) => unknown) | undefined): Promise<void> {
    if (!condition || this.problem) return;
    const { store } = this.engine;
    try {
      const holds = await condition({ get: store.client.get, list: store.client.list, objects: () => store.objects() });
      if (holds === false) this.problem = { kind: "invariant", message: `${name} returned false.` };
    } catch (error) {
      const lines = stripVTControlCharacters(String((error as Error | undefined)?.message ?? error)).split("\n");
      this.problem = { kind: "invariant", message: `${name} is broken: ${lines.map(describeError).join("\n")}` };
    }
  }
}
