import {
  type Catalog,
  DeploywrightError,
  describeInput,
  getIn,
  hasReason,
  type KubeObject,
  servedKindIn,
} from "@deploywright/model";
import type { Answer, Request } from "@deploywright/store";
import { type Call, type CallFault, isWrite } from "../calls/call.js";
import type { TestClusterClient } from "../calls/test-client.js";
import { describeError, NeverRests } from "../cluster/engine.js";
import { requeueDelay, RETRY_MS } from "../cluster/pass-runner.js";
import { Process } from "./process.js";
import { type FaultPlan, Run } from "./run.js";
import type { ConvergenceScenario } from "./scenario.js";

/** How many passes in a row may throw with no fault injected and nothing changed. */
const MAX_ERRORS = 10;

type Outcome = { delay?: number | undefined; failure?: { error: unknown; isFinal: boolean } };

/** A run of a function that makes one pass. */
export class PassRun extends Run {
  private process = this.startProcess();
  private passes = 0;
  private madeController = false;
  /** The reasons for which the server has refused a call of this pass. */
  private readonly refusals = new Set<string>();
  /** The kinds of which a read has found an object. */
  private readonly kindsFound = new Set<string>();

  constructor(
    private readonly scenario: ConvergenceScenario<TestClusterClient>,
    plan: FaultPlan,
  ) {
    super(scenario, plan);
  }

  /** Resolves to the objects at the end. */
  async play(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    await this.from(objects, async () => {
      await this.converge();
      for (const [index, step] of (this.scenario.steps ?? []).entries()) {
        if (this.problem) break;
        this.server.cache.catchUp();
        this.trace.push(`step ${index + 1}`);
        await this.complete(async () => step(this.others));
        await this.converge();
      }
    }).finally(() => this.process.kill());
    return this.engine.store.objects();
  }

  /** Why the run, which ended with these objects, cannot have reached the logic under test. */
  whyIdle(objects: readonly KubeObject[], catalog: Catalog): string | undefined {
    if (this.madeController && !this.calls.some(isWrite))
      return "reconcile returned a controller, and nothing runs it. Give controllers to checkOperator.";
    const isSought = ({ kind }: KubeObject): boolean =>
      !this.kindsFound.has(kind) && this.calls.some((call) => call.kind === kind && call.namespace && !isWrite(call));
    const missed = objects.find((object) => !object.metadata.namespace && isSought(object));
    if (missed) return `${describeInput(missed)} has no namespace, and the passes looked for its kind in one.`;
    if (this.kindsFound.size > 0 || this.calls.some(isWrite)) return undefined;
    // With no objects, finding nothing may be the point, unless what is missing is the custom resource.
    const seeksCustomKind = this.calls.some((call) => servedKindIn(catalog, call.apiVersion, call.kind).isCustom);
    if (objects.length === 0 && !seeksCustomKind) return undefined;
    return "no pass found an object or sent a write. Check the names and namespaces in objects.";
  }

  protected async answer(request: Request, call: Call, fault: CallFault | undefined): Promise<Answer> {
    try {
      const answer = await this.server.serve(request, call, fault);
      if (answer.object ?? answer.page?.items[0]) this.kindsFound.add(call.kind);
      return answer;
    } catch (error) {
      if (error instanceof DeploywrightError && !error.retryable) this.refusals.add(error.reason);
      throw error;
    }
  }

  /** Runs passes until one that met no fault changes nothing, and nothing more is due within the horizon. */
  private async converge(): Promise<void> {
    const { engine } = this;
    const { horizonMs = 0, maxPasses = 100 } = this.scenario;
    const horizon = engine.clock.now() + horizonMs;
    engine.reset();
    for (let passes = 1, errors = 0, waits = 0; !this.problem; passes++) {
      const { revision } = engine.store;
      const { injected } = this;
      const { delay = Infinity, failure } = await this.pass();
      const afterPass = engine.store.revision;
      while (!this.problem && (await engine.simulate())) await this.checkInvariant();
      // A workload's progress may wake a controller that has stopped, but a fault must not leave it to that.
      const mayBeWoken = afterPass !== engine.store.revision || engine.outlook.waitEndsAt < Infinity;
      if (failure?.isFinal && (injected !== this.injected || !mayBeWoken)) {
        const message = `A controller would give up here, as the error has retryable: false: ${describeError(failure.error)}`;
        this.problem ??= { kind: "neverRests", message };
        return;
      }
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
          passes = 0;
          errors = 0;
        }
      }
      if (errors >= MAX_ERRORS) throw new NeverRests(`every pass throws: ${describeError(failure?.error)}`);
      if (passes >= maxPasses)
        throw new NeverRests(`${maxPasses} passes in a row changed something. ${engine.traffic.describeRecent()}`);
    }
  }

  private async pass(): Promise<Outcome> {
    const { client, signal } = this.process;
    this.trace.push(`pass ${++this.passes}`);
    this.refusals.clear();
    let outcome: Outcome = {};
    const attempt = async (): Promise<void> => {
      try {
        const result = await this.scenario.reconcile(client);
        this.madeController ||= [result].flat().some((each) => typeof Object(each).run === "function");
        outcome = { delay: requeueDelay(result) };
      } catch (error) {
        outcome = { failure: { error, isFinal: this.isFinal(error) }, delay: RETRY_MS };
      }
    };
    await this.complete(attempt, signal);
    if (!signal.aborted) {
      if (outcome.failure) this.trace.push(`  threw: ${describeError(outcome.failure.error)}`);
      return outcome;
    }
    this.process = this.startProcess();
    this.server.cache.restart();
    if (!this.problem) await this.scenario.afterCrash?.();
    return {};
  }

  /** A controller retries a server's refusal and an object that is in the way, whatever the error says of itself. */
  private isFinal(error: unknown): boolean {
    if (getIn(error, ["retryable"]) !== false) return false;
    const { cause } = error as Error;
    const parts: unknown[] = [error, ...(cause instanceof AggregateError ? cause.errors : [])];
    return !parts.some((part) => hasReason(part, "NotOwned", "Immutable", ...this.refusals));
  }

  private startProcess(): Process {
    const { clock, store } = this.engine;
    const process: Process = new Process(clock, {
      handle: (request) => this.handle(request, process),
      watch: (request) => store.watch(request),
    });
    return process;
  }
}
