import { clone } from "@deploywright/model";
import { expect, test } from "@jest/globals";
import {
  planDeployer,
  planDeploymentConfig,
  planTriggers,
  resolveImages,
  type RolloutAction,
  unwrap,
} from "deploywright";
import fc from "fast-check";
import { configAt, imageTrigger, PHASE, stream, template } from "../../../test/support/deployment-configs.js";

type Random = (below: number) => number;

/**
 * The four controllers, ReplicationControllers and pods, interleaved one write at a time. A controller's decision may
 * be long out of date when its writes arrive, and a restart drops those that it has not sent.
 */
class Model {
  now = 0;
  images = stream("web", { latest: "web@0" });
  readonly objects = new Map<string, any>();
  /** For each deployment, whether each of its pods is available. */
  readonly pods = new Map<string, boolean[]>();
  private readonly unsent: RolloutAction[][] = [[], [], [], []];
  private readonly idleAt: string[] = [];
  private revision = 0;

  constructor(
    config: any,
    private readonly random: Random,
  ) {
    this.store(config);
  }

  get config(): any {
    return this.objects.get("web");
  }

  get deployments(): any[] {
    return [...this.objects.values()].filter(({ kind }) => kind === "ReplicationController");
  }

  get allPods(): boolean[] {
    return [...this.pods.values()].flat();
  }

  edit(change: (spec: any) => void): void {
    const config = clone(this.config);
    change(config.spec);
    this.write({ type: "update", object: config });
  }

  step(): void {
    const [who, deployment] = [this.random(4), this.deployments.at(-1 - this.random(3))];
    const roll = this.random(20);
    if (roll < 11) this.run(who);
    else if (roll < 12) this.unsent[who] = [];
    else if (roll < 13) this.now += 1000;
    else if (deployment && roll < 15) this.movePod(deployment);
    else if (deployment && roll < 18) this.report(deployment);
    else if (deployment) this.startPod(deployment);
  }

  isAtRest(): boolean {
    const isSettled = ({ metadata, spec, status }: any) =>
      /Complete|Failed/.test(metadata.annotations[PHASE]) &&
      status.observedGeneration === metadata.generation &&
      status.availableReplicas === spec.replicas &&
      status.replicas === spec.replicas;
    return (
      this.deployments.every(isSettled) &&
      this.unsent.every((actions, who) => actions.length + this.decide(who).length === 0)
    );
  }

  /** A controller that had nothing to do is not asked again until something that it reads changes. */
  private decide(who: number): RolloutAction[] {
    const seen = `${this.revision} ${who === 2 && this.now} ${JSON.stringify(this.images.status)}`;
    const actions = this.idleAt[who] === seen ? [] : this.plan(who);
    if (actions.length === 0) this.idleAt[who] = seen;
    return actions;
  }

  private plan(who: number): RolloutAction[] {
    const observed = { config: this.config, deployments: this.deployments, pods: [] };
    if (who === 0) return planTriggers(observed).actions;
    if (who === 1) return planDeploymentConfig(observed, this.now).actions;
    if (who === 2) return planDeployer(observed, this.now).actions;
    const { changed, config } = unwrap(resolveImages(this.config, [this.images]));
    return changed ? [{ type: "update", object: config }] : [];
  }

  private run(who: number): void {
    const action = this.unsent[who]?.shift();
    if (!action) this.unsent[who] = this.decide(who);
    else if (!this.write(action)) this.unsent[who] = [];
  }

  private write(action: RolloutAction): boolean {
    if (!("object" in action)) return true;
    const sent: any = action.object;
    const live = this.objects.get(sent.metadata.name);
    if (live?.metadata.resourceVersion !== sent.metadata.resourceVersion) return false;
    if (action.type === "updateStatus") return this.store({ ...live, status: sent.status });
    const generation =
      (live?.metadata.generation ?? 0) + Number(JSON.stringify(live?.spec) !== JSON.stringify(sent.spec));
    return this.store({ ...sent, metadata: { ...sent.metadata, generation }, status: live?.status ?? sent.status });
  }

