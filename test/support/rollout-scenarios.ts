import { expect, test } from "@jest/globals";
import {
  cancelRollout,
  type FullClient,
  reconcile,
  retryRollout,
  rollBackDeploymentConfig,
  rolloutStatus,
  startRollout,
  tagImage,
} from "deploywright";
import { execHook, imageTrigger, manifest, PHASE, REASON, template } from "./deployment-configs.js";

/** A cluster in which the DeploymentConfig controllers and a ReplicationController controller are running. */
export type Stage = {
  client: FullClient;
  namespace: string;
  now(): number;
  /** Repeats a check until it passes, letting time go by. */
  until(check: () => Promise<void>): Promise<void>;
};

const CONFIG = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig" };

/** The config `web` on a stage. Its kubelet never starts an image that is `broken`, and fails a command that is. */
export class App {
  readonly broken = new Set(["web:bad", "fail"]);
  /** The most pods, and the fewest ready ones, seen since the last edit. */
  range = { most: 0, fewestReady: Infinity };
  readonly target: { namespace: string; name: string };

  constructor(readonly stage: Stage) {
    this.target = { namespace: stage.namespace, name: "web" };
  }

  async create(spec: object = {}): Promise<void> {
    await this.stage.client.create(manifest({ template: template("web:1"), ...spec }, this.target));
  }

  config(): Promise<any> {
    return this.stage.client.get({ ...CONFIG, ...this.target });
  }

  async edit(spec: object): Promise<void> {
    this.range = { most: 0, fewestReady: Infinity };
    await this.stage.until(async () => {
      const config = await this.config();
      await this.stage.client.update({ ...config, spec: { ...config.spec, ...spec } });
    });
  }

  async list(kind: string, labelSelector?: string): Promise<any[]> {
    return (await this.stage.client.list({ apiVersion: "v1", kind, namespace: this.target.namespace, labelSelector }))
      .items;
  }

  async condition(type: string): Promise<any> {
    return (await this.config()).status?.conditions?.find((condition: any) => condition.type === type);
  }

  until(check: () => Promise<void>): Promise<void> {
    return this.stage.until(async () => {
      await this.kubelet();
      await check();
    });
  }

  /** Waits for exactly these deployments, each as `name phase replicas image`, and for the config to agree. */
  expectVersions(...expected: string[]): Promise<void> {
    return this.until(() => expectVersionsNow(this, expected));
  }

  private async kubelet(): Promise<void> {
    const pods = (await this.list("Pod")).filter(({ metadata }) => !metadata.deletionTimestamp);
    const serving = pods.filter(({ spec }) => spec.restartPolicy === "Always");
    this.range.most = Math.max(this.range.most, serving.length);
    this.range.fewestReady = Math.min(
      this.range.fewestReady,
      serving.filter(({ status }) => status?.phase === "Running").length,
    );
    for (const pod of pods) {
      const { image, command } = pod.spec.containers[0];
      if ((pod.status?.phase ?? "Pending") !== "Pending" || this.broken.has(image)) continue;
      const lastTransitionTime = new Date(this.stage.now()).toISOString().replace(/\.\d+/, "");
      const status = serving.includes(pod)
        ? { phase: "Running", conditions: [{ type: "Ready", status: "True", lastTransitionTime }] }
        : { phase: this.broken.has(command?.[0]) ? "Failed" : "Succeeded" };
      await this.stage.client.updateStatus({ ...pod, status });
    }
  }
}

async function expectVersionsNow(app: App, expected: string[]): Promise<void> {
  const deployments = await app.list("ReplicationController");
  const line = ({ metadata, spec }: any) =>
    `${metadata.name} ${metadata.annotations[PHASE]} ${spec.replicas} ${spec.template.spec.containers[0].image}`;
  expect(deployments.map(line)).toEqual(expected);
  const wanted = deployments.reduce((sum, { spec }) => sum + spec.replicas, 0);
  expect(await app.list("Pod", "deploymentconfig=web")).toHaveLength(wanted);
  const { status, metadata } = await app.config();
  expect([`web-${status.latestVersion}`, status.replicas]).toEqual([deployments.at(-1).metadata.name, wanted]);
  if (expected.some((version) => version.includes("Running"))) return;
  expect([status.observedGeneration, status.availableReplicas]).toEqual([metadata.generation, wanted]);
}

