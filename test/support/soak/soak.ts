// Two replicas of one operator, on a real server, behind a gateway that misbehaves in seeded rounds.
// The seed fixes which faults come together, and in what order. Which requests they hit also depends on timing.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { ClusterClient } from "deploywright";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { eventually } from "../eventually.js";
import { FAULTS, pick, POLICY, type Scene, status } from "./faults.js";
import { answer, type Gateway, startGateway } from "./gateway.js";
import { MAX_BACKOFF_MS, type Report } from "./setting.js";
import { SITE_CRD, Workload } from "./workload.js";

const REPLICAS = ["a", "b"];
const EDITS_PER_ROUND = 60;
/** Room for the work itself, on a busy machine. */
const SLACK_MS = 25_000;
/** The replicas' silence before a probe, the probe's limit, and room. A deaf round lasts longer than this. */
const MOST_STALE_MS = 17_000;

type FaultName = keyof typeof FAULTS;
type Round = (FaultName | "paused leader")[];
type Health = Extract<Report, { type: "health" }>;

/** What a soak did, and each broken promise. `recoveredMs` runs from the end of a round's faults to the last object. */
export type SoakResult = {
  broken: string[];
  rounds: { faults: Round; recoveredMs: number }[];
  requests: number;
  edits: number;
};

/** Every fault comes up once, and then `extraRounds` random mixes follow. */
export async function soak(seed: number, extraRounds: number): Promise<SoakResult> {
  // Without a watch cache for ConfigMaps, a compaction expires their watches.
  const plane = await startControlPlane({ crds: [SITE_CRD], apiServerFlags: ["--watch-cache-sizes=configmaps#0"] });
  const gateway = await startGateway(plane, REPLICAS);
  const run = new Soak(plane, gateway, seed);
  try {
    return await run.play(schedule(seeded(seed), extraRounds));
  } finally {
    await run.stop();
    gateway.close();
    await plane.stop();
  }
}

function schedule(random: () => number, extraRounds: number): Round[] {
  const brief = (Object.keys(FAULTS) as FaultName[]).filter((name) => name !== "deaf watches");
  const shuffled = (): FaultName[] =>
    brief
      .map((name) => ({ name, rank: random() }))
      .sort((x, y) => x.rank - y.rank)
      .map(({ name }) => name);
  const all = shuffled();
  const mix = (): Round => [
    ...shuffled().slice(0, pick(random, [1, 2, 3])),
    ...pick<Round>(random, [[], [], [], ["paused leader"]]),
  ];
  // These come alone first: a new leader reconciles everything, which would hide an object that was dropped.
  const alone: Round[] = [["paused leader"], ["policy denials"], ["deaf watches"]];
  return [...alone, all.slice(0, 3), all.slice(3, 5), all.slice(5), ...Array.from({ length: extraRounds }, mix)];
}

function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
  };
}

class Soak {
  private readonly broken = new Set<string>();
  private readonly replicas = new Map<string, ChildProcess>();
  private readonly health = new Map<string, Health>();
  private readonly claimed = new Set<string>();
  private poisonRuns = 0;
  private readonly stopping = new AbortController();
  private readonly background: Promise<unknown>[] = [];
  private readonly scene: Scene;
  private readonly workload: Workload;

  constructor(
    private readonly plane: ControlPlane<ClusterClient>,
    private readonly gateway: Gateway,
    seed: number,
  ) {
    this.scene = { plane, gateway, random: seeded(seed + 1) };
    this.workload = new Workload(plane.client, seeded(seed + 2));
  }

