import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { type ClusterClient, DeploywrightError, type Ref } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createMasker } from "../support/allocations.js";
import { GADGET_CRD, type PatchCall, randomPatches } from "../support/random-patches.js";

const FIRST_SEEDS = Array.from({ length: Number(process.env.DEPLOYWRIGHT_PATCH_SEEDS ?? 64) }, (_, seed) => seed);
/** Sequences that meet a rare rule: a field that an apply empties, and a scale that changes little. */
const RARE_SEEDS = [79, 87, 95, 127, 175];
const SEEDS = [...new Set([...FIRST_SEEDS, ...RARE_SEEDS])];
const CALLS = 30;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ crds: [GADGET_CRD] });
}, 300_000);
afterAll(() => plane?.stop());

/** A server orders managers by the second in which they wrote. */
function withSortedManagers(object: any) {
  if (!object?.metadata.managedFields) return object;
  const nameOf = ({ manager, operation, subresource, time }: any) => `${manager} ${operation} ${subresource} ${!time}`;
  const managedFields = [...object.metadata.managedFields].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** What a call answers, and what it leaves. */
async function observe(client: ClusterClient, ref: Ref, call: PatchCall, before?: { version?: string }) {
  const outcome: any = await call.run(client).catch((error: unknown) => {
    if (!(error instanceof DeploywrightError)) throw error;
    const conflicts = error.causes?.filter(({ reason }) => reason === "FieldManagerConflict") ?? [];
    return {
      reason: error.reason,
      code: error.code,
      conflicts: conflicts.map((c) => `${c.field} ${c.message}`).sort(),
      error,
    };
  });
  const after = await client.get(ref);
  const { error, object, warnings, ...rest } = outcome;
  const seen = {
    ...rest,
    unknownFields: warnings?.filter((warning: string) => warning.startsWith("unknown field")),
    answer: createMasker()(withSortedManagers(object)),
    stored: createMasker()(withSortedManagers(after)),
    isWritten: before?.version !== after?.metadata.resourceVersion,
  };
  return { seen, version: after?.metadata.resourceVersion, message: error?.message };
}

test.concurrent.each(SEEDS)("patch sequence %i leaves the same object in memory as on the server", async (seed) => {
  const namespace = `patches-${seed}`;
  const memory = createMemoryClient({ seed });
  await memory.create(GADGET_CRD);
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const { ref, calls } = randomPatches(seed, CALLS, namespace);
  let writes = 0;
  let ours: Awaited<ReturnType<typeof observe>> | undefined;
  let theirs: typeof ours;
  for (const [step, call] of calls.entries()) {
    ours = await observe(memory, ref, call, ours);
    theirs = await observe(plane.client as ClusterClient, ref, call, theirs);
    try {
      expect(ours.seen).toEqual(theirs.seen);
    } catch (error) {
      const context = `${ref.kind}, call ${step}: ${JSON.stringify(call.description)}\nours: ${ours.message}\ntheirs: ${theirs.message}`;
      throw new Error(`${context}\n${(error as Error).message}`);
    }
    if (ours.seen.isWritten) writes++;
  }
  expect(writes).toBeGreaterThan(0);
});
