import { DeploywrightError, isLeft, plan, reconcile } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import fc from "fast-check";
import { identify } from "../../packages/core/src/plan/identity.js";
import { intentOf } from "../../packages/core/src/plan/intent.js";
import { observe } from "../../packages/core/src/plan/observe.js";
import { isSettled } from "../../packages/core/src/plan/settled.js";
import { planUpdate } from "../../packages/core/src/plan/update.js";
import { generateCase } from "../support/generator/workload.js";
import { KINDS } from "../support/scenarios/kinds.js";
import { objectOf } from "../support/objects.js";
import { readVectors } from "../support/vectors.js";

const RUNS = Number(process.env.RUNS ?? 1500);
const copy = (value) => JSON.parse(JSON.stringify(value));
const junk = fc.oneof(
  fc.constantFrom(undefined, null, "", 0, -1, 1.5, false, [], {}, [null], [{}], [[]], "__proto__", { constructor: 1 }),
  fc.jsonValue({ maxDepth: 2 }),
);
const damage = fc.array(fc.tuple(fc.nat(), junk), { maxLength: 3 });

/** A copy with some of its parts, at any depth, replaced. */
function damaged(object, edits: [number, unknown][]) {
  const result = copy(object);
  for (const [choice, value] of edits) {
    const places: [any, string][] = [];
    const visit = (parent) =>
      Object.entries(parent).forEach(
        ([key, part]) => places.push([parent, key]) && part && typeof part === "object" && visit(part),
      );
    visit(result);
    const [parent, key] = places[choice % places.length]!;
    parent[key] = structuredClone(value);
  }
  return result;
}

const samples: { desired: any; live: any }[] = [];
beforeAll(async () => {
  const desiredObjects = [
    ...readVectors("edits")
      .filter((_, i) => i % 5 === 0)
      .map(({ before }) => before),
    ...Array.from({ length: 14 }, (_, seed) => generateCase(seed).before),
    ...KINDS.flatMap(([apiVersion, kind, states]) => states.map((state) => objectOf(apiVersion, kind, "a", state))),
    ...readVectors("make-deployment")
      .slice(0, 8)
      .map(({ input }) => ({ ...input.config, metadata: { ...input.config.metadata, namespace: "prod" } })),
    objectOf("example.com/v1", "Widget", "a", {
      spec: { replicas: 1, list: [{ name: "a" }], template: generateCase(0).before.spec.template },
    }),
    objectOf("v1", "Pod", "a", { spec: generateCase(1).before.spec.template.spec }),
  ];
  for (const desired of desiredObjects)
    samples.push({ desired, live: (await reconcile(createMemoryClient(), desired)).object });
});

test("damaged objects and options give a plan or our error, and never throw", () => {
  const options = fc.record(
    {
      mode: fc.constantFrom("shared", "exclusive"),
      enabled: fc.constantFrom(true, true, false),
      enforceReplicas: fc.boolean(),
      onImmutable: fc.constant("recreate"),
      rolloutTriggers: fc.constantFrom("auto", [{ name: "a", secretName: "a" }], [null]),
      onMissingSource: fc.constant("empty"),
      sources: fc.array(junk),
      ignore: fc.subarray(
        [
          "spec",
          "metadata",
          "[*]",
          "spec.template.spec",
          "spec.template.spec.containers[*]",
          "spec.ports[0].port",
          "metadata.name",
          "spec.selector",
        ],
        { maxLength: 1 },
      ),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(fc.nat(), damage, damage, fc.boolean(), options, (index, ofDesired, ofLive, exists, given: any) => {
      const { desired, live } = samples[index % samples.length]!;
      const result = plan(damaged(desired, ofDesired), exists ? damaged(live, ofLive) : undefined, given);
      return isLeft(result) ? result.left instanceof DeploywrightError : Array.isArray(result.right.changes);
    }),
    { seed: 1, numRuns: RUNS },
  );
});

test("whenever the shortcut finds an object settled, the full planner finds nothing to do", () => {
  let settled = 0;
  fc.assert(
    fc.property(fc.nat(), damage, damage, fc.boolean(), (index, ofDesired, ofLive, tracked) => {
      const sample = samples[index % samples.length]!;
      const { managedFields, ...metadata } = sample.live.metadata;
      const [desired, live] = [
        damaged(sample.desired, ofDesired.slice(2)),
        damaged({ ...sample.live, metadata }, ofLive.slice(1)),
      ];
      if (tracked && live.metadata?.name) live.metadata.managedFields = managedFields;
      const result = plan(desired, live);
      // The shortcut does not read what is undeclared, so it lets pass what no server would hold there.
      if (isLeft(result) || result.right.action !== "none" || isLeft(plan(live, undefined))) return;
      const intent = intentOf(desired, identify(desired, {}), {});
      settled += Number(isSettled(intent, live));
      expect(planUpdate({ intent, live: observe(live, intent) }, {}).plan).toEqual(result.right);
    }),
    { seed: 2, numRuns: RUNS },
  );
  expect(settled).toBeGreaterThan(RUNS / 4);
});
