// The walk that proves an object settled, held to the full planner on objects with a past.
import { attempt, equal, isLeft } from "@deploywright/model";
import { createCatalog, plan, reconcile, refOf, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { identify } from "../../packages/core/src/plan/identity.js";
import { intentOf } from "../../packages/core/src/plan/intent.js";
import { observe } from "../../packages/core/src/plan/observe.js";
import { isSettled, isSettledAsWritten } from "../../packages/core/src/plan/settled.js";
import { planUpdate } from "../../packages/core/src/plan/update.js";
import { drawsOf, pick } from "../support/generator/pod-template.js";
import { deploymentOf, envOf, objectOf } from "../support/objects.js";
import { WIDGETS, widgetOf } from "../support/widgets.js";

const RUNS = Number(process.env.RUNS ?? 8);
const RECORD = "applied.deploywright/deploywright";
const catalog = unwrap(createCatalog([WIDGETS]));
const copy = (value) => JSON.parse(JSON.stringify(value));

const spec = {
  colour: "red",
  tls: { secret: "a" },
  source: { name: "a" },
  rules: [{ path: "/" }],
  ports: [{ port: 80, name: "web" }],
  values: { a: [1], b: null },
};
const SUBJECTS = [
  {
    manifest: deploymentOf("a", {
      metadata: { labels: { a: "1" } },
      spec: { replicas: 2 },
      container: { ...envOf("A", "B"), args: ["x"], stdin: false },
      pod: {
        tolerations: [{ key: "a", operator: "Exists" }],
        nodeSelector: { disk: "ssd" },
        enableServiceLinks: false,
      },
    }),
  },
  { manifest: objectOf("v1", "ConfigMap", "a", { data: { a: "1", b: "2" } }) },
  { manifest: widgetOf("a", spec), options: { catalog } },
  { manifest: widgetOf("a", { colour: "red", tags: ["a"], values: { a: [{ b: 1 }], b: null } }) },
];

/** Every object and list in a manifest, with each of its keys. */
function placesIn(value, places: [any, string][] = []): [any, string][] {
  for (const [key, part] of Object.entries(value)) {
    if (key === "managedFields" || key === "status" || key === "annotations") continue;
    places.push([value, key]);
    if (part && typeof part === "object") placesIn(part, places);
  }
  return places;
}

/** Small edits, which people make by hand and which releases make to a manifest. */
const EDITS: ((parent: any, key: string) => unknown)[] = [
  (parent, key) => (Array.isArray(parent) ? parent.splice(Number(key), 1) : delete parent[key]),
  (parent, key) =>
    (parent[key] =
      typeof parent[key] === "boolean" ? !parent[key] : typeof parent[key] === "number" ? parent[key] + 1 : "other"),
  (parent, key) => (parent[key] = null),
  (parent, key) => (parent[key] = Array.isArray(parent[key]) ? [] : {}),
  (parent, key) => parent[key].reverse(),
  (parent, key) => parent[key].push(copy(parent[key][0])),
  (parent, key) => parent[key].push(typeof parent[key][0] === "object" ? { ...parent[key][0], name: "more" } : "more"),
  (parent, key) => (parent[key].more = "1"),
  (parent, key) => parent[key].name === "a" && (parent[key].key = "k"),
  (parent, key) => parent[key].operator && (parent[key].effect = "NoSchedule"),
  (parent, key) => parent[key].image && (parent[key].workingDir = "/w"),
  (parent, key) => parent[key].selector && (parent[key].revisionHistoryLimit = 3),
  (parent, key) => parent[key].containers && (parent[key].securityContext = { runAsUser: 1 }),
  (parent, key) => parent[key].colour && (parent[key].days = null),
  (parent, key) => key === "labels" && (parent.generateName = "a-"),
  (parent, key) => key === "template" && (parent[key].metadata.finalizers = ["a.b/c"]),
];

/** The object after each edit at each place, where that applies. */
function variantsOf(object): any[] {
  const seen = new Set([JSON.stringify(object)]);
  for (const edit of EDITS) {
    placesIn(object).forEach((_, index) => {
      const variant = copy(object);
      const [parent, key] = placesIn(variant)[index]!;
      if (parent === variant && !["spec", "data"].includes(key)) return;
      if (parent === variant.metadata && key !== "labels") return;
      try {
        edit(parent, key);
        seen.add(JSON.stringify(variant));
      } catch {
        // The edit is for another type of value.
      }
    });
  }
  return [...seen].map((text) => JSON.parse(text));
}

const owner = objectOf("v1", "ConfigMap", "owner", { metadata: { uid: "o1" } });
const OPTIONS = [
  { mode: "exclusive" },
  { owner },
  { takeOver: ["kubectl", "helm"] },
  { enforceReplicas: false },
  { ignore: ["spec.colour", "data.a"] },
  { rolloutTriggers: [{ name: "a", secretName: "a" }], onMissingSource: "empty" },
];
const METADATA = [
  { finalizers: ["a.b/c"] },
  { ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "b", uid: "o2" }] },
  { annotations: 5 },
];

let proofs = 0;

function expectProofHolds(desired, live, options): void {
  const identity = identify(desired, options);
  const intent = attempt(() => intentOf(desired, identity, options, live));
  const asWritten = isSettledAsWritten(desired, identity, options, live);
  if (!asWritten && (isLeft(intent) || !isSettled(intent.right, live))) return;
  proofs++;
  const checked = unwrap(intent);
  const { plan: planned } = planUpdate({ intent: checked, live: observe(live, checked) }, {});
  const warnings = asWritten ? [] : checked.warnings;
  const expected = { action: "none", changes: [], rollout: false, overridden: [], warnings };
  if (!equal(planned, expected)) throw new Error(`Wrongly settled: ${JSON.stringify({ desired, options, planned })}`);
}

