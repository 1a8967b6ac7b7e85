// The heap of a controller while a million watch events pass through it. Names never repeat, so whatever is remembered
// about an object and not dropped with it shows as growth.
import { type Query, refOf, type WatchOptions } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { createController, setCondition } from "deploywright/runtime";
import { liveHeapMb, untilIdle } from "./runtime/measure.js";

const EVENTS = 1_000_000;
const BATCH = 200;
const APPS = { apiVersion: "example.com/v1", kind: "App" };
const PARTS = { apiVersion: "example.com/v1", kind: "Part" };

async function main(): Promise<void> {
  const store = createMemoryClient({ historyLimit: 2000 });
  let events = 0;
  async function* watch(query: Query, options?: WatchOptions) {
    for await (const event of store.watch(query, options)) {
      if (event.type !== "BOOKMARK") events++;
      yield event;
    }
  }
  const controller = createController({
    client: { ...store, watch },
    name: "bench",
    concurrency: 8,
    for: APPS,
    owns: [PARTS],
    indexes: { uid: ({ metadata }) => metadata.uid },
    async reconcile(app, { client }) {
      const { name, namespace, uid } = app.metadata;
      if (name.endsWith("00")) throw new Error("one in a hundred fails");
      if (!(await client.get({ ...PARTS, namespace, name }, { triggerSource: true }))) {
        const ownerReferences = [{ ...APPS, name, uid, controller: true }];
        await client.create({ ...PARTS, metadata: { namespace, name, ownerReferences } });
      }
      await setCondition(client, app, { type: "Ready", status: true, reason: "Made" });
      return { requeueAfterMs: 3_600_000 };
    },
  });
  const stop = new AbortController();
  const running = controller.run(stop.signal);

  const heapMb: number[] = [];
  for (let made = 0; events < EVENTS;) {
    const apps = [];
    for (let i = 0; i < BATCH; i++)
      apps.push(await store.create({ ...APPS, metadata: { namespace: "n", name: `app-${made++}` } }));
    await untilIdle(controller);
    for (const app of apps) await store.delete(refOf(app));
    await untilIdle(controller);
    if (events >= ((heapMb.length + 1) * EVENTS) / 10) heapMb.push(liveHeapMb());
  }
  stop.abort();
  await running;
  console.log(`Heap after each tenth of ${events} events, in MB (target: flat)`);
  console.log(`  ${heapMb.map((mb) => mb.toFixed(1)).join("  ")}`);
  console.log(`  last beside first: ${((heapMb.at(-1) ?? 0) / (heapMb[0] ?? 0)).toFixed(2)}x`);
}

void main();
