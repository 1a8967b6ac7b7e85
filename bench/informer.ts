// Our informer beside client-node's, each in its own process: a list of 5,000 Deployments, then a change to each.
// The list is also set beside the least that it can cost: JSON.parse of the same pages.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import type { KubeObject } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { createInformer } from "deploywright/runtime";
import { startControlPlane } from "deploywright/testing";
import { fleet, inFlight } from "./runtime/fleet.js";
import { cpuTimer, forkSelf, liveHeapMb, median, nextMessage } from "./runtime/measure.js";

const COUNT = 5000;
const ROUNDS = 5;
const CONTENDERS = ["ours", "client-node", "JSON.parse"];
const namespace = "default";

type Cost = { cpuMs: number; heapMb: number };

/** Reports the cost of the list, and then that of the changes. Loading the libraries counts for neither. */
async function follow(contender: string, kubeconfig: string): Promise<void> {
  const k8s = await import("@kubernetes/client-node");
  const kubeConfig = new k8s.KubeConfig();
  kubeConfig.loadFromFile(kubeconfig);
  const baseMb = liveHeapMb();
  let cpuMs = cpuTimer();
  let events = 0;
  const onEvent = (): void => {
    if (++events % COUNT !== 0) return;
    // Once the list's own buffers can be collected.
    setTimeout(() => {
      process.send?.({ cpuMs: cpuMs(), heapMb: liveHeapMb() - baseMb } satisfies Cost);
      cpuMs = cpuTimer();
    }, 200);
  };
  if (contender === "ours") {
    const query = { apiVersion: "apps/v1", kind: "Deployment", namespace };
    const informer = createInformer({ client: createKubernetesClient(kubeConfig), query });
    informer.subscribe(onEvent);
    void informer.run(new AbortController().signal);
  } else {
    const apps = kubeConfig.makeApiClient(k8s.AppsV1Api);
    const path = `/apis/apps/v1/namespaces/${namespace}/deployments`;
    const informer = k8s.makeInformer(kubeConfig, path, () => apps.listNamespacedDeployment({ namespace }));
    informer.on("add", onEvent);
    informer.on("update", onEvent);
    informer.on("error", () => void informer.start());
    await informer.start();
  }
  await once(process, "disconnect");
  process.exit();
}

/** Reports the cost of parsing the list's pages, and of keeping their items. Fetching them does not count. */
async function parse(kubeconfig: string): Promise<void> {
  const kubeConfig = new (await import("@kubernetes/client-node")).KubeConfig();
  kubeConfig.loadFromFile(kubeconfig);
  const options = {};
  await kubeConfig.applyToHTTPSOptions(options);
  const url = `${kubeConfig.getCurrentCluster()?.server}/apis/apps/v1/namespaces/${namespace}/deployments?limit=500`;
  const pages: string[] = [];
  for (
    let token: string | undefined = "";
    token !== undefined;
    token = /"continue":"(.*?)"/.exec(pages.at(-1) ?? "")?.[1]
  ) {
    const [response] = await once(get(`${url}&continue=${encodeURIComponent(token)}`, options), "response");
    pages.push(Buffer.from(await text(response)).toString());
  }
  const baseMb = liveHeapMb();
  const cpuMs = cpuTimer();
  const parsed = pages.map((page) => JSON.parse(page) as unknown);
  await delay(200);
  process.send?.({ cpuMs: cpuMs(), heapMb: liveHeapMb() - baseMb } satisfies Cost);
  await once(process, "disconnect");
  // Both stay in use until the heap has been measured.
  process.exit(parsed.length - pages.length);
}

function print(phase: string, [ours, theirs]: (Cost | undefined)[]): void {
  if (ours === undefined || theirs === undefined) return;
  const line = (field: keyof Cost, unit: string): string =>
    `${ours[field].toFixed(0)} ${unit} beside ${theirs[field].toFixed(0)} ${unit}: ${(ours[field] / theirs[field]).toFixed(2)}x`;
  console.log(`${phase}\n  heap  ${line("heapMb", "MB")}\n  CPU   ${line("cpuMs", "ms")}`);
}

async function main(): Promise<void> {
  const plane = await startControlPlane();
  try {
    const stored: KubeObject[] = [];
    await inFlight(fleet(COUNT, namespace), async (manifest) => stored.push(await plane.client.create(manifest)));
    const lists: Cost[][] = [];
    let children: ChildProcess[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      for (const child of children) child.disconnect();
      children = CONTENDERS.map((contender) => forkSelf(__filename, [contender, plane.kubeconfig]));
      lists.push(await Promise.all(children.map(nextMessage<Cost>)));
    }
    const medianOf = (i: number, field: keyof Cost): number => median(lists.map((costs) => costs[i]?.[field] ?? NaN));
    const listed = CONTENDERS.map((_, i) => ({ cpuMs: medianOf(i, "cpuMs"), heapMb: medianOf(i, "heapMb") }));
    print(`Informer on ${COUNT} Deployments (medians; targets: 0.4x the heap, 0.6x the CPU)`, listed);
    print("Beside JSON.parse of its pages (targets: 1x the heap, 2x the CPU)", [listed[0], listed[2]]);

    const changed = Promise.all(children.slice(0, 2).map(nextMessage<Cost>));
    await inFlight(stored, (object) => plane.client.updateStatus({ ...object, status: { observedGeneration: 1 } }));
    print("Then a watch event for each, beside client-node (target: 0.8x the CPU)", await changed);
    for (const child of children) child.disconnect();
  } finally {
    await plane.stop();
  }
}

const [contender, kubeconfig] = process.argv.slice(2);
if (contender === undefined || kubeconfig === undefined) void main();
else void (contender === "JSON.parse" ? parse(kubeconfig) : follow(contender, kubeconfig));