/** With and without managedFields, and with everything else that a caller can ask for. */
function expectProofsHold(desired, live, options, isThorough = false): void {
  const bare = { ...live, metadata: { ...live.metadata, managedFields: undefined } };
  for (const shown of [live, bare]) {
    expectProofHolds(desired, shown, options);
    if (!isThorough) continue;
    for (const more of OPTIONS) expectProofHolds(desired, shown, { ...options, ...more });
    for (const more of METADATA)
      expectProofHolds({ ...desired, metadata: { ...desired.metadata, ...more } }, shown, options);
  }
}

/** The object as it is, with its record restored by someone else, and with a second entry of ours. */
function withOtherHistories(live): any[] {
  const [ours] = live.metadata.managedFields;
  const ofRecord = { ...ours, fieldsV1: { "f:metadata": { "f:annotations": { [`f:${RECORD}`]: {} } } } };
  const ofRest = copy(ours);
  delete ofRest.fieldsV1["f:metadata"]["f:annotations"][`f:${RECORD}`];
  const histories = [
    [ours],
    [ofRest, { ...ofRecord, manager: "kubectl-rollout" }],
    [{ ...ofRecord, operation: "Apply" }, ofRest],
  ];
  return histories.map((managedFields) => ({ ...live, metadata: { ...live.metadata, managedFields } }));
}

describe.each(SUBJECTS)("$manifest.kind $#", ({ manifest, options = {} }) => {
  const releases = variantsOf(manifest);
  const client = createMemoryClient({ catalog });
  const ref = refOf(manifest);
  const read = (): Promise<any> => client.get(ref);
  const refused = () => undefined;
  afterAll(() => client.close());
  beforeEach(() => (proofs = 0));

  async function startOver(): Promise<any> {
    await client.delete(ref).catch(refused);
    return (await reconcile(client, manifest, options)).object;
  }

  test("one step away: any new release, and any edit by a person or under our own name", async () => {
    const live = await startOver();
    expectProofsHold(manifest, live, options, true);
    expect(isSettledAsWritten(manifest, identify(manifest, options), options, live)).toBe(true);
    for (const release of releases) {
      expectProofsHold(release, live, options);
      // A host that stores whatever it is sent.
      const created = plan(release, undefined, options);
      if (isLeft(created)) continue;
      expectProofHolds(release, (created.right as any).body, options);
      expectProofHolds(manifest, (created.right as any).body, options);
    }
    for (const edited of variantsOf({ ...manifest, metadata: live.metadata })) {
      const answerTo = async (fieldManager) =>
        (await client.dryRun("update", edited, { fieldManager }).catch(refused))?.object;
      const byHelm = await answerTo("helm");
      if (!byHelm) continue;
      expectProofsHold(manifest, byHelm, options);
      expectProofHolds(manifest, byHelm, { ...options, takeOver: ["helm"] });
      for (const byUs of withOtherHistories(await answerTo("deploywright"))) expectProofHolds(manifest, byUs, options);
    }
  });

  test("after second managers, other tools, hand edits and stale records", async () => {
    for (let seed = 0; seed < RUNS; seed++) {
      const draw = drawsOf(seed);
      const records: string[] = [(await startOver()).metadata.annotations[RECORD]];
      const declared = [manifest];
      for (let step = 0; step < 4; step++) {
        const release = pick(draw, `${step} release`, releases);
        const live = await read();
        const asEdit = (annotations = {}) => ({
          ...release,
          metadata: { ...live.metadata, annotations: { ...live.metadata.annotations, ...annotations } },
        });
        const restored = {
          ...live,
          metadata: { ...live.metadata, annotations: { [RECORD]: pick(draw, `${step} record`, records) } },
        };
        const steps = [
          () => reconcile(client, release, options).then(() => declared.push(release)),
          () => reconcile(client, release, { ...options, fieldManager: "second" }),
          () => client.update(asEdit(), { fieldManager: "person" }),
          () => client.update(asEdit(), { fieldManager: "helm" }),
          () =>
            client.update(asEdit({ "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(release) }), {
              fieldManager: "kubectl-client-side-apply",
            }),
          () => client.patch(ref, release, { type: "apply", fieldManager: "deploywright", force: true }),
          () => client.update(restored, { fieldManager: "kubectl-rollout" }),
        ];
        await pick(draw, `${step} step`, steps)().catch(refused);
        const after = await read();
        records.push(after.metadata.annotations[RECORD]);
        for (const desired of declared) expectProofsHold(desired, after, options, desired === declared.at(-1));
      }
    }
    expect(proofs).toBeGreaterThan(RUNS);
  });
});

test("it gives up on a cycle that is on both sides", () => {
  const manifest = widgetOf("a", { rules: [{ path: "/" }] });
  const { body: live }: any = unwrap(plan(manifest, undefined));
  live.spec.rules.push(live.spec.rules);
  expect(isSettledAsWritten({ ...manifest, spec: live.spec }, identify(manifest, {}), {}, live)).toBe(false);
});

test("it gives up on a live item that is no object", () => {
  const manifest = deploymentOf("a", { container: envOf("A") });
  const { body: live }: any = unwrap(plan(manifest, undefined));
  live.spec.template.spec.containers.push(5);
  expect(isSettledAsWritten(manifest, identify(manifest, {}), {}, live)).toBe(false);
});
