import { describeInput, type KubeObject, OptionChecker, quote } from "@deploywright/model";
import { ALL_FAULTS, isWrite } from "../calls/call.js";
import { readStartingObjects } from "../cluster/starting-objects.js";
import { checkOptions } from "../convergence/check-options.js";
import { readIgnoreRules } from "../convergence/end-state.js";
import { Explorer, outdatedReplay, type Trial } from "../convergence/explorer.js";
import { type FaultPlan, NO_FAULTS, type Problem } from "../convergence/run.js";
import type { ConvergenceResult } from "../convergence/scenario.js";
import { checkServiceAccount } from "../rbac/policy.js";
import { inputStories } from "./input-stories.js";
import { install } from "./installation.js";
import { Judge } from "./judge.js";
import { seriesOf } from "./lifetimes.js";
import { RESTART } from "./moves.js";
import { Openings } from "./openings.js";
import { OperatorRun, type RunSettings } from "./operator-run.js";
import type { OperatorScenario } from "./scenario.js";
import { ownersIn, type Setting } from "./setting.js";
import { madeByOperator } from "./snapshot.js";
import { specStories } from "./spec-stories.js";
import { childStories, driftStories, lifeStories } from "./stories.js";
import type { Move, Story } from "./story.js";

const START = "the start";
const STEPS = "the steps";

/**
 * Looks for an operator's bugs. It runs the real controllers on a test cluster, under the operator's own RBAC and
 * schemas. It restarts them, deletes and edits each child and each other object that they read, changes each field of
 * the spec and back, and deletes the owner. It tries a fault at each call, to the cluster or through `outside`, until
 * something fails. A requeue of less than 50 ms that never ends counts as a hot loop.
 *
 * A failure's `kind` is `diverged` for a wrong state; `invariant` also for `atRest`, and for a refused or pruned call;
 * and `neverRests` also for a controller that gave up or never ran. The same scenario always gives the same result.
 *
 * @example
 * const result = await checkOperator({
 *   operator: ({ outside }) => databaseOperator(outside(fakeBuckets)),
 *   objects: [sample],
 *   beforeRun: () => fakeBuckets.clear(),
 *   atRest: async ({ list }) => fakeBuckets.size === (await list(Database)).items.length,
 * });
 * assert.deepEqual(result.failures, [], formatConvergence(result));
 */
export async function checkOperator(scenario: OperatorScenario): Promise<ConvergenceResult> {
  const check = new OptionChecker("checkOperator:");
  check.ofType("function", { operator: scenario?.operator ?? null, atRest: scenario?.atRest });
  check.atLeast(0, { seed: scenario.seed });
  checkOptions(check, scenario);
  if (scenario.serviceAccount !== undefined) checkServiceAccount(scenario.serviceAccount, "checkOperator:");
  const objects = readStartingObjects(scenario.objects);
  return new OperatorCheck({ ...(await install(scenario)), objects, asyncMethods: new Set() }).run();
}

class OperatorCheck {
  private readonly explorer: Explorer;
  private readonly ignored;
  private readonly starts = new Map<string, OperatorRun>();
  /** The run without faults of each story that has gone well. */
  private readonly told: OperatorRun[] = [];
  private readonly openings = new Openings();
  private readonly names = new Map<string, number>();
  private tried = 0;
  private hasReplayed = false;
  private judge!: Judge;

  constructor(private readonly settings: RunSettings) {
    this.explorer = new Explorer(settings.scenario, ALL_FAULTS);
    this.ignored = readIgnoreRules(settings.scenario.ignore);
  }

