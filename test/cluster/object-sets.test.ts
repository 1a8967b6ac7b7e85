import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { reconcileAll, rolloutHistory, waitForRollout } from "deploywright";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { configMap, definitionOf, namespaceNamed, observed, secret, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";
import { describePruning } from "../support/pruning.js";

let plane: ControlPlane;

beforeAll(async () => {
  // Without the garbage collector, which would itself delete the objects of an owner whose uid does not exist.
  plane = await startControlPlane({ controllers: ["deployment", "replicaset"] });
}, 240_000);
afterAll(() => plane?.stop());

describePruning(() => plane.client);

test("a set with its own namespace and CRDs applies in one pass, rolls once per change, and rests", async () => {
  const { client, writes } = observed(plane.client);
  const options = { namespace: "whole", set: "app", prune: true, rolloutTriggers: "auto" } as const;
  const custom = (kind: string) => ({ apiVersion: "example.com/v1", kind, metadata: { name: "one" } });
  const definitions = [definitionOf("Widget"), definitionOf("Gadget", "Cluster")];
  const app = (version: number) => {
    const containers = [{ name: "app", image: `web:${version}`, envFrom: [{ secretRef: { name: "db" } }] }];
    const web = workload("Deployment", "web", "", { replicas: 0 }, { containers });
    return [web, secret("db", `password-${version}`), namespaceNamed("whole"), ...definitions];
  };
  const withCustom = (version: number) => [custom("Widget"), custom("Gadget"), ...app(version)];

  const dry = await reconcileAll(client, withCustom(1), { ...options, dryRun: true });
  expect([dry.error, dry.warnings, writes]).toEqual([undefined, [], []]);
  expect(dry.results.map(({ action }) => action)).toEqual(Array(7).fill("create"));

  const web = { namespace: "whole", name: "web" };
  for (const version of [1, 2]) {
    expect(await reconcileAll(client, withCustom(version), options)).toMatchObject({ ok: true, pruned: [] });
    await waitForRollout(plane.client, web);
    writes.length = 0;
    await reconcileAll(client, withCustom(version), options);
    expect(writes).toEqual([]);
    expect(await rolloutHistory(plane.client, web)).toHaveLength(version);
  }

  const { pruned } = await reconcileAll(client, app(2), options);
  expect(pruned.map(({ ref, action }) => `${action} ${ref.kind}`)).toEqual(["delete Gadget", "delete Widget"]);
});

test("a kind whose CRD is gone is forgotten with a warning", async () => {
  const options = { namespace: "default", set: "gone", prune: true };
  const gizmo = { apiVersion: "example.com/v1", kind: "Gizmo", metadata: { name: "one" } };
  const definition = definitionOf("Gizmo");
  expect((await reconcileAll(plane.client, [gizmo, definition, configMap("a")], options)).error).toBeUndefined();
  const ref = { apiVersion: definition.apiVersion, kind: definition.kind, name: definition.metadata.name };
  await plane.client.delete(ref);
  await eventually(() =>
    plane.client.list({ apiVersion: gizmo.apiVersion, kind: gizmo.kind }).then(
      () => false,
      () => true,
    ),
  );
  expect((await reconcileAll(plane.client, [configMap("a")], options)).warnings).toEqual([
    expect.stringContaining("Gizmo"),
  ]);
  expect(await reconcileAll(plane.client, [configMap("a")], options)).toMatchObject({ ok: true, warnings: [] });
});
