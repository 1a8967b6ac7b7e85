import { DeploywrightError, OptionChecker } from "@deploywright/model";
import { ALL_FAULTS, type Fault, isFault } from "../calls/call.js";
import type { TestClusterClient } from "../calls/test-client.js";
import { readStartingObjects } from "../cluster/starting-objects.js";
import { compareEndStates, type EndState, endStateOf, readIgnoreRules } from "./end-state.js";
import { Run } from "./run.js";
import type { ConvergenceFailure, ConvergenceResult, ConvergenceScenario, PlannedFault } from "./scenario.js";
import { describeFaults, formatTrace } from "./trace.js";

const DEFAULT_FAULTS: readonly Fault[] = ["crashBefore", "crashAfter", "lostReply", "conflict", "staleRead"];
const SHOWN_DIFFERENCES = 10;
const UNREPEATABLE =
  "A second run ends differently. Reset what the logic remembers in beforeRun, and list random values in ignore";

type Played = { run: Run; end: EndState };

/**
 * Looks for faults that a controller does not recover from. It runs passes of `reconcile` to rest, then does so again
 * from the start for each call and each fault that could befall it. A run fails if it ends in another state, breaks
 * the invariant, or never rests. The same scenario always gives the same result.
 */
export async function checkConvergence(scenario: ConvergenceScenario<TestClusterClient>): Promise<ConvergenceResult> {
  checkScenario(scenario);
  const { faults = DEFAULT_FAULTS, pairs = false, maxPairs = 1000, replay } = scenario;
  const objects = readStartingObjects(scenario.objects);
  const ignored = readIgnoreRules(scenario.ignore);
  const result: ConvergenceResult = { runs: 0, failures: [], skipped: 0 };

  async function play(planned: readonly PlannedFault[], wanted: readonly Fault[]): Promise<Played> {
    const run = new Run(scenario, planned, wanted);
    result.runs++;
    return { run, end: endStateOf(await run.play(objects), run.engine.store.uids, ignored) };
  }

  const baseline = await play([], replay ? [] : [...new Set(faults)]);
  if (baseline.run.problem) return { ...result, failures: [failureOf(baseline.run, baseline.run.problem)] };

  const catalog = await baseline.run.engine.store.catalog();
  const judge = (
    { run, end }: Played,
    kind: "diverged" | "nondeterministic",
    headline: string,
  ): ConvergenceFailure | undefined => {
    if (run.problem) return failureOf(run, run.problem);
    const lines = compareEndStates(baseline.end, end, catalog);
    if (lines.length > SHOWN_DIFFERENCES)
      lines.splice(SHOWN_DIFFERENCES, Infinity, `and ${lines.length - SHOWN_DIFFERENCES} more`);
    return lines.length > 0 ? failureOf(run, { kind, message: [`${headline}:`, ...lines].join("\n  ") }) : undefined;
  };

  const allPairs: PlannedFault[][] = [];
  /** Resolves to false if the scenario turns out to fail by itself. */
  async function tryEach(plans: Iterable<readonly PlannedFault[]>, wanted: readonly Fault[]): Promise<boolean> {
    for (const planned of plans) {
      const played = await play(planned, wanted);
      const failure = judge(played, "diverged", "The end state differs from that of a run without faults");
      if (!failure) for (const second of played.run.openings) allPairs.push([...planned, second]);
      if (replay && !failure) assertInjected(played.run);
      // Before the first fault is blamed, see that the scenario ends alike twice without one.
      const control =
        failure && result.failures.length === 0 && judge(await play([], []), "nondeterministic", UNREPEATABLE);
      if (failure) result.failures.push(control || failure);
      if (control) return false;
    }
    return true;
  }

  const singles = replay
    ? [[...replay].sort((a, b) => a.call - b.call)]
    : baseline.run.openings.map((fault) => [fault]);
  if (!(await tryEach(singles, pairs && !replay ? faults : []))) return result;
  result.skipped = Math.max(0, allPairs.length - Math.floor(maxPairs));
  await tryEach(spread(allPairs, allPairs.length - result.skipped), []);
  return result;
}

function failureOf(run: Run, { kind, message }: Pick<ConvergenceFailure, "kind" | "message">): ConvergenceFailure {
  const { faults, calls, trace } = run;
  return {
    kind,
    faults: [...faults],
    message: `${describeFaults(faults, calls)}:\n${message}`,
    trace: formatTrace(trace),
    calls,
  };
}

/** One item from each of `count` equal stretches. Its place varies, or a stride could meet the same fault each time. */
function spread<T>(items: readonly T[], count: number): T[] {
  const edge = (stretch: number): number => Math.floor((stretch * items.length) / count);
  return Array.from(
    { length: count },
    (_, i) => items[edge(i) + Math.floor(((i * Math.SQRT2) % 1) * (edge(i + 1) - edge(i)))]!,
  );
}

/** A replay that injected nothing would pass, and prove nothing. */
function assertInjected({ faults, calls }: Run): void {
  const missed = faults.find(({ call, fault }) => calls[call - 1]?.fault !== fault);
  if (!missed) return;
  const message = `replay: ${missed.fault} cannot befall call ${missed.call}, so the logic has changed since that run. Remove replay to try every fault.`;
  throw new DeploywrightError("BadRequest", message, { field: "replay" });
}

function checkScenario(scenario: ConvergenceScenario<TestClusterClient>): void {
  const check = new OptionChecker("checkConvergence:");
  const refuse = (field: string, problem: string): never => {
    throw check.error(field, `${problem}.`);
  };
  if (typeof scenario?.reconcile !== "function") refuse("reconcile", "must be a function that makes one pass");
  const { invariant, steps = [], ignore = [], faults = [], replay = [], horizonMs, maxPairs, maxPasses } = scenario;
  if (invariant !== undefined && typeof invariant !== "function") refuse("invariant", "must be a function");
  if (!Array.isArray(steps) || steps.some((step) => typeof step !== "function"))
    refuse("steps", "must be a list of functions");
  if (!Array.isArray(faults) || !faults.every(isFault))
    refuse("faults", `must be a list of some of ${ALL_FAULTS.join(", ")}`);
  if (!Array.isArray(replay) || !replay.every((planned) => isFault(planned?.fault) && Number.isInteger(planned.call))) {
    refuse("replay", "must be a failure's faults: a list of { call, fault }");
  }
  if (!Array.isArray(ignore) || !ignore.every((rule) => typeof (rule?.kind ?? rule) === "string")) {
    refuse("ignore", "must be a list of paths, or of { kind, name?, path? }");
  }
  if (horizonMs === Infinity) refuse("horizonMs", "must be finite, or a controller that polls would never rest");
  check.atLeast(0, { horizonMs, maxPairs });
  check.atLeast(1, { maxPasses });
}
