// The memory client at 100,000 objects, beside itself at 10,000. Linear work gives a ratio near 10.
import { refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { median } from "./runtime/measure.js";

const QUERY = { apiVersion: "v1", kind: "ConfigMap" };
const ROUNDS = 5;

/** CPU milliseconds for each phase. */
async function measure(count: number): Promise<Record<string, number>> {
  const client = createMemoryClient({ seed: 1 });
  const times: Record<string, number> = {};
  const timed = async (phase: string, work: () => Promise<number>): Promise<void> => {
    const start = process.cpuUsage();
    if ((await work()) !== count) throw new Error(`${phase} missed some objects`);
    const { user, system } = process.cpuUsage(start);
    times[phase] = (user + system) / 1000;
  };
  const owner = await client.create({ apiVersion: "v1", kind: "Secret", metadata: { name: "owner", namespace: "a" } });
  const ownerReferences = [
    { apiVersion: "v1", kind: "Secret", name: "owner", uid: owner.metadata.uid, blockOwnerDeletion: true },
  ];
  const watch = async (wanted: string, resourceVersion?: string): Promise<number> => {
    let seen = 0;
    for await (const { type } of client.watch(QUERY, { resourceVersion }))
      if (type === wanted && ++seen === count) break;
    return seen;
  };

  await timed("create, watched", async () => {
    const watching = watch("ADDED", owner.metadata.resourceVersion);
    for (let index = 0; index < count; index++) {
      const metadata = { name: `n${(index * 7919) % count}`, namespace: "a", ownerReferences };
      await client.create({ ...QUERY, metadata, data: { index: String(index) } });
    }
    return watching;
  });
  await timed("list in pages", async () => {
    let [seen, token] = [0, undefined as string | undefined];
    do {
      const page = await client.list(QUERY, { limit: 100, continue: token });
      [seen, token] = [seen + page.items.length, page.continue];
    } while (token);
    return seen;
  });
  await timed("watch from now", () => watch("ADDED"));
  await timed("collect, watched", async () => {
    const watching = watch("DELETED", (await client.list(QUERY, { limit: 1 })).resourceVersion);
    await client.delete(refOf(owner), { propagation: "Foreground" });
    return watching;
  });
  return times;
}

async function main(): Promise<void> {
  await measure(10_000);
  const rounds: Record<string, number>[][] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await measure(10_000), await measure(100_000)]);
  for (const phase of Object.keys(rounds[0]![0]!)) {
    const [small = 0, large = 0] = [0, 1].map((size) => median(rounds.map((round) => round[size]![phase]!)));
    console.log(`${phase}: ${small.toFixed(0)} ms, ${large.toFixed(0)} ms, ratio ${(large / small).toFixed(1)}`);
  }
}

void main();
