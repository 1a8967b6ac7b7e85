import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { reconcile, tagImage } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { runDeploymentConfigControllers } from "deploywright/runtime";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { findProgram } from "../../packages/testing/src/control-plane/programs.js";
import { kubectl, run, serviceAccountToken, untilCached } from "../support/cluster.js";
import { execHook, imageTrigger, manifest, template } from "../support/deployment-configs.js";
import { eventually } from "../support/eventually.js";
import { App, type Stage, testRolloutScenarios } from "../support/rollout-scenarios.js";

const ROOT = join(__dirname, "../..");
const stopping = new AbortController();
const failures: unknown[] = [];
let plane: ControlPlane;
let running: Promise<void>;
let stages = 0;

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: ["replicationcontroller", "garbagecollector"],
    crds: [join(ROOT, "crds")],
  });
  // The controllers have only the rights that the example grants.
  await kubectl(plane, ["apply", "-f", join(ROOT, "examples/deployment-config/rbac.yaml")]);
  const token = await serviceAccountToken(plane, "default", "deploymentconfig-controllers");
  const client = createKubernetesClient(plane.kubeConfigFor({ token }));
  await eventually(() => client.list({ apiVersion: "v1", kind: "Pod" }));
  const options = { client, signal: stopping.signal, onError: ({ error }: any) => failures.push(error) };
  running = runDeploymentConfigControllers(options).finally(() => client.close());
}, 300_000);

afterAll(async () => {
  stopping.abort();
  await running?.finally(() => plane.stop());
});

async function newStage(): Promise<Stage> {
  const namespace = `stage-${++stages}`;
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  return {
    client: plane.client,
    namespace,
    now: Date.now,
    until: (check) => eventually(check, { intervalMs: 100, timeoutMs: 60_000 }),
  };
}

describe("rollouts on the real control plane", () => {
  testRolloutScenarios(newStage, 10);

  test("no controller met an error", () => expect(failures).toEqual([]));
});

test("oc reads our rollouts, and our controllers obey its cancel and retry", async () => {
  const app = new App(await newStage());
  const flags = [
    "--kubeconfig",
    plane.kubeconfig,
    "--cache-dir",
    join(dirname(plane.kubeconfig), "oc-cache"),
    "-n",
    app.target.namespace,
  ];
  async function oc(command: string) {
    await untilCached(plane, `/apis/apps.openshift.io/v1/namespaces/${app.target.namespace}/deploymentconfigs/web`);
    return run(findProgram("oc"), [...flags, ...command.split(" ")]);
  }
  await app.create();
  await app.expectVersions("web-1 Complete 2 web:1");
  expect(await oc("rollout status dc/web")).toContain('replication controller "web-1" successfully rolled out');

  await app.edit({ template: template("web:bad"), strategy: { rollingParams: { pre: execHook("Abort") } } });
  await app.until(async () => expect(await app.list("Pod", "openshift.io/deployer-pod-for.name")).toHaveLength(1));
  expect(await oc("rollout status dc/web --watch=false")).toContain("Waiting");
  await oc("rollout cancel dc/web");
  await app.expectVersions("web-1 Complete 2 web:1", "web-2 Failed 0 web:bad");
  expect(await app.list("Pod", "openshift.io/deployer-pod-for.name")).toEqual([]);
  await expect(oc("rollout status dc/web")).rejects.toThrow("was cancelled");
  expect(await oc("rollout history dc/web")).toMatch(
    /1\s+Complete\s+config change\n2\s+Failed\s+cancelled by the user/,
  );

  app.broken.clear();
  expect(await oc("rollout retry dc/web")).toContain("retried rollout #2");
  await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 2 web:bad");
  expect(await oc("rollout status dc/web")).toContain('"web-2" successfully rolled out');
  expect(await oc("rollout history dc/web --revision=1")).toMatch(/Image:\s+web:1/);
  const description = await oc("describe dc/web");
  for (const line of [
    /Latest Version:\s+2/,
    /Deployment #2 \(latest\)/,
    /Status:\s+Complete/,
    /2 Running/,
    /DeploymentCreated/,
  ]) {
    expect(description).toMatch(line);
  }

  const scale = await oc("get dc/web --subresource=scale -o json");
  expect(JSON.parse(scale).status).toEqual({ replicas: 2, selector: "deploymentconfig=web" });
  await oc("scale dc/web --replicas=1");
  await app.expectVersions("web-1 Complete 0 web:1", "web-2 Complete 1 web:bad");
});

test("an invalid config gets a condition and one Event, and rolls out once it is mended", async () => {
  const app = new App(await newStage());
  await app.create({ minReadySeconds: "two" });
  await app.until(async () =>
    expect(await app.condition("Progressing")).toMatchObject({ status: "False", reason: "InvalidConfig" }),
  );
  expect(await app.list("Event")).toMatchObject([
    { type: "Warning", count: 1, message: expect.stringContaining("spec.minReadySeconds") },
  ]);
  await app.edit({ minReadySeconds: 1 });
  await app.expectVersions("web-1 Complete 2 web:1");
});

test.each(["shared", "exclusive"] as const)(
  "reconcile is quiet on a CRD that holds a bare legacy manifest: %s",
  async (mode) => {
    const app = new App(await newStage());
    const { client, namespace } = app.stage;
    const bare = manifest(
      { replicas: 0, template: template("web"), triggers: [imageTrigger("web", {}, { kind: "ImageStream" })] },
      app.target,
    );
    await client.create(bare);
    await tagImage(client, { namespace, name: "web:latest" }, "web:1");
    await app.expectVersions("web-1 Complete 0 web:1");
    const desired = { ...bare, apiVersion: "v1" };
    expect(await reconcile(client, desired, { mode })).toMatchObject({ changes: [], rollout: false });
    expect(await reconcile(client, desired, { mode })).toMatchObject({ action: "none" });
    await app.expectVersions("web-1 Complete 0 web:1");
  },
);
