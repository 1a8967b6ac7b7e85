import { type Catalog, describeRef, type KubeObject, refOf } from "@deploywright/model";
import {
  compareEndStates,
  describeMismatches,
  type EndState,
  type Ignored,
  type Mismatch,
} from "../convergence/end-state.js";
import type { Problem } from "../convergence/run.js";
import { haveSameIds, isSameButForIds } from "./ids.js";
import { isNeverPruned, Lifetimes } from "./lifetimes.js";
import type { OperatorRun } from "./operator-run.js";
import { verdictOn } from "./rejection.js";
import { comparable, exact, madeByOperator, madeByUser, type Snapshot } from "./snapshot.js";
import type { Expectation, Story } from "./story.js";

const CONTROL_RUNS = 2;
const MOST_CONTROL_RUNS = 4;
const UNREPEATABLE =
  "A second run ends differently. Reset what the operator remembers in beforeRun, and list what may differ in ignore";
const HEADLINES = {
  start: "The state differs from that of starting there",
  restored: "The state from before does not come back",
  untouched: "The state has changed, so the operator had missed a change, or it makes a value anew on each pass",
  noticed:
    "The state has changed, so the operator had missed that. Watch the kind, and map it to the objects that read it",
};

/** Makes the runs without faults that others are compared with. */
export type References = {
  /** The run that starts with these objects, and has no moves. */
  start(objects: readonly KubeObject[]): Promise<OperatorRun>;
  /** A new run of a story, at another time and with other uids. */
  control(story: Story): Promise<OperatorRun>;
};

/** Says whether the states of a run are those that it should have reached. */
export class Judge {
  private readonly states = new WeakMap<Snapshot, EndState>();
  private readonly controls = new Map<Story, OperatorRun[]>();

  constructor(
    private readonly references: References,
    private readonly catalog: Catalog,
    private readonly ignored: readonly Ignored[],
  ) {}

  /** The first thing that is wrong with a run without faults. */
  async ofStory(run: OperatorRun): Promise<Problem | undefined> {
    for (const [index, { expects, keepsSecrets }] of run.story.moves.entries()) {
      // The controller's own error says more than the state that it has left.
      if (run.stage === index + 1 && run.problem?.kind === "neverRests") break;
      if (!expects || !run.snapshots[index + 1]) continue;
      const problem =
        (await this.ofMove(run, index + 1, expects)) ??
        (keepsSecrets ? new Lifetimes(run, index + 1, this.ignored).rotated() : undefined);
      if (problem) return after(run.story, index + 1, problem);
    }
    return run.problem && after(run.story, run.stage, run.problem);
  }

  /** What is wrong with a run with faults, beside the same story without them. */
  async ofFaults(run: OperatorRun, reference: OperatorRun): Promise<Problem | undefined> {
    const stage = run.snapshots.length - 1;
    const actual = run.snapshots[stage];
    const expected = reference.snapshots[stage];
    if (run.problem || !actual || !expected) return run.problem && after(run.story, run.stage, run.problem);
    const isHurried = run.story.faults === "hurried";
    const found = this.compare(expected, actual, { hasOtherPast: isHurried });
    const mismatches = isHurried ? exceptNeverPruned(found, expected, actual) : found;
    const problem =
      (await this.unlessRandom(mismatches, reference, stage, "The state differs from that of a run without faults")) ??
      new Lifetimes(run, stage, this.ignored).besides(reference);
    return problem && after(run.story, stage, problem);
  }

  /** Whether a story has values that the schema allows and the operator rejects, even when it starts with them. */
  async isRejected({ guesses = [], objects, moves }: Story): Promise<boolean> {
    if (guesses.length === 0) return false;
    const without = await this.references.start(objects);
    for (const each of [
      objects,
      ...moves.flatMap(({ expects }) => (expects?.type === "start" ? [expects.objects] : [])),
    ])
      if (verdictOn(guesses, without, await this.references.start(each)) === "rejected") return true;
    return false;
  }

  private async ofMove(run: OperatorRun, stage: number, expects: Expectation): Promise<Problem | undefined> {
    const actual = run.snapshots[stage]!;
    const before = run.snapshots[stage - 1]!;
    const lifetimes = new Lifetimes(run, stage, this.ignored);
    if (expects.type === "gone") return lifetimes.leftBehind();
    const headline = HEADLINES[expects.type];
    if (expects.type !== "start") {
      const changed = await this.unlessRandom(
        this.compare(before, actual, { hasOtherPast: true }),
        run,
        stage - 1,
        headline,
      );
      const problem = changed ?? lifetimes.destroyed({ onlyData: expects.type === "restored" });
      if (problem || expects.type === "restored") return problem;
      const rewritten = compareEndStates(exact(before, this.ignored), exact(actual, this.ignored), this.catalog);
      return rewritten.length > 0 ? { kind: "diverged", message: describeMismatches(headline, rewritten) } : undefined;
    }
    const reference = await this.references.start(expects.objects);
    const { problem, snapshots } = reference;
    if (problem && run.problem && run.stage === stage) return run.problem;
    if (problem) return { ...problem, message: `All is well, but not when it starts there. ${problem.message}` };
    if (!snapshots[0]) return undefined;
    const mismatches = exceptNeverPruned(this.compare(snapshots[0], actual, { hasOtherPast: true }), actual);
    return this.unlessRandom(mismatches, reference, 0, headline);
  }

