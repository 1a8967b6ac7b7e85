// From nothing to an available Deployment: the test cluster beside a real control plane.
// Both sides use the simulated kubelet, as no real one runs here.
import { execFileSync } from "node:child_process";
import { reconcile, rolloutStatus, waitForRollout } from "deploywright";
import { buildDeployment, createTestCluster, simulateWorkloads, startControlPlane } from "deploywright/testing";

const SAMPLES = 5;
const TARGET = 100;
const web = buildDeployment("web", { replicas: 3 });
const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace: "default", name: "web" };

/** Each resolves to the milliseconds from before the start until the Deployment is available. */
const SCENARIOS = {
  async simulated(): Promise<number> {
    const start = performance.now();
    const cluster = createTestCluster();
    await reconcile(cluster.client, web);
    await cluster.settle();
    const { state, message } = rolloutStatus((await cluster.client.get(ref)) ?? {});
    if (state !== "complete") throw new Error(message);
    return performance.now() - start;
  },

  async real(): Promise<number> {
    const start = performance.now();
    const plane = await startControlPlane({ controllers: ["deployment", "replicaset"] });
    const stop = new AbortController();
    const kubelet = simulateWorkloads(plane.client, { controllers: false }).run(stop.signal);
    try {
      await reconcile(plane.client, web);
      await waitForRollout(plane.client, ref);
      return performance.now() - start;
    } finally {
      stop.abort();
      await kubelet;
      await plane.stop();
    }
  },
};

const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

function inNewProcess(side: keyof typeof SCENARIOS): number {
  return Number(execFileSync(process.execPath, [...process.execArgv, __filename, side], { encoding: "utf8" }));
}

async function main(side: string | undefined): Promise<void> {
  if (side === "simulated" || side === "real") return console.log(await SCENARIOS[side]());
  const [real, first, later]: [number[], number[], number[]] = [[], [], []];
  await SCENARIOS.simulated();
  for (let sample = 0; sample < SAMPLES; sample++) {
    real.push(inNewProcess("real"));
    first.push(inNewProcess("simulated"));
    for (let repeat = 0; repeat < 4; repeat++) later.push(await SCENARIOS.simulated());
  }
  console.log(`create to available, real control plane: ${median(real).toFixed(0)} ms`);
  for (const [name, times] of [
    ["first in its process", first],
    ["later in its process", later],
  ] as const) {
    const ratio = median(real) / median(times);
    console.log(
      `test cluster, ${name}: ${median(times).toFixed(1)} ms, ${ratio.toFixed(0)}x faster (target ${TARGET}x)`,
    );
  }
}

void main(process.argv[2]);
