import { expect, test } from "@jest/globals";
import { soak } from "../../support/soak/soak.js";

const seed = Number(process.env.SOAK_SEED ?? 1);

test(`two replicas keep the five promises through every fault, with seed ${seed}`, async () => {
  const { broken, rounds } = await soak(seed, 0);
  expect(broken).toEqual([]);
  expect(new Set(rounds.flatMap(({ faults }) => faults)).size).toBe(9);
}, 600_000);
