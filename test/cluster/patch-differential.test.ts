import { setTimeout } from "node:timers/promises";
import { systemClock } from "@deploywright/operations";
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

/** The second in which a call that began at `start` ran: the latest that it left on a manager. */
function secondOf(start: number, ...objects: any[]): number {
  const managers = objects.flatMap((object) => object?.metadata.managedFields ?? []);
  return Math.max(start, ...managers.map(({ time }) => (time ? Date.parse(time) : 0)));
}

/** What a call answers, and what it leaves. */
async function observe(client: ClusterClient, ref: Ref, call: PatchCall, before?: { version?: string }) {
  const start = Date.now();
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
    answer: createMasker()(object),
    stored: createMasker()(after),
    isWritten: before?.version !== after?.metadata.resourceVersion,
  };
  return {
    seen,
    version: after?.metadata.resourceVersion,
    message: error?.message,
    time: secondOf(start, object, after),
  };
}

/**
 * A server orders managers by the second in which they wrote, and that order can decide whether a call writes at all.
 * So the server goes first, and the memory client's clock shows the time at which the server took the call.
 */
async function expectSameSequence(
  seed: number,
  namespace: string,
  before?: (step: number) => Promise<void>,
  { ref, calls } = randomPatches(seed, CALLS, namespace),
) {
  let now = Date.now();
  const memory = createMemoryClient({ seed, clock: { ...systemClock, now: () => now } });
  await memory.create(GADGET_CRD);
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  let writes = 0;
  let ours: Awaited<ReturnType<typeof observe>> | undefined;
  let theirs: typeof ours;
  for (const [step, call] of calls.entries()) {
    await before?.(step);
    theirs = await observe(plane.client as ClusterClient, ref, call, theirs);
    now = theirs.time;
    ours = await observe(memory, ref, call, ours);
    try {
      expect(ours.seen).toEqual(theirs.seen);
    } catch (error) {
      const context = `${ref.kind}, call ${step}: ${JSON.stringify(call.description)}\nours: ${ours.message}\ntheirs: ${theirs.message}`;
      throw new Error(`${context}\n${(error as Error).message}`);
    }
    if (ours.seen.isWritten) writes++;
  }
  expect(writes).toBeGreaterThan(0);
}

test.concurrent.each(SEEDS)("patch sequence %i leaves the same object in memory as on the server", (seed) =>
  expectSameSequence(seed, `patches-${seed}`),
);

const nextSecond = () => setTimeout(1010 - (Date.now() % 1000));

// Call 8 scales to the count that call 7 set. That is a write only if calls 6 and 7 ran in different seconds.
test.each([6, 7])("a scale that changes only the managers' order agrees when a new second begins at call %i", (at) =>
  expectSameSequence(87, `second-${at}`, async (step) => {
    if (step === at) await nextSecond();
  }),
);

test("a repeated apply of stringData is a write if it moves its manager behind another", () => {
  const ref = { apiVersion: "v1", kind: "Secret", namespace: "repeated", name: "a" };
  const { apiVersion, kind, ...metadata } = ref;
  const apply = (fieldManager: string): PatchCall => ({
    description: { fieldManager },
    async run(client) {
      const body = { apiVersion, kind, metadata, stringData: { [fieldManager]: "1" } };
      return { object: await client.patch(ref, body, { type: "apply", fieldManager }) };
    },
  });
  return expectSameSequence(0, ref.namespace, nextSecond, { ref, calls: ["ann", "bob", "ann", "ann"].map(apply) });
});
