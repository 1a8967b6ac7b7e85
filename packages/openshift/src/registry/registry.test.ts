import { expect, test } from "@jest/globals";
import { createMemoryClient } from "deploywright/memory";
import { deploymentOf, inPhase, summarize, take, testRegistry } from "../../../../test/support/registry-cases.js";
import { createRegistry } from "./registry.js";

const client = createMemoryClient();
testRegistry(() => client);

test("on a host that cannot list the past, a watch still leaves a cache right", async () => {
  const real = createMemoryClient();
  const { deployments } = createRegistry({
    ...real,
    list: (query, options) => real.list(query, { ...options, resourceVersion: undefined }),
  });
  const inside = await deployments.create(deploymentOf("a", "inside", "Running"));
  const outside = await deployments.create(deploymentOf("a", "outside", "New"));
  const left = await deployments.update(inPhase(inside, "Failed"));
  await deployments.update(inPhase(left, "New"));
  await deployments.update(inPhase(outside, "Running"));
  const watch = deployments.watch({
    fieldSelector: "status=Running",
    resourceVersion: outside.metadata.resourceVersion,
  });
  expect(summarize(await take(watch, 2))).toEqual(["DELETED inside-1 Failed", "MODIFIED outside-1 Running"]);
});

test("a watch by phase from too old a version is Expired, and an aborted one ends quietly", async () => {
  const { deployments } = createRegistry(createMemoryClient({ historyLimit: 1 }));
  const { resourceVersion } = await deployments.list();
  for (const name of ["a", "b"]) await deployments.create(deploymentOf("a", name, "New"));
  const query = { fieldSelector: "status=New", resourceVersion };
  await expect(take(deployments.watch(query), 1)).rejects.toMatchObject({ reason: "Expired" });
  expect(await take(deployments.watch({ ...query, signal: AbortSignal.abort() }), 1)).toEqual([]);
});