  /** It ends with the first story that goes wrong, as most of the later ones would only say the same. */
  async run(): Promise<ConvergenceResult> {
    const { explorer } = this;
    const start = await this.play(
      { name: START, objects: this.settings.objects, moves: [], faults: "all" },
      this.lookout,
    );
    if (start.problem) {
      explorer.fail(start, start.problem);
      return explorer.result;
    }
    this.told.push(start);
    this.starts.set(JSON.stringify(start.story.objects), start);
    const references = {
      start: (objects: readonly KubeObject[]) => this.startWith(objects),
      control: (story: Story) => this.play(story, NO_FAULTS, { isControl: true }),
    };
    this.judge = new Judge(references, await start.engine.store.catalog(), this.ignored);

    const setting = await this.tellSteps(start);
    for (const story of [...lifeStories(setting), ...(await childStories(setting))]) await this.tell(story);
    await this.tryFaults();
    if (!this.isOver) for (const story of await inputStories(setting)) await this.tell(story);
    if (!this.isOver) await this.tellChanges(setting);
    const idle = this.isOver ? undefined : this.whatNeverRan();
    if (idle) explorer.fail(start, idle);
    await this.tryFaults();
    if (!this.isOver && this.replayed !== undefined) throw outdatedReplay(`there is no run ${quote(this.replayed)}`);
    await explorer.tryPairs();
    return explorer.result;
  }

  private get isOver(): boolean {
    return this.hasReplayed || this.explorer.result.failures.length > 0;
  }

  /** The name of the story whose faults are to be replayed. */
  private get replayed(): string | undefined {
    const [fault] = this.settings.scenario.replay ?? [];
    return fault && (fault.during ?? START);
  }

  /** Resolves to what the other stories go on from. */
  private async tellSteps(start: OperatorRun): Promise<Setting> {
    const { objects, scenario } = this.settings;
    const setting = await this.settingAfter(start);
    const moves = (scenario.steps ?? []).map((step, index): Move => ({
      name: `step ${index + 1}`,
      act: async (client) => {
        await step(client);
      },
    }));
    const stepped = moves.length > 0 ? await this.tell({ name: STEPS, objects, moves, faults: "all" }) : undefined;
    if (stepped)
      await this.tell({ name: `${STEPS}, then a restart`, objects, moves: [...moves, RESTART], faults: "none" });
    // It may take the steps to create an owner.
    return stepped && ownersIn(setting).length === 0 ? this.settingAfter(stepped) : setting;
  }

  private async tellChanges(setting: Setting): Promise<void> {
    const usual = madeByOperator(setting.snapshot);
    const known = new Set(usual.map(seriesOf));
    const edited = new Set<string>();
    for (const story of await specStories(setting)) {
      const expects = story.moves[0]?.expects;
      const run = await this.tell(story);
      if (!run?.snapshots[1] || expects?.type !== "start") continue;
      for (const more of await driftStories(setting, run.snapshots[1], edited)) await this.tell(more);
      // Some children exist only after a change. One that only has another name is no news.
      const changed = await this.startWith(expects.objects);
      const children = changed.snapshots.flatMap((each) => madeByOperator(each!));
      const countOf = (list: KubeObject[], { kind }: KubeObject) => list.filter((each) => each.kind === kind).length;
      const added = children.filter(
        (child) => !known.has(seriesOf(child)) && countOf(children, child) > countOf(usual, child),
      );
      if (added.length === 0) continue;
      for (const child of added) known.add(seriesOf(child));
      for (const more of await childStories(await this.settingAfter(changed), (child) => added.includes(child)))
        await this.tell(more);
    }
  }

  /** Runs a story without faults. Resolves to that run, if all went well in it. */
  private async tell(draft: Story): Promise<OperatorRun | undefined> {
    if (this.isOver || (await this.judge.isRejected(draft))) return undefined;
    // A replay goes by the name, in which a long value is cut short.
    const count = (this.names.get(draft.name) ?? 0) + 1;
    this.names.set(draft.name, count);
    const story = count === 1 ? draft : { ...draft, name: `${draft.name} (${count})` };
    // Without a crash, a hurried story is one that has been told.
    if (story.faults === "hurried" && story.name !== this.replayed && !this.explorer.wanted.includes("crashAfter"))
      return undefined;
    const run = await this.play(story, story.faults === "none" ? NO_FAULTS : this.lookout);
    const problem = await this.judge.ofStory(run);
    if (problem) this.explorer.fail(run, problem);
    else this.told.push(run);
    return problem ? undefined : run;
  }