/** Declares the tests that every back end must pass. `shortTimeout` is for a rollout that is meant to time out. */
export function testRolloutScenarios(newStage: () => Promise<Stage>, shortTimeout: number): void {
  async function deployed(spec: object = {}): Promise<App> {
    const app = new App(await newStage());
    await app.create(spec);
    await app.expectVersions("web-1 Complete 2 web:1");
    return app;
  }

  test("first deploy, then scaling without a new version", async () => {
    const app = await deployed();
    await app.until(async () => expect(rolloutStatus(await app.config()).state).toBe("complete"));
    expect(await app.condition("Available")).toMatchObject({ status: "True" });
    expect((await app.config()).status).toMatchObject({
      details: { message: "config change" },
      updatedReplicas: 2,
      readyReplicas: 2,
      unavailableReplicas: 0,
    });
    await app.edit({ replicas: 4 });
    await app.expectVersions("web-1 Complete 4 web:1");
  });

  test("a config change rolls within its bounds", async () => {
    const app = await deployed();
    await app.edit({ template: template("web:2") });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
    expect(app.range).toEqual({ most: 3, fewestReady: 2 });
  });

  test("an awaited image is named, each push is one version, and re-applying the manifest is none", async () => {
    const app = new App(await newStage());
    const { client, namespace } = app.stage;
    const desired = manifest(
      { template: template("web"), triggers: [{ type: "ConfigChange" }, imageTrigger()] },
      app.target,
    );
    await reconcile(client, desired);
    await app.until(async () =>
      expect((await app.condition("ImagesResolved")).message).toContain(`${namespace}/web:latest`),
    );
    await tagImage(client, { namespace, name: "web:latest" }, "web:1");
    await app.expectVersions("web-1 Complete 2 web:1");
    expect(await app.condition("ImagesResolved")).toBeUndefined();

    await tagImage(client, { namespace, name: "web:latest" }, "web:2");
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
    expect((await app.config()).status.details).toEqual({
      message: "image change",
      causes: [
        { type: "ImageChange", imageTrigger: { from: { kind: "ImageStreamTag", namespace, name: "web:latest" } } },
      ],
    });
    expect(await reconcile(client, desired)).toMatchObject({ action: "none", overridden: [] });
    expect(await reconcile(client, { ...desired, spec: { ...desired.spec, replicas: 1 } })).toMatchObject({
      action: "update",
      rollout: false,
    });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 1 web:2");

    const edited = (await app.config()).spec.template;
    edited.spec.containers[0].image = "by-hand:1";
    await app.edit({ template: edited });
    await app.until(async () => expect((await app.config()).spec.template.spec.containers[0].image).toBe("web:2"));
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 1 web:2");
  });

  test("a failed rollout restores the old version", async () => {
    const app = await deployed();
    await app.edit({
      template: template("web:bad"),
      strategy: { rollingParams: { maxSurge: 0, maxUnavailable: 1, timeoutSeconds: shortTimeout } },
    });
    await app.expectVersions("web-1 Complete 2 web:1", "web-2 Failed 0 web:bad");
    expect(app.range.fewestReady).toBe(1);
    expect(await app.condition("Progressing")).toMatchObject({ status: "False", reason: "ProgressDeadlineExceeded" });
  });

  test("a newer version supersedes a rollout", async () => {
    const app = await deployed();
    await app.edit({ template: template("web:bad") });
    await app.expectVersions("web-1 Complete 2 web:1", "web-2 Running 1 web:bad");
    await app.edit({ template: template("web:3") });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Failed 0 web:bad", "web-3 Complete 2 web:3");
    expect((await app.list("ReplicationController"))[1].metadata.annotations[REASON]).toBe(
      "newer deployment was found running",
    );
    expect(app.range).toEqual({ most: 3, fewestReady: 2 });
  });

  test("a hook aborts a rollout, and a retry runs it again", async () => {
    const app = await deployed();
    await app.edit({
      template: template("web:2"),
      strategy: { rollingParams: { pre: execHook("Abort", { command: ["fail"] }) } },
    });
    await app.expectVersions("web-1 Complete 2 web:1", "web-2 Failed 0 web:2");
    // Another controller reports the failure, after the deployer has marked it.
    await app.stage.until(async () =>
      expect((await app.condition("Progressing")).message).toContain("pod web-2-hook-pre failed"),
    );
    expect(app.range).toEqual({ most: 2, fewestReady: 2 });
    app.broken.delete("fail");
    await retryRollout(app.stage.client, app.target);
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
  });

  test("a rollback is one version, which the image trigger does not undo", async () => {
    const app = new App(await newStage());
    const { client, namespace } = app.stage;
    await tagImage(client, { namespace, name: "web:latest" }, "web:1");
    await app.create({ template: template(" "), triggers: [{ type: "ConfigChange" }, imageTrigger()] });
    await app.expectVersions("web-1 Complete 2 web:1");
    await tagImage(client, { namespace, name: "web:latest" }, "web:2");
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
    await rollBackDeploymentConfig(client, app.target);
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 0 web:2", "web-3 Complete 2 web:1");
    expect((await app.config()).spec.triggers[1].imageChangeParams).toMatchObject({
      automatic: false,
      lastTriggeredImage: "web:2",
    });
  });

  test("a manual rollout starts on request, and can be cancelled", async () => {
    const app = new App(await newStage());
    await app.create({ triggers: [] });
    await app.until(async () =>
      expect((await app.config()).status).toMatchObject({ latestVersion: 0, observedGeneration: 1 }),
    );
    await startRollout(app.stage.client, app.target);
    await app.expectVersions("web-1 Complete 2 web:1");
    await app.edit({ template: template("web:bad") });
    await startRollout(app.stage.client, app.target);
    await app.expectVersions("web-1 Complete 2 web:1", "web-2 Running 1 web:bad");
    await cancelRollout(app.stage.client, app.target);
    await app.expectVersions("web-1 Complete 2 web:1", "web-2 Failed 0 web:bad");
    expect(await app.condition("Progressing")).toMatchObject({ status: "False", reason: "RolloutCancelled" });
  });

  test("Recreate runs its three hooks, and history is pruned with its hook pods", async () => {
    const app = await deployed();
    const post = { failurePolicy: "Abort", tagImages: [{ to: { kind: "ImageStreamTag", name: "web:live" } }] };
    const recreateParams = { pre: execHook("Ignore", { command: ["fail"] }), mid: execHook("Retry"), post };
    await app.edit({ template: template("web:2"), strategy: { type: "Recreate", recreateParams } });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
    expect(app.range).toEqual({ most: 2, fewestReady: 0 });
    const hooks = () => app.list("Pod", "openshift.io/deployer-pod-for.name");
    expect((await hooks()).map(({ metadata, status }) => `${metadata.name} ${status.phase}`)).toEqual([
      "web-2-hook-mid Succeeded",
      "web-2-hook-pre Failed",
    ]);
    const stream = await app.stage.client.get({
      apiVersion: "image.openshift.io/v1",
      kind: "ImageStream",
      ...app.target,
    });
    expect(stream?.status).toMatchObject({ tags: [{ tag: "live", items: [{ dockerImageReference: "web:2" }] }] });

    await app.edit({ template: template("web:3"), strategy: { type: "Recreate" }, revisionHistoryLimit: 0 });
    await app.expectVersions("web-3 Complete 2 web:3");
    await app.until(async () => expect(await hooks()).toEqual([]));
  });

  test("Custom runs the user's image as a pod", async () => {
    const app = await deployed({ strategy: { type: "Custom", customParams: { image: "deployer:1" } } });
    const [pod] = await app.list("Pod", "openshift.io/deployer-pod-for.name");
    expect([pod.metadata.name, pod.spec.containers[0].image]).toEqual(["web-1-deploy", "deployer:1"]);
  });

  test("a config that is created again adopts the deployments that it left", async () => {
    const app = await deployed();
    await app.edit({ template: template("web:2") });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:2");
    await app.stage.client.delete({ ...CONFIG, ...app.target }, { propagation: "Orphan" });
    await app.until(async () => expect(await app.config()).toBeUndefined());
    await app.create({ template: template("web:2"), replicas: 1 });
    await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 1 web:2");
  });
}
