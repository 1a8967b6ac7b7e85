// It needs no cluster, but its hundreds of runs belong with the slow tests.
import { expect, test } from "@jest/globals";
import {
  type DeploymentConfig,
  syncDeployer,
  syncDeploymentConfig,
  syncImageChanges,
  syncTriggers,
} from "deploywright";
import { checkConvergence, type ConvergenceScenario, formatConvergence } from "deploywright/testing";
import {
  configAt,
  deploymentIn,
  execHook,
  imageTrigger,
  manifest,
  PHASE,
  stream,
  template,
} from "../support/deployment-configs.js";

const WEB = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig", namespace: "prod", name: "web" };

/** One pass of each controller. Once one has written, the config that the others would get is out of date. */
const reconcile: ConvergenceScenario["reconcile"] = async (client) => {
  const config = await client.get<DeploymentConfig>(WEB);
  if (!config) return undefined;
  const options = { now: client.clock.now() };
  for (const pass of [syncImageChanges, syncTriggers, syncDeploymentConfig]) {
    if ((await pass(client, config, options)).changed) return undefined;
  }
  return syncDeployer(client, config, options);
};

/** A deployment that an earlier config left without an owner. */
function orphan(version: number, spec: object, phase: string, replicas: number) {
  const {
    metadata: { uid, ownerReferences, ...metadata },
    status,
    ...deployment
  } = deploymentIn(configAt(version, spec), phase, replicas);
  return { ...deployment, metadata };
}

const stored = (latestVersion: number, spec: object) => ({ ...manifest(spec), status: { latestVersion } });

/** Checks every fault, and that the runs really end with these deployments. */
async function expectToConverge(objects: any[], versions: string[]): Promise<void> {
  let last: string[] = [];
  const result = await checkConvergence({
    objects,
    reconcile,
    horizonMs: 10_000,
    pods: ({ spec }) => (spec.containers[0]?.image === "web:bad" ? "unready" : undefined),
    async invariant(cluster) {
      const items: any[] = (await cluster.list({ apiVersion: "v1", kind: "ReplicationController" })).items;
      last = items.map(({ metadata, spec }) => `${metadata.name} ${metadata.annotations[PHASE]} ${spec.replicas}`);
      const wanted = items.reduce((sum, { spec }) => sum + spec.replicas, 0);
      const isServing = items.some(({ spec, status }) => spec.replicas > 0 && status.availableReplicas > 0);
      return wanted <= 2 && items.length <= versions.length + 1 && isServing;
    },
  });
  expect(formatConvergence(result)).toMatch(/^No failure/);
  expect([last, result.runs > 50]).toEqual([versions, true]);
}

test("adoption, a pushed image, a hook, a rolling update and pruning", async () => {
  const strategy = { rollingParams: { pre: execHook("Abort") } };
  const spec = {
    replicas: 1,
    revisionHistoryLimit: 0,
    strategy,
    template: template("web:1"),
    triggers: [imageTrigger("web:latest", { lastTriggeredImage: "web:1" })],
  };
  const objects = [stored(1, spec), orphan(1, spec, "Complete", 1), stream("web", { latest: "web:2" })];
  await expectToConverge(objects, ["web-2 Complete 1"]);
}, 600_000);

test("a rollout that is superseded by one that times out", async () => {
  const spec = { replicas: 1, template: template("web:bad"), strategy: { rollingParams: { timeoutSeconds: 1 } } };
  const objects = [stored(3, spec), orphan(1, {}, "Complete", 1), orphan(2, spec, "Running", 1)];
  await expectToConverge(objects, ["web-1 Complete 1", "web-2 Failed 0", "web-3 Failed 0"]);
}, 600_000);