  /**
   * After another past, an outside system may have given other ids for the same things. After the same past it may have
   * given the same ids in another order, but one more tells of a call that should not have been repeated.
   */
  private compare(expected: Snapshot, actual: Snapshot, { hasOtherPast }: { hasOtherPast: boolean }): Mismatch[] {
    const found = compareEndStates(this.stateOf(expected), this.stateOf(actual), this.catalog);
    const mismatches = this.exceptRecords(found, expected, actual);
    if (!hasOtherPast && !haveSameIds(expected.ids, actual.ids)) return mismatches;
    return mismatches.filter(({ subject, values }) => {
      if (!values) return true;
      const [a, b] = values;
      const isCurrent = /generation[^.:]*$/i.test(subject) && isGeneration(a, expected) && isGeneration(b, actual);
      return !(hasOtherPast && isCurrent) && !isSameButForIds(a, expected.ids, b, actual.ids);
    });
  }

  /** The planner writes nothing for its record's sake. So a field may be declared on one side only, and be the same. */
  private exceptRecords(mismatches: Mismatch[], expected: Snapshot, actual: Snapshot): Mismatch[] {
    if (mismatches.every(({ values }) => values)) return mismatches;
    const wholeOf = (snapshot: Snapshot) => comparable(snapshot, this.catalog, this.ignored, { isWhole: true });
    // A list's items have other places in the declared part.
    const placeOf = ({ subject }: Mismatch): string => subject.replace(/\[\d.*/, "");
    const places = compareEndStates(wholeOf(expected), wholeOf(actual), this.catalog).map(placeOf);
    return mismatches.filter(
      (each) =>
        each.values || places.some((place) => place.startsWith(placeOf(each)) || placeOf(each).startsWith(place)),
    );
  }

  /** A value that differs between two runs without faults is random, and proves nothing. */
  private async unlessRandom(
    found: Mismatch[],
    reference: OperatorRun,
    stage: number,
    headline: string,
  ): Promise<Problem | undefined> {
    const controls = this.controls.get(reference.story) ?? [];
    this.controls.set(reference.story, controls);
    let mismatches = found;
    // One more than last time, as a value from the system's clock may have been the same in those before.
    const count = Math.max(CONTROL_RUNS, Math.min(controls.length + 1, MOST_CONTROL_RUNS));
    for (let index = 0; index < count && mismatches.length > 0; index++) {
      const control = (controls[index] ??= await this.references.control(reference.story));
      const again = control.snapshots[stage];
      if (!again) return { kind: "nondeterministic", message: `${UNREPEATABLE}. ${control.problem?.message ?? ""}` };
      const random = this.compare(reference.snapshots[stage]!, again, { hasOtherPast: false });
      const unrepeatable = random.filter(
        ({ subject, values }) => !values && mismatches.some((each) => each.subject === subject),
      );
      if (unrepeatable.length > 0)
        return { kind: "nondeterministic", message: describeMismatches(UNREPEATABLE, unrepeatable) };
      mismatches = mismatches.filter(
        ({ subject, values }) => !values || !random.some((each) => each.subject === subject),
      );
    }
    return mismatches.length > 0 ? { kind: "diverged", message: describeMismatches(headline, mismatches) } : undefined;
  }

  private stateOf(snapshot: Snapshot): EndState {
    const state = this.states.get(snapshot) ?? comparable(snapshot, this.catalog, this.ignored);
    this.states.set(snapshot, state);
    return state;
  }
}

/** Without the objects that are there or not by the way that was taken, as they stay once they are made. */
function exceptNeverPruned(mismatches: Mismatch[], ...snapshots: Snapshot[]): Mismatch[] {
  if (mismatches.length === 0) return mismatches;
  const kept = snapshots.flatMap(madeByOperator).filter(isNeverPruned);
  return mismatches.filter(({ subject }) => !kept.some((child) => describeRef(refOf(child)) === subject));
}

/** A copy of an owner's generation counts the changes that led to a state. */
const isGeneration = (value: unknown, snapshot: Snapshot): boolean =>
  madeByUser(snapshot).some(({ metadata }) => value === metadata.generation || value === String(metadata.generation));

/** A problem with the moves that led to it. */
function after({ moves, faults }: Story, stage: number, problem: Problem): Problem {
  const names = moves.slice(0, stage).map(({ name }) => name);
  // Edits of a child are undone one by one, so only the last matters.
  const shown = names.filter((_, index) => moves[index]!.expects?.type !== "restored" || index === stage - 1);
  const when = faults === "hurried" && stage === moves.length ? " while the operator is down" : "";
  return stage === 0 ? problem : { ...problem, message: `After ${shown.join(", then ")}${when}:\n${problem.message}` };
}
