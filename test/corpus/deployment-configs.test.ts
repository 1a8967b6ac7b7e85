import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  convertDeploymentConfig,
  makeDeployment,
  resolveImages,
  startVersion,
  unwrap,
  validateDeploymentConfig,
  deploymentConfigCrds,
  reconcile,
} from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { readCorpus } from "../support/corpus.js";
import { stream } from "../support/deployment-configs.js";

const corpus = readCorpus("deployment-configs").map(({ name, config }, index) => ({
  name,
  config: { ...config, metadata: { ...config.metadata, namespace: `corpus-${index}` } },
}));
let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane({ crds: deploymentConfigCrds });
  for (const { config } of corpus)
    await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: config.metadata.namespace } });
}, 300_000);
afterAll(() => plane?.stop());

/** The config once every tag that it follows has an image. */
function resolved(config: any): any {
  const streams = (config.spec.triggers ?? []).flatMap(({ imageChangeParams: params }: any) => {
    if (!params) return [];
    const [name, tag = "latest"] = params.from.name.split(":");
    return stream(
      name,
      { [tag]: `registry.example/${name}@sha256:${"0".repeat(64)}` },
      params.from.namespace || config.metadata.namespace,
    );
  });
  const resolution = unwrap(resolveImages(config, streams, { manual: true }));
  expect(resolution.waitingFor).toEqual([]);
  return resolution.config;
}

const deploymentOf = (config: any) =>
  unwrap(
    makeDeployment(
      unwrap(startVersion({ ...config, metadata: { ...config.metadata, uid: "owner" } }, { force: true })).config,
    ),
  );

test("the server takes each real config's ReplicationController and Deployment, and so does our validation", async () => {
  expect(corpus).toHaveLength(45);
  for (const { config } of corpus) {
    unwrap(validateDeploymentConfig(config));
    await plane.client.create(deploymentOf(resolved(config)));
    await plane.client.create(unwrap(convertDeploymentConfig(resolved(config))).deployment);
    const unresolved = unwrap(convertDeploymentConfig(config)).deployment;
    await plane.client.create({ ...unresolved, metadata: { ...unresolved.metadata, name: "unresolved" } });
  }
});

test.each(["shared", "exclusive"] as const)(
  "re-applying each real config after its images are set changes nothing: %s",
  async (mode) => {
    for (const client of [plane.client, createMemoryClient()]) {
      for (const { name, config } of corpus) {
        const desired = { ...config, metadata: { ...config.metadata, name: mode } };
        await client.update(resolved((await reconcile(client, desired, { mode })).object));
        const { action, changes, overridden } = await reconcile(client, desired, { mode });
        expect({ name, action, changes, overridden }).toEqual({ name, action: "none", changes: [], overridden: [] });
      }
    }
  },
);
