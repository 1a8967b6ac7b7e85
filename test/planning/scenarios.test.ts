import { createCatalog, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { generateCase } from "../support/generator/workload.js";
import { expectLawsHold } from "../support/laws.js";
import { describeAdmission } from "../support/scenarios/admission.js";
import { describeKinds } from "../support/scenarios/kinds.js";
import { expectGoodNeighbour } from "../support/scenarios/neighbours.js";
import { describeOwnership } from "../support/scenarios/ownership.js";
import { describeServerWord } from "../support/scenarios/server-word.js";
import { describeTakeOver } from "../support/scenarios/take-over.js";
import { WIDGETS } from "../support/widgets.js";

const host: any = {
  client: createMemoryClient({
    catalog: unwrap(createCatalog([WIDGETS])),
    admission: [(object) => void host.mutate?.(object)],
  }),
};
afterAll(() => host.client.close());

describeOwnership(host);
describeAdmission(host);
describeKinds(host);
describeServerWord(host);
describeTakeOver(host);

test("a good neighbour that loses no update, through random interleavings", async () => {
  for (let seed = 0; seed < 40; seed++) await expectGoodNeighbour(host.client, seed);
});

test("quiet, exact and free of history on generated workloads", async () => {
  const outcomes = new Set();
  for (let seed = 0; seed < 200; seed++) outcomes.add(await expectLawsHold(host.client, generateCase(seed)));
  expect(outcomes).toEqual(new Set(["none", "update", "immutable"]));
});
