import { DeploywrightError, type KubeObject } from "@deploywright/model";
import type { DeclaredChild } from "@deploywright/operator";
import type { Answer, Request, WatchRequest } from "@deploywright/store";
import { type Call, type CallFault, callOf, type Fault, isWrite } from "../calls/call.js";
import { describeError } from "../cluster/engine.js";
import type { Runnable } from "../cluster/pass-runner.js";
import { ReconcileLog } from "../cluster/reconcile-log.js";
import { Process } from "../convergence/process.js";
import { type FaultPlan, Run } from "../convergence/run.js";
import { enforceRbac } from "../rbac/enforce.js";
import { bindClaims } from "./claims.js";
import { controllersIn, type Installation } from "./installation.js";
import { intercepted, OutsideCalls } from "./outside.js";
import { Refusals } from "./refusals.js";
import { Rest, statusesOf } from "./rest.js";
import type { Snapshot } from "./snapshot.js";
import { StampClock } from "./stamps.js";
import type { Move, Story } from "./story.js";
import { unrestIn } from "./unrest.js";
import { Watches } from "./watches.js";

const DOWNTIME_MS = 2000;
const CONTROL_DELAY_MS = 61_001;
const OUTSIDE_FAULTS: readonly Fault[] = ["crashBefore", "crashAfter", "lostReply", "serverError"];

/** One life of the operator. */
type Life = {
  readonly process: Process;
  readonly watches: Watches;
  readonly log: ReconcileLog;
  controllers: readonly Runnable[];
};

/** What a run needs beside its story and its faults. */
export type RunSettings = Installation & {
  /** The scenario's own objects. */
  readonly objects: readonly KubeObject[];
  readonly asyncMethods: Set<string>;
  /** Start at another time and with other uids, to show which values depend on those. */
  readonly isControl?: boolean;
};

/** A run of real controllers through one story. */
export class OperatorRun extends Run {
  /** The cluster at rest after the start, and after each move. A crash in a hurried story leaves one out. */
  readonly snapshots: (Snapshot | undefined)[] = [];
  /** For each call, how many moves had begun. */
  readonly stages: number[] = [];
  /** The logs of every life. */
  readonly logs: ReconcileLog[] = [];
  /** The error behind `problem`, if there is one. */
  cause: unknown;
  stage = 0;
  private life!: Life;
  private readonly clock = new StampClock(this.engine.clock);
  private readonly refusals = new Refusals();
  private readonly declared = new Map<string, DeclaredChild>();
  readonly outside: OutsideCalls;
  /** The revision after each move. */
  private readonly revisions: number[] = [];
  /** The revision that the next life's caches begin at, if that is not the latest. */
  private staleAt: number | undefined;

  constructor(
    private readonly settings: RunSettings,
    readonly story: Story,
    plan: FaultPlan,
  ) {
    super(settings.scenario, plan);
    if (settings.policy) enforceRbac(this.engine.store, settings.policy);
    this.outside = new OutsideCalls({
      traffic: this.engine.traffic,
      asyncMethods: settings.asyncMethods,
      begin: (call) => {
        const { number, candidates } = this.enter(call);
        return this.choose(
          number,
          candidates.filter((fault) => OUTSIDE_FAULTS.includes(fault)),
        );
      },
    });
  }

  get controllers(): readonly Runnable[] {
    return this.life.controllers;
  }

  /** Plays the story, up to the rest after move number `last`. */
  async play(last = this.story.moves.length): Promise<void> {
    const { engine, story } = this;
    const salt = this.settings.isControl ? "control" : "";
    if (story.moves.some(({ isRebirth }) => isRebirth)) engine.store.salt = "earlier";
    if (this.settings.isControl) await engine.advanceTo(engine.clock.now() + CONTROL_DELAY_MS);
    try {
      await this.from(story.objects, async () => {
        engine.store.salt ||= salt;
        this.start();
        await this.rest();
        for (const move of story.moves.slice(0, last)) {
          if (this.problem) return;
          if (move.isRebirth) engine.store.salt = salt;
          if (!(await this.make(move))) return;
          await this.rest();
        }
      });
    } catch (error) {
      // The server may take a spec in an update, and refuse it in a create. Such a story has no snapshots.
      if (this.logs.length > 0 || story.objects === this.settings.objects || !(error instanceof DeploywrightError))
        throw error;
    } finally {
      this.stop();
    }
  }

  private async make({ name, act, how }: Move): Promise<boolean> {
    const { engine } = this;
    const { watches } = this.life;
    this.stage++;
    this.trace.push(name);
    engine.reset();
    // A later life is to see what this move has done, before the operator has answered it.
    const isRevisited = this.story.moves[this.stage + 1]?.how === "staleRestart";
    if (how === "unseen" || isRevisited) watches.hold();
    let isDone = true;
    if (act) await this.complete(async () => (isDone = (await act(this.others)) !== false));
    this.revisions.push(engine.store.revision);
    if (how === "unseen" || isRevisited) watches.release({ expire: how === "unseen" });
    if (how === "staleRestart") this.staleAt = this.revisions.at(-3);
    if (how === "restart" || how === "staleRestart") this.stop();
    if (how === "restart") await engine.advanceTo(engine.clock.now() + DOWNTIME_MS);
    return isDone;
  }

