// Ten times the CRDs, set members and owners, beside the usual size. Linear work gives a ratio near 10.
import { createCatalog, deleteSet, formatDiff, type KubeObject, reconcileAll, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createController } from "deploywright/runtime";
import { cpuTimer, median, untilIdle } from "./runtime/measure.js";

const ROUNDS = 7;
const APPS = { apiVersion: "example.com/v1", kind: "App" };
const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap" };
const namespace = "default";

/** Times one phase of a case. */
type Timed = (phase: string, work: () => unknown) => Promise<void>;

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));

async function succeeds(work: Promise<{ error?: Error | undefined }>): Promise<void> {
  const { error } = await work;
  if (error) throw error;
}

function crd(index: number): KubeObject {
  const spec = { type: "object", properties: { size: { type: "integer", minimum: 1, default: 1 } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `thing${index}s.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: `Thing${index}`, plural: `thing${index}s` },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

async function crds(count: number, timed: Timed): Promise<void> {
  const definitions = times(count, crd);
  const things = times(count, (i) => ({ ...APPS, kind: `Thing${i}`, metadata: { name: "a" }, spec: {} }));
  const client = createMemoryClient();
  const apply = () =>
    succeeds(reconcileAll(client, [...definitions, ...things], { namespace, set: "all", prune: true }));
  await timed("a catalog", () => times(10, () => unwrap(createCatalog(definitions))));
  await timed("installed as a set, with an object each", apply);
  await timed("that set again", apply);
}

async function members(count: number, timed: Timed): Promise<void> {
  const client = createMemoryClient();
  const options = { namespace, set: "all", prune: true } as const;
  const version = (text: string, size = count): KubeObject[] =>
    times(size, (i) => ({ ...CONFIG_MAPS, metadata: { name: `map-${i}` }, data: { text } }));
  const checked = { ...options, check: "server", stopOnError: true, wait: true } as const;
  await timed("installed", () => succeeds(reconcileAll(client, version("a"), options)));
  await timed("unchanged", () => succeeds(reconcileAll(client, version("a"), options)));
  await timed("previewed", async () =>
    formatDiff(await reconcileAll(client, version("b"), { ...options, dryRun: true })),
  );
  await timed("changed, checked and awaited", () => succeeds(reconcileAll(client, version("b"), checked)));
  await timed("half pruned", () => succeeds(reconcileAll(client, version("b", count / 2), checked)));
  await timed("deleted", () => succeeds(deleteSet(client, { namespace, set: "all", wait: true })));
}

async function owners(count: number, timed: Timed): Promise<void> {
  const client = createMemoryClient();
  const apps: KubeObject[] = [];
  for (let i = 0; i < count; i++)
    apps.push(await client.create({ ...APPS, metadata: { namespace, name: `app-${i}` } }));
  const converge = (host: Parameters<typeof deleteSet>[0], owner: KubeObject, suffix: string): Promise<void> => {
    const child = { ...CONFIG_MAPS, metadata: { name: owner.metadata.name + suffix } };
    return succeeds(reconcileAll(host, [child], { owner, prune: true }));
  };
  await timed("each pruned, on the memory client", async () => {
    for (const owner of apps) await converge(client, owner, "-a");
  });

  const controller = createController({
    client,
    name: "bench",
    for: APPS,
    owns: [CONFIG_MAPS],
    reconcile: (owner, context) => converge(context.client, owner, "-b"),
  });
  const stop = new AbortController();
  const running = controller.run(stop.signal);
  await timed("each pruned, in a controller", () => untilIdle(controller));
  const { lastFailure } = controller.status();
  stop.abort();
  await running;
  if (lastFailure) throw lastFailure.error;
}

/** The mean CPU time of each phase. */
async function measure(run: typeof crds, count: number, repeats = 1): Promise<Map<string, number>> {
  const costs = new Map<string, number>();
  const timed: Timed = async (phase, work) => {
    const cpuMs = cpuTimer();
    await work();
    costs.set(phase, (costs.get(phase) ?? 0) + cpuMs() / repeats);
  };
  for (let repeat = 0; repeat < repeats; repeat++) await run(count, timed);
  return costs;
}

async function main(): Promise<void> {
  for (const [what, run, count] of [
    ["CRDs", crds, 100],
    ["set members", members, 500],
    ["owners", owners, 100],
  ] as const) {
    // Compiling would otherwise weigh on the small runs, and flatter the ratio.
    await measure(run, count * 10);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++)
      rounds.push({ small: await measure(run, count, 10), large: await measure(run, count * 10) });
    console.log(`${count * 10} ${what} beside ${count}`);
    for (const phase of rounds[0]!.small.keys()) {
      const small = median(rounds.map((round) => round.small.get(phase)!));
      const large = median(rounds.map((round) => round.large.get(phase)!));
      console.log(`  ${phase}: ${(large / small).toFixed(1)}x (${large.toFixed(0)} ms beside ${small.toFixed(0)} ms)`);
    }
  }
}

void main();
