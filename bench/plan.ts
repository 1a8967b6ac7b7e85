// `plan` beside fast-deep-equal on real Deployments and custom resources, and `plan` on large objects beside itself on smaller ones.
import { createCatalog, type KubeObject, plan, type PlanOptions, reconcile, refOf, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { startControlPlane } from "deploywright/testing";
import fastDeepEqual from "fast-deep-equal";
import { corpusPath, readCorpus } from "../test/support/corpus.js";
import { readJsonLines } from "../test/support/vectors.js";

/** Two objects as JSON text, so that every round can work on fresh ones. */
type Pair = [string, string];
type Work = { pairs: Pair[]; run(a: KubeObject, b: KubeObject): void };

const pairOf = (a: unknown, b: unknown): Pair => [JSON.stringify(a), JSON.stringify(b)];
const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** The median microseconds per pair of each work. They take turns, so that both meet the same machine. */
function measure(rounds: number, ...works: Work[]): number[] {
  const times = works.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    works.forEach((work, i) => {
      const fresh = work.pairs.map((pair) => pair.map((text) => JSON.parse(text)) as [KubeObject, KubeObject]);
      const start = performance.now();
      for (const [a, b] of fresh) work.run(a, b);
      if (round >= rounds / 2) times[i]?.push(((performance.now() - start) * 1000) / fresh.length);
    });
  }
  return times.map(median);
}

function planning(pairs: Pair[], expected: string, options?: PlanOptions): Work {
  return {
    pairs,
    run(desired, live) {
      const { action } = unwrap(plan(desired, live, options));
      if (action !== expected) throw new Error(`${desired.metadata.name}: expected ${expected}, planned ${action}`);
    },
  };
}

function report(name: string, [ours = 0, peer = 0]: number[], target: number): void {
  console.log(
    `${name}: ${(ours / peer).toFixed(1)}x (${ours.toFixed(1)} µs beside ${peer.toFixed(1)} µs; target at most ${target}x)`,
  );
}

/** Each desired object, and what the server holds after a reconcile of it. */
type Stored = [desired: KubeObject, live: KubeObject][];

const readProjects = (suffix: string) =>
  ["cert-manager", "flux", "gateway-api", "keda", "prometheus-operator"].flatMap((project) =>
    readJsonLines(corpusPath("custom-resources", `${project}.${suffix}.jsonl`)),
  );

async function storeCorpus(
  crds: KubeObject[],
  options: PlanOptions,
): Promise<{ deployments: Stored; resources: Stored }> {
  const plane = await startControlPlane({ crds });
  const deployments: Stored = [];
  const resources: Stored = [];
  try {
    for (const { desired } of readCorpus("workloads").filter((entry) => entry.desired.kind === "Deployment")) {
      const namespace = `bench-${deployments.length}`;
      desired.metadata.namespace = namespace;
      await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
      deployments.push([desired, (await reconcile<KubeObject>(plane.client, desired)).object]);
    }
    // The projects' own examples, and not the cases that were made of them.
    for (const { object } of readProjects("cases").filter(({ name, stored }) => stored && name.includes(" example "))) {
      resources.push([
        object,
        (await reconcile<KubeObject>(plane.client, object, { catalog: options.catalog })).object,
      ]);
      await plane.client.delete(refOf(object));
    }
  } finally {
    await plane.stop();
  }
  return { deployments, resources };
}

function deepEqualOn(stored: Stored): Work {
  return {
    pairs: stored.map(([, live]) => pairOf(live, live)),
    run(a, b) {
      if (!fastDeepEqual(a, b)) throw new Error("equal objects differ");
    },
  };
}

function noChange(label: string, stored: Stored, target: number, options?: PlanOptions): void {
  const pairs = stored.map(([desired, live]) => pairOf(desired, live));
  report(`No-change plan${label}`, measure(400, planning(pairs, "none", options), deepEqualOn(stored)), target);
}

function imageChange(label: string, stored: Stored): void {
  const pairs = stored.map(([desired, live]): Pair => [
    JSON.stringify(desired).replace(/"image":"[^"]*"/, '"image":"example.com/new:2"'),
    JSON.stringify(live),
  ]);
  report(`Plan of an image change${label}`, measure(200, planning(pairs, "update"), deepEqualOn(stored)), 10);
}

const numbered = (count: number, last: string): [string, string][] =>
  Array.from({ length: count }, (_, i) => [`KEY_${i}`, i === count - 1 ? last : `value-${i}`]);

const LARGE: Record<string, (count: number, last: string) => KubeObject> = {
  "env entries": (count, last) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "large", namespace: "default" },
    spec: {
      selector: { matchLabels: { app: "large" } },
      template: {
        metadata: { labels: { app: "large" } },
        spec: {
          containers: [
            { name: "app", image: "web:1", env: numbered(count, last).map(([name, value]) => ({ name, value })) },
          ],
        },
      },
    },
  }),
  "ConfigMap keys": (count, last) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "large", namespace: "default" },
    data: Object.fromEntries(numbered(count, last)),
  }),
};

async function growth(): Promise<void> {
  for (const [name, make] of Object.entries(LARGE)) {
    for (const [last, action] of [
      ["same", "none"],
      ["changed", "update"],
    ] as const) {
      const works: Work[] = [];
      for (const count of [10_000, 1000]) {
        const { object } = await reconcile(createMemoryClient(), make(count, "same"));
        works.push(planning(Array<Pair>(10_000 / count).fill(pairOf(make(count, last), object)), action));
      }
      report(`Plan (${action}) with 10,000 ${name} beside 1,000`, measure(40, ...works), 12);
    }
  }
}

async function main(): Promise<void> {
  const crds = readProjects("crds");
  const options = { catalog: unwrap(createCatalog(crds)) };
  const { deployments, resources } = await storeCorpus(crds, options);
  const untracked = deployments.map(([desired, live]): Stored[number] => [
    desired,
    { ...live, metadata: { ...live.metadata, managedFields: undefined } },
  ]);
  noChange(", with managedFields", deployments, 2);
  imageChange(", with managedFields", deployments);
  noChange(", without managedFields", untracked, 3);
  imageChange(", without managedFields", untracked);
  noChange(" of a custom resource, with its catalog", resources, 3, options);
  noChange(" of a custom resource, without a catalog", resources, 3);
  await growth();
}

void main();
