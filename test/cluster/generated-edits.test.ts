import { startControlPlane } from "deploywright/testing";
import { generateCase } from "../support/generator/workload.js";
import { expectLawsHold } from "../support/laws.js";

const CASES = Number(process.env.CASES ?? 2000);
const FIRST_SEED = Number(process.env.SEED ?? 0);

let plane;
beforeAll(async () => (plane = await startControlPlane()));
afterAll(() => plane?.stop());

test(`the server agrees with normalize and plan on ${CASES} generated workloads and edits`, async () => {
  const outcomes = { none: 0, update: 0, immutable: 0 };
  const disagreements: string[] = [];
  const seeds = Array.from({ length: CASES }, (_, i) => FIRST_SEED + i).values();
  const work = async () => {
    for (const seed of seeds) {
      await expectLawsHold(plane.client, generateCase(seed)).then(
        (outcome) => outcomes[outcome]++,
        (error) => disagreements.push(`seed ${seed}: ${error.message}`),
      );
    }
  };
  await Promise.all([work(), work(), work(), work()]);
  console.log(outcomes);
  expect(disagreements.slice(0, 10)).toEqual([]);
  // Each kind of answer must be well represented, or agreement says little.
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(CASES / 25);
}, 1_200_000);
