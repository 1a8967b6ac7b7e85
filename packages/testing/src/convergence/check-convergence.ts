import { type KubeObject, OptionChecker } from "@deploywright/model";
import type { Fault } from "../calls/call.js";
import type { TestClusterClient } from "../calls/test-client.js";
import { readStartingObjects } from "../cluster/starting-objects.js";
import { checkOptions } from "./check-options.js";
import { compareEndStates, describeMismatches, type EndState, endStateOf, readIgnoreRules } from "./end-state.js";
import { Explorer, type Trial } from "./explorer.js";
import { PassRun } from "./pass-run.js";
import { type FaultPlan, NO_FAULTS, type Problem } from "./run.js";
import type { ConvergenceResult, ConvergenceScenario } from "./scenario.js";

const DEFAULT_FAULTS: readonly Fault[] = ["crashBefore", "crashAfter", "lostReply", "conflict", "staleRead"];
const DIVERGED = "The end state differs from that of a run without faults";
const UNREPEATABLE =
  "A second run ends differently. Reset what the logic remembers in beforeRun, and list random values in ignore";

type Played = { run: PassRun; objects: KubeObject[]; end: EndState };

/**
 * Looks for faults that a controller does not recover from. It runs passes of `reconcile` to rest, then does so again
 * from the start for each call and each fault that could befall it. A run fails if it ends in another state, breaks
 * the invariant, never rests, or throws an error at which a controller would give up. Logic that finds nothing and
 * writes nothing has not been tested, and fails too. The same scenario always gives the same result.
 *
 * Not compared: Events, the ReplicaSets and revisions of workloads, resourceVersions, generations, managedFields, node
 * ports, revision counters, the planner's record, RFC 3339 times and the order of conditions. Uids, generated names and
 * cluster IPs count as the object that they stand for, and `observedGeneration` as current or outdated.
 *
 * There are three or four runs for each call, so the time grows with the square of the calls. Set `workloads: false`
 * where status does not matter. Watches suffer no faults, and a rival's write changes no field.
 */
export async function checkConvergence(scenario: ConvergenceScenario<TestClusterClient>): Promise<ConvergenceResult> {
  const check = new OptionChecker("checkConvergence:");
  if (typeof scenario?.reconcile !== "function")
    throw check.error("reconcile", "must be a function that makes one pass.");
  checkOptions(check, scenario);
  const startingObjects = readStartingObjects(scenario.objects);
  const ignored = readIgnoreRules(scenario.ignore);
  const explorer = new Explorer(scenario, DEFAULT_FAULTS);
  const { result } = explorer;

  async function play(plan: FaultPlan): Promise<Played> {
    const run = new PassRun(scenario, plan);
    result.runs++;
    const objects = await run.play(startingObjects);
    return { run, objects, end: endStateOf(objects, run.engine.store.uids, ignored) };
  }

  const baseline = await play({ faults: [], wanted: explorer.wanted });
  const catalog = await baseline.run.engine.store.catalog();
  const whyIdle = baseline.run.whyIdle(baseline.objects, catalog);
  if (whyIdle) baseline.run.problem ??= { kind: "neverRests", message: `The logic never ran: ${whyIdle}` };
  if (baseline.run.problem) {
    explorer.fail(baseline.run, baseline.run.problem);
    return result;
  }

  const judge = ({ run, end }: Played, kind: Problem["kind"], headline: string): Problem | undefined => {
    const mismatches = run.problem ? [] : compareEndStates(baseline.end, end, catalog);
    return mismatches.length > 0 ? { kind, message: describeMismatches(headline, mismatches) } : run.problem;
  };
  const trial: Trial = async (plan) => {
    const played = await play(plan);
    const problem = judge(played, "diverged", DIVERGED);
    if (problem && result.failures.length === 0) {
      // Before the first fault is blamed, see that the scenario ends alike twice without one.
      const control = await play(NO_FAULTS);
      const unrepeatable = judge(control, "nondeterministic", UNREPEATABLE);
      if (unrepeatable)
        return { run: control.run, problem: { ...unrepeatable, kind: "nondeterministic" }, openings: [] };
    }
    return { run: played.run, problem, openings: played.run.openings };
  };

  if (scenario.replay) await explorer.replay(trial, scenario.replay);
  else await explorer.trySingles(trial, baseline.run.openings);
  await explorer.tryPairs();
  return result;
}
