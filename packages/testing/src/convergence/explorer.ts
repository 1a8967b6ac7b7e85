import { DeploywrightError } from "@deploywright/model";
import type { Fault } from "../calls/call.js";
import type { FaultPlan, Problem, Run } from "./run.js";
import type { CheckOptions, ConvergenceFailure, ConvergenceResult, PlannedFault } from "./scenario.js";
import { describeFaults, formatTrace } from "./trace.js";

/** Makes one run with some faults, and judges it. `openings` are the second faults that are worth a try. */
export type Trial = (
  plan: FaultPlan,
) => Promise<{ run: Run; problem: Problem | undefined; openings: readonly PlannedFault[] }>;

type Attempt = { readonly trial: Trial; readonly faults: readonly PlannedFault[] };

/** Tries faults, one at a time and then in pairs, and gathers the result. */
export class Explorer {
  readonly result: ConvergenceResult = { runs: 0, failures: [], skipped: 0 };
  /** The faults to find openings for. */
  readonly wanted: readonly Fault[];
  private readonly pairs: Attempt[] = [];

  constructor(
    private readonly options: CheckOptions,
    defaultFaults: readonly Fault[],
  ) {
    this.wanted = options.replay ? [] : [...new Set(options.faults ?? defaultFaults)];
  }

  fail(run: Run, problem: Problem): void {
    this.result.failures.push(failureOf(run, problem));
  }

  async trySingles(trial: Trial, openings: readonly PlannedFault[]): Promise<void> {
    for (const fault of openings) await this.attempt({ trial, faults: [fault] }, this.options.pairs ? this.wanted : []);
  }

  /** Follows each single fault that did no harm with a second, as far as the budget goes. */
  async tryPairs(): Promise<void> {
    const { pairs, result } = this;
    result.skipped = Math.max(0, pairs.length - Math.floor(this.options.maxPairs ?? 1000));
    for (const pair of spread(pairs, pairs.length - result.skipped)) await this.attempt(pair, []);
  }

  async replay(trial: Trial, faults: readonly PlannedFault[]): Promise<void> {
    await this.attempt({ trial, faults: [...faults].sort((a, b) => a.call - b.call) }, []);
  }

  private async attempt({ trial, faults }: Attempt, wanted: readonly Fault[]): Promise<void> {
    // No fault can be blamed in a scenario that does not repeat.
    if (this.result.failures.at(-1)?.kind === "nondeterministic") return;
    const { run, problem, openings } = await trial({ faults, wanted });
    if (problem) return this.fail(run, problem);
    for (const second of openings) this.pairs.push({ trial, faults: [...faults, second] });
    if (!this.options.replay) return;
    // A replay that injected nothing would pass, and prove nothing.
    const missed = faults.find(({ call, fault }) => run.calls[call - 1]?.fault !== fault);
    if (missed) throw outdatedReplay(`${missed.fault} cannot befall call ${missed.call}`);
  }
}

export function outdatedReplay(problem: string): DeploywrightError {
  const message = `replay: ${problem}, so the logic has changed since that run. Remove replay to try every fault.`;
  return new DeploywrightError("BadRequest", message, { field: "replay" });
}

function failureOf({ plan: { faults }, calls, trace }: Run, { kind, message }: Problem): ConvergenceFailure {
  return {
    kind,
    faults: [...faults],
    message: `${describeFaults(faults, calls)}:\n${message}`,
    trace: formatTrace(trace),
    calls,
  };
}

/** One item from each of `count` equal stretches. Its place varies, or a stride could meet the same fault each time. */
export function spread<T>(items: readonly T[], count: number): T[] {
  const edge = (stretch: number): number => Math.floor((stretch * items.length) / count);
  return Array.from(
    { length: count },
    (_, i) => items[edge(i) + Math.floor(((i * Math.SQRT2) % 1) * (edge(i + 1) - edge(i)))]!,
  );
}
