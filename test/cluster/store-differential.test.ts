import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createMemoryClient } from "deploywright/memory";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { expectSameAnswers } from "../support/differential.js";
import { WIDGET_CRD } from "../support/random-calls.js";

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);
const CALLS = 50;

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControlPlane({ crds: [WIDGET_CRD] })), 300_000);
afterAll(() => plane?.stop());

test.concurrent.each(SEEDS)(
  "sequence %i gives the same results and events in memory as on the server",
  async (seed) => {
    const { refused, events } = await expectSameAnswers(createMemoryClient({ seed }), plane.client, seed, CALLS);
    expect(refused).toBeLessThan(CALLS);
    expect(events).toBeGreaterThan(0);
  },
);