  private store(object: any): true {
    this.objects.set(object.metadata.name, {
      ...object,
      metadata: { ...object.metadata, resourceVersion: `${++this.revision}` },
    });
    return true;
  }

  private podsOf({ metadata }: any): boolean[] {
    if (!this.pods.has(metadata.name)) this.pods.set(metadata.name, []);
    return this.pods.get(metadata.name) as boolean[];
  }

  private movePod(deployment: any): void {
    const pods = this.podsOf(deployment);
    if (pods.length < deployment.spec.replicas) pods.push(false);
    else if (pods.length > deployment.spec.replicas) pods.splice(Math.max(0, pods.indexOf(false)), 1);
  }

  private startPod(deployment: any): void {
    const pods = this.podsOf(deployment);
    if (pods.length > 0) pods[this.random(pods.length)] = true;
  }

  private report(deployment: any): void {
    const pods = this.podsOf(deployment);
    const status = {
      observedGeneration: deployment.metadata.generation,
      replicas: pods.length,
      availableReplicas: pods.filter(Boolean).length,
    };
    if (JSON.stringify(status) !== JSON.stringify(deployment.status)) this.store({ ...deployment, status });
  }
}

const bound = fc.oneof(
  fc.nat(3),
  fc.nat(100).map((percent) => `${percent}%`),
);
const settings = fc
  .record({ replicas: fc.nat(6), maxSurge: bound, maxUnavailable: bound })
  .filter(({ maxSurge, maxUnavailable }) => Number.parseInt(`${maxSurge}`) + Number.parseInt(`${maxUnavailable}`) > 0);
const changes = fc.array(fc.record({ what: fc.constantFrom("image", "template"), interrupts: fc.boolean() }), {
  minLength: 1,
  maxLength: 2,
});

function seeded(seed: number): Random {
  return (below) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}

test("whatever the order of events, pods stay within their bounds and each change makes one version", () => {
  const property = fc.property(settings, changes, fc.nat(), ({ replicas, maxSurge, maxUnavailable }, edits, seed) => {
    const inPods = (value: number | string) =>
      typeof value === "string" ? (Number.parseInt(value) * replicas) / 100 : value;
    const surge = Math.ceil(inPods(maxSurge));
    const minimum = replicas - Math.max(Math.floor(inPods(maxUnavailable)), surge === 0 ? 1 : 0);
    const spec = {
      replicas,
      template: template(" "),
      triggers: [{ type: "ConfigChange" }, imageTrigger()],
      strategy: { rollingParams: { maxSurge, maxUnavailable } },
    };
    const random = seeded(seed);
    const model = new Model({ ...configAt(0, spec), status: undefined }, random);

    const runUntil = (least: number, isOver: () => boolean): void => {
      for (let steps = 1; steps % 20 !== 0 || !isOver(); steps++) {
        model.step();
        const pods = model.allPods;
        const wanted = model.deployments.reduce((sum, deployment) => sum + deployment.spec.replicas, 0);
        if (Math.max(pods.length, wanted) > replicas + surge)
          throw new Error(`${pods.length} pods exist, and ${wanted} are wanted`);
        if (pods.filter(Boolean).length < least)
          throw new Error(`only ${pods.filter(Boolean).length} pods are available`);
        if (steps > 20_000) throw new Error("it never comes to rest");
      }
    };
    runUntil(0, () => model.isAtRest());
    edits.forEach(({ what, interrupts }, index) => {
      if (what === "image") model.images = stream("web", { latest: `web@${index + 1}` });
      else model.edit(({ template: pod }) => (pod.spec.containers[0].args = [`${index}`]));
      const isCutShort = interrupts && index < edits.length - 1;
      runUntil(minimum, () =>
        isCutShort ? model.deployments.length === index + 2 && random(8) === 0 : model.isAtRest(),
      );
    });

    expect(model.config.status.latestVersion).toBe(edits.length + 1);
    expect(model.deployments.map(({ spec }) => spec.replicas)).toEqual([...edits.map(() => 0), replicas]);
    expect(model.deployments.at(-1).metadata.annotations[PHASE]).toBe("Complete");
  });
  fc.assert(property, { seed: 7, numRuns: 40 });
});
