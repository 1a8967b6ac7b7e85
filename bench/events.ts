// The heap of a controller while a million watch events pass through it. Names never repeat, so whatever is remembered
// about an object and not dropped with it shows as growth. The table of shared managedFields branches fills and
// empties, which moves the figure by a few MB.
import { EventEmitter, on } from "node:events";
import type { KubeObject, Query, WatchEvent, WatchOptions } from "deploywright";
import { createController, setCondition } from "deploywright/runtime";
import { liveHeapMb, untilIdle } from "./runtime/measure.js";

const EVENTS = 1_000_000;
const BATCH = 200;
const APPS = { apiVersion: "example.com/v1", kind: "App" };
const PARTS = { apiVersion: "example.com/v1", kind: "Part" };

/** A host that stores nothing and echoes each write to its watch, so that the heap measured is the controller's. */
function echoHost() {
  const streams = new EventEmitter();
  let events = 0;
  async function send(type: WatchEvent["type"], sent: KubeObject): Promise<KubeObject> {
    const metadata = { uid: `uid-${events}`, ...sent.metadata, resourceVersion: String(++events) };
    const managedFields = [{ manager: "bench", fieldsV1: { "f:spec": { [`f:${metadata.name}`]: {} } } }];
    const object = { ...sent, metadata: { ...metadata, managedFields } };
    streams.emit(object.kind, { type, object });
    return object;
  }
  const client = {
    get: async () => undefined,
    list: async () => ({ items: [], resourceVersion: String(events) }),
    create: (object: KubeObject) => send("ADDED", object),
    update: (object: KubeObject) => send("MODIFIED", object),
    updateStatus: (object: KubeObject) => send("MODIFIED", object),
    async *watch({ kind }: Query, options?: WatchOptions) {
      for await (const [event] of on(streams, kind, { signal: options?.signal })) yield event as WatchEvent;
    },
  };
  return { client, remove: (object: KubeObject) => send("DELETED", object), events: () => events };
}

async function main(): Promise<void> {
  const host = echoHost();
  const alive: KubeObject[] = [];
  const controller = createController({
    client: host.client,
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
        alive.push(await client.create({ ...PARTS, metadata: { namespace, name, ownerReferences } }));
      }
      await setCondition(client, app, { type: "Ready", status: true, reason: "Made" });
      return { requeueAfterMs: 3_600_000 };
    },
  });
  const stop = new AbortController();
  const running = controller.run(stop.signal);

  await untilIdle(controller);

  const heapMb: number[] = [];
  for (let made = 0; host.events() < EVENTS;) {
    for (let i = 0; i < BATCH; i++) {
      alive.push(await host.client.create({ ...APPS, metadata: { namespace: "n", name: `app-${made++}` } }));
    }
    await untilIdle(controller);
    for (const object of alive.splice(0)) await host.remove(object);
    await untilIdle(controller);
    if (host.events() >= ((heapMb.length + 1) * EVENTS) / 10) heapMb.push(liveHeapMb());
  }
  stop.abort();
  await running;
  console.log(`Heap after each tenth of ${host.events()} events, in MB (target: flat)`);
  console.log(`  ${heapMb.map((mb) => mb.toFixed(1)).join("  ")}`);
  const [early, late] = [Math.max(...heapMb.slice(0, 5)), Math.max(...heapMb.slice(5))];
  console.log(`  the second half's highest beside the first's: ${(late / early).toFixed(2)}x`);
}

void main();