  private async rest(): Promise<void> {
    const { scenario } = this.settings;
    const rest = new Rest(this.engine, scenario.horizonMs, this.calls);
    const isCutOff = async (): Promise<boolean> => {
      await this.checkInvariant();
      this.checkRefusals();
      return this.problem !== undefined || this.life.process.isDead;
    };
    for (;;) {
      const wasCutOff = await this.driver.rest(scenario.signal, isCutOff);
      if (this.problem) return;
      if (wasCutOff && this.story.faults === "hurried" && this.stage < this.story.moves.length) {
        this.stop();
        this.snapshots.push(undefined);
        return;
      }
      if (wasCutOff) {
        this.stop();
        this.trace.push("restart");
        await scenario.afterCrash?.();
        this.start();
      } else if (this.life.watches.areHeld) {
        this.trace.push("the caches catch up");
        this.life.watches.release({ expire: false });
      } else {
        const hasBound = scenario.workloads !== false && (await bindClaims(this.engine.store, this.calls));
        if (!hasBound && !(await rest.moveOn(this.life))) break;
      }
    }
    const unrest = unrestIn(this.life, {
      horizonMs: scenario.horizonMs,
      hadFaults: this.injected > 0,
      traffic: this.engine.traffic,
    });
    if (unrest) this.fail("neverRests", unrest.message, unrest.error);
    await this.assert("atRest", scenario.atRest);
    const { store } = this.engine;
    const ids = new Map(this.outside.ids);
    const user = this.settings.user.name;
    this.snapshots.push({ objects: await store.objects(), store, user, declared: [...this.declared.values()], ids });
  }

  private checkRefusals(): void {
    const refusal = this.refusals.first;
    // The call that mends it may be yet to come.
    const isBusy = statusesOf(this.life.controllers).some(({ running }) => running);
    if (refusal && !isBusy) this.fail("invariant", refusal.message, refusal.error);
  }

  private fail(kind: "invariant" | "neverRests", message: string, cause?: unknown): void {
    if (this.problem) return;
    this.problem = { kind, message };
    this.cause = cause;
  }

  private start(): void {
    const { scenario, user } = this.settings;
    const { store } = this.engine;
    const watches = new Watches();
    const staleLists = this.takeStaleLists(watches);
    const api = {
      handle: (request: Request) => staleLists?.(request) ?? this.handle(request, process),
      watch: (request: WatchRequest) => watches.deliver(this.watch(request)),
    };
    const process: Process = new Process(this.clock, api, user);
    const log = new ReconcileLog(store.clock);
    this.logs.push(log);
    this.life = { process, watches, log, controllers: [] };

    let isMade = false;
    const outside = <System extends object>(system: System): System =>
      intercepted(system, (method, args, invoke) =>
        isMade ? this.outside.make(process, method, args, invoke) : invoke(),
      );
    const client = { ...process.client, ...log.observer };
    const controllers = controllersIn(
      scenario.operator({ client, clock: client.clock, outside }),
      client,
      (children) => {
        for (const child of children) this.declared.set(`${child.object.kind} ${child.object.metadata?.name}`, child);
      },
    );
    isMade = true;
    this.life.controllers = controllers;
    for (const controller of controllers) this.driver.start(this.supervised(controller, process));
  }

  /** Answers the lists that fill a new life's caches as a server would that is behind. */
  private takeStaleLists(watches: Watches): ((request: Request) => Promise<Answer> | undefined) | undefined {
    const revision = this.staleAt;
    this.staleAt = undefined;
    if (revision === undefined) return undefined;
    watches.hold();
    const { store, traffic } = this.engine;
    return (request) => {
      const isFilling =
        watches.areHeld && this.life.controllers.every((each) => statusesOf([each])[0]?.synced === false);
      if (request.verb !== "list" || !isFilling) return undefined;
      return traffic.track(callOf(request), () => store.readAt(revision, request));
    };
  }

  private supervised(controller: Runnable, process: Process): Runnable {
    return {
      run: async (signal) => {
        try {
          await controller.run(signal);
        } catch (error) {
          if (!process.isDead) this.fail("neverRests", `A controller stopped: ${describeError(error)}`, error);
        }
      },
      // Only a reconcile can be waiting in real time. All else that is unfinished waits for the clock.
      status: () => ({
        idle: statusesOf([controller]).every(({ running, idle }) => idle || running === 0),
        retrying: 0,
      }),
    };
  }

  private stop(): void {
    this.life?.process.kill();
    this.driver.stopAll();
  }

  private async *watch(request: WatchRequest): ReturnType<Watches["deliver"]> {
    try {
      yield* this.engine.store.watch(request);
    } catch (error) {
      this.refusals.noteError(callOf(request), error);
      throw error;
    }
  }

  protected override enter(call: Call): ReturnType<Run["enter"]> {
    this.stages.push(this.stage);
    return super.enter(call);
  }

  /** A controller reads from its cache, or else from the server. So `staleRead` is a cache that lacks a write. */
  protected override async canSuffer(request: Request, call: Call, fault: Fault): Promise<boolean> {
    return fault === "staleRead" ? isWrite(call) : super.canSuffer(request, call, fault);
  }

  protected async answer(request: Request, call: Call, fault: CallFault | undefined): Promise<Answer> {
    const isStale = fault === "staleRead";
    if (isStale) this.staleAt = this.engine.store.revision;
    try {
      return await this.refusals.send(request, call, (sent) =>
        this.server.serve(sent, call, isStale ? undefined : fault),
      );
    } finally {
      if (isStale) this.life.process.kill();
      this.clock.follow(call);
    }
  }
}