  /** Tries the faults of the stories that have been told since the last time. */
  private async tryFaults(): Promise<void> {
    const { explorer } = this;
    for (; this.tried < this.told.length && !this.isOver; this.tried++) {
      const reference = this.told[this.tried]!;
      this.hasReplayed = reference.story.name === this.replayed && reference.story.faults !== "none";
      if (this.hasReplayed) await explorer.replay(this.trialOf(reference), this.settings.scenario.replay ?? []);
      else await explorer.trySingles(this.trialOf(reference), this.openings.choose(reference));
    }
  }

  private trialOf(reference: OperatorRun): Trial {
    const { story, stages } = reference;
    return async (plan) => {
      // What follows the move with the fault would only repeat the run without one.
      const isWhole = story.faults === "hurried" || story.name === STEPS;
      const run = await this.play(story, plan, { last: isWhole ? undefined : stages[plan.faults[0]!.call - 1] });
      const openings =
        story.faults === "hurried" ? [] : run.openings.map((opening) => ({ ...opening, during: story.name }));
      return { run, problem: await this.judge.ofFaults(run, reference), openings };
    };
  }

  private get lookout(): FaultPlan {
    return { faults: [], wanted: this.explorer.wanted };
  }

  private async play(
    story: Story,
    plan: FaultPlan,
    how: { last?: number | undefined; isControl?: boolean } = {},
  ): Promise<OperatorRun> {
    const run = new OperatorRun({ ...this.settings, isControl: how.isControl ?? false }, story, plan);
    this.explorer.result.runs++;
    await run.play(how.last);
    return run;
  }

  private async startWith(objects: readonly KubeObject[]): Promise<OperatorRun> {
    const key = JSON.stringify(objects);
    const run =
      this.starts.get(key) ?? (await this.play({ name: START, objects, moves: [], faults: "none" }, NO_FAULTS));
    this.starts.set(key, run);
    return run;
  }

  private async settingAfter({ story, snapshots, logs, calls, others, engine }: OperatorRun): Promise<Setting> {
    const reports = logs.flatMap((log) => log.reports());
    return {
      objects: story.objects,
      moves: story.moves,
      snapshot: snapshots.at(-1)!,
      reconciled: reports.map(({ ref }) => ref),
      kindsRead: new Set(calls.map(({ kind }) => kind)),
      polls: reports.some(({ requeueAfterMs }) => requeueAfterMs !== undefined),
      startWith: (objects) => this.startWith(objects),
      client: others,
      catalog: await engine.store.catalog(),
      ignored: this.ignored,
      seed: this.settings.scenario.seed ?? 0,
    };
  }

  private whatNeverRan(): Problem | undefined {
    const { told } = this;
    const ran = new Set(
      told.flatMap(({ logs }) => logs.flatMap((log) => log.reports().map(({ controller }) => controller))),
    );
    const given =
      this.settings.objects
        .slice(0, 5)
        .map((object) => describeInput(object))
        .join(", ") || "none";
    const advice = `Give it an object to reconcile, of its kind and in a namespace that it watches. The objects: ${given}.`;
    // Controllers that are not ours, or that are on a client of their own making, tell of nothing but by their calls.
    if (ran.size === 0 && told.some(({ calls }) => calls.some((call) => isWrite(call) || call.outside !== undefined)))
      return undefined;
    const idle = told[0]!.controllers
      .flatMap((each) => ("enqueue" in each && "name" in each ? String(each.name) : []))
      .find((name) => !ran.has(name));
    if (ran.size > 0 && idle === undefined) return undefined;
    return {
      kind: "neverRests",
      message: `${idle === undefined ? "The logic" : `Controller ${idle}`} never ran. ${advice}`,
    };
  }
}
