import { plan, reconcile, refOf, unwrap } from "deploywright";
import { startControlPlane } from "deploywright/testing";
import { readCorpus } from "../support/corpus.js";
import { expectQuiet } from "../support/laws.js";

const corpus = readCorpus("workloads");

test.each(corpus)("offline, $name differs in nothing from what the server stored", ({ desired, stored }) => {
  expect(unwrap(plan(desired, stored, { mode: "exclusive" })).action).toBe("none");
  const adoption = unwrap(plan(desired, stored));
  expect(adoption).toMatchObject({ action: "update", changes: [], rollout: false });
  expect(unwrap(plan(desired, (adoption as any).body)).action).toBe("none");
});

describe("on the real server", () => {
  let plane;
  beforeAll(async () => (plane = await startControlPlane()));
  afterAll(() => plane?.stop());

  test.each(corpus)("$name reconciles, and then rests, in both modes", async ({ desired }) => {
    const { client } = plane;
    await reconcile(client, { apiVersion: "v1", kind: "Namespace", metadata: { name: desired.metadata.namespace } });
    for (const mode of ["shared", "exclusive"] as const) {
      const { action, overridden, object } = await reconcile<any>(client, desired, { mode });
      expect([action, overridden]).toEqual(["create", []]);
      expect((await expectQuiet(client, desired, { mode })).overridden).toEqual([]);
      // No controller is there to release a claim, and node ports may clash with the next object's.
      if (object.metadata.finalizers)
        await client.update({ ...object, metadata: { ...object.metadata, finalizers: [] } });
      await client.delete(refOf(object), { propagation: "Background" });
    }
  });
});