  async play(planned: Round[]): Promise<SoakResult> {
    const { workload, gateway } = this;
    await this.plane.client.create(POLICY);
    await workload.setUp();
    for (const work of [workload.recordSecrets(this.stopping.signal), this.keepBeating()])
      this.background.push(work.catch((error: unknown) => this.broken.add(`The soak itself failed: ${String(error)}`)));
    for (const name of REPLICAS) this.startReplica(name);
    await eventually(() => this.health.size === REPLICAS.length);
    await this.recover("the start");
    await this.checkBackoff();

    const rounds: SoakResult["rounds"] = [];
    for (const faults of planned) {
      if (this.broken.size > 0) break;
      await this.suffer(faults);
      rounds.push({ faults, recoveredMs: await this.recover(faults.join(" and ")) });
      for (const request of gateway.outsideTerm) this.broken.add(`3: a request outside its term, from ${request}`);
    }
    await this.checkBackoff();
    for (const claim of this.claimed)
      if (!workload.everStored.has(claim)) this.broken.add(`5: ${claim} was reported as stored, and never was`);
    return { broken: [...this.broken], rounds, requests: gateway.requests, edits: workload.edits };
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const child of this.replicas.values()) if (child.kill("SIGKILL")) await once(child, "exit");
    await Promise.all(this.background);
  }

  private startReplica(name: string): void {
    const args = [name, this.gateway.urls.get(name) as string];
    const child = fork(join(__dirname, "replica.ts"), args, { execArgv: ["--import", "tsx"] });
    this.replicas.set(name, child);
    child.on("exit", () => this.stopping.signal.aborted || this.broken.add(`1: replica ${name} exited`));
    child.on("message", (report: Report) => {
      if (report.type === "health") this.checkReadiness(name, report);
      else if (report.type === "stored") this.claimed.add(`${report.site}@${report.revision}`);
      else if (report.type === "pausing") this.health.delete(name);
      else this.poisonRuns++;
    });
  }

  private async keepBeating(): Promise<void> {
    while (!this.stopping.signal.aborted) await Promise.all([this.workload.beat(), delay(250)]);
  }

  /** The edits end before the faults do, so that nothing but its own retry wakes an object afterwards. */
  private async suffer(faults: Round): Promise<void> {
    const endings = [];
    for (const name of faults) if (name !== "paused leader") endings.push(await FAULTS[name](this.scene));
    const lasting = delay(faults.includes("deaf watches") ? MOST_STALE_MS + 2000 : 0);
    for (let i = 0; i < EDITS_PER_ROUND; i++) await Promise.all([this.workload.edit(), delay(25)]);
    await lasting;
    for (const end of endings) await end?.();
    this.gateway.rules = [];
    if (faults.includes("paused leader")) await this.pauseLeader();
  }

  /** Stops the leader's process while its DELETE waits out a 429, and wakes it once the other leads. */
  private async pauseLeader(): Promise<void> {
    const { gateway } = this;
    await this.recover("the faults before a pause");
    let throttled: string | undefined;
    gateway.rules.push((exchange) => {
      if (exchange.method !== "DELETE" || (throttled ?? exchange.replica) !== exchange.replica) return undefined;
      throttled = exchange.replica;
      return answer(exchange, 429, status(429, "TooManyRequests"), { "retry-after": "1" });
    });
    await this.workload.replaceSite();
    // Time for the 429 to arrive, so that the retry's timer runs during the pause.
    const isBetween = (): boolean => throttled !== undefined && Date.now() - gateway.lastRequestAt > 100;
    await eventually(isBetween, { intervalMs: 10 });
    const paused = throttled as string;
    this.replicas.get(paused)?.send("pause");
    await eventually(() => !this.health.has(paused) && gateway.holder !== paused);
    this.replicas.get(paused)?.kill("SIGCONT");
    await eventually(() => this.health.has(paused));
    gateway.rules = [];
  }

  /** Waits for a leader that follows the server again, and then gives each object its backoff. */
  private async recover(after: string): Promise<number> {
    const startedAt = Date.now();
    const beat = this.workload.beats.length;
    const isFollowing = (): boolean =>
      [...this.health.values()].some((each) => each.leading && each.ready && each.beat >= beat);
    await eventually(isFollowing).catch(() => this.broken.add(`1: no replica was ready after ${after}`));
    let left: string[] = [];
    const isDone = async (): Promise<boolean> => (left = await this.workload.outstanding()).length === 0;
    await eventually(isDone, { timeoutMs: MAX_BACKOFF_MS + SLACK_MS, intervalMs: 200 }).catch(() => {
      for (const problem of left)
        this.broken.add(`${problem.includes("released") ? 5 : 1}: after ${after}, ${problem}`);
    });
    return Date.now() - startedAt;
  }

  private checkReadiness(name: string, health: Health): void {
    const before = this.health.get(name);
    this.health.set(name, health);
    const missedAt = this.workload.beats[health.beat + 1] ?? Infinity;
    // A cache that has just been listed needs a moment to hand its heartbeat on.
    const isGreen = [before, health].every((each) => each?.leading && each.ready);
    if (isGreen && health.at - missedAt > MOST_STALE_MS) this.broken.add(`4: ${name} was ready with a stale cache`);
  }

  /** The failing Site is retried, and does not take the workers from the others. */
  private async checkBackoff(): Promise<void> {
    const startedAt = Date.now();
    this.poisonRuns = 0;
    await eventually(
      () => this.poisonRuns >= 12 || (this.poisonRuns > 0 && Date.now() - startedAt > 2 * MAX_BACKOFF_MS),
    );
    // A new leader would start it again from the shortest delay.
    const allowed = 8 + (Date.now() - startedAt) / MAX_BACKOFF_MS;
    if (this.poisonRuns > allowed)
      this.broken.add(`2: a failing object ran ${this.poisonRuns} times, past its backoff`);
  }
}
