import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type FullClient, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createMasker } from "../support/allocations.js";
import { readCorpus } from "../support/corpus.js";
import { withManagersByName } from "../support/differential.js";

const namespace = "corpus";
const objects = readCorpus("workloads").map(({ desired }, index) => ({ index, ...desired }));

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
}, 300_000);
afterAll(() => plane?.stop());

/** Creates an object, has a second manager write it back with a label, and deletes it. */
async function life(client: FullClient, manifest: any) {
  const created = await client.create(manifest, { fieldManager: "first" });
  const labels = { ...created.metadata.labels, added: "later" };
  const updated = await client.update(
    { ...created, metadata: { ...created.metadata, labels } },
    { fieldManager: "second" },
  );
  await client.delete(refOf(created), { propagation: "Background" });
  return createMasker(manifest)([created, updated].map(withManagersByName));
}

test.each(objects)("$kind $metadata.name is stored in memory as on the server", async ({ index, ...object }) => {
  const manifest = { ...object, metadata: { ...object.metadata, namespace, name: `object-${index}` } };
  expect(await life(createMemoryClient(), manifest)).toEqual(await life(plane.client, manifest));
});
