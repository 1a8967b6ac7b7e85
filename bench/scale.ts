// A controller on the memory client that gives each object a child: 100,000 objects beside 10,000.
import { setTimeout } from "node:timers/promises";
import { reconcile } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createController } from "deploywright/runtime";
import { cpuTimer, forkSelf, liveHeapMb, nextMessage, untilIdle } from "./runtime/measure.js";

const APPS = { apiVersion: "example.com/v1", kind: "App" };
const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap" };

type Cost = { ms: number; cpuMs: number; heapMb: number };

/** The time from start to rest, and the heap of the store and the controller together. */
async function converge(count: number): Promise<Cost> {
  const baseMb = liveHeapMb();
  const client = createMemoryClient();
  for (let i = 0; i < count; i++) {
    await client.create({ ...APPS, metadata: { namespace: `team-${i % 100}`, name: `app-${i}` }, spec: { size: i } });
  }
  let created = 0;
  const controller = createController({
    client,
    name: "bench",
    concurrency: 8,
    for: APPS,
    owns: [CONFIG_MAPS],
    async reconcile(owner, context) {
      const child = {
        ...CONFIG_MAPS,
        metadata: { name: owner.metadata.name },
        data: { spec: JSON.stringify(owner.spec) },
      };
      if ((await reconcile(context.client, child, { owner })).action === "create") created++;
    },
  });
  const stop = new AbortController();
  const [start, cpuMs] = [performance.now(), cpuTimer()];
  const running = controller.run(stop.signal);
  await untilIdle(controller);
  const cost = { ms: performance.now() - start, cpuMs: cpuMs(), heapMb: liveHeapMb() - baseMb };
  if (created !== count) throw new Error(`${created} children`, { cause: controller.status().lastFailure });
  stop.abort();
  await running;
  await client.close();
  return cost;
}

async function measure(count: number): Promise<void> {
  // Compiling would otherwise weigh on the small run, and flatter the ratio.
  await converge(3000);
  // Its objects stay reachable for a moment, and would count toward the baseline.
  liveHeapMb();
  await setTimeout(2000);
  process.send?.(await converge(count));
}

async function main(): Promise<void> {
  const small = await nextMessage<Cost>(forkSelf(__filename, ["10000"]));
  const large = await nextMessage<Cost>(forkSelf(__filename, ["100000"]));
  console.log("Controller on the memory client, 100,000 objects beside 10,000 (target: at most 12x)");
  for (const [label, field, unit] of [
    ["time", "ms", "ms"],
    ["CPU ", "cpuMs", "ms"],
    ["heap", "heapMb", "MB"],
  ] as const) {
    console.log(
      `  ${label}  ${large[field].toFixed(0)} ${unit} beside ${small[field].toFixed(0)} ${unit}: ${(large[field] / small[field]).toFixed(1)}x`,
    );
  }
}

void (process.argv[2] ? measure(Number(process.argv[2])) : main());
