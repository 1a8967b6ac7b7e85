// GETs from a real API server, 8 in flight, beside client-node's KubernetesObjectApi on the same KubeConfig.
import { type Ref, refOf } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { buildDeployment, startControlPlane } from "deploywright/testing";

const IN_FLIGHT = 8;
const OBJECTS = 50;
const ROUNDS = 7;
const ROUND_MS = 2000;

type Figures = { rate: number; cpuMicroseconds: number };

async function measure(
  refs: Ref[],
  get: (ref: Ref) => Promise<{ metadata?: { name?: string } } | undefined>,
): Promise<Figures> {
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  let count = 0;
  async function lane(): Promise<void> {
    while (performance.now() - start < ROUND_MS) {
      const ref = refs[count++ % refs.length]!;
      if ((await get(ref))?.metadata?.name !== ref.name) throw new Error(`did not get ${ref.name}`);
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
  const { user, system } = process.cpuUsage(cpuBefore);
  return { rate: (count * 1000) / (performance.now() - start), cpuMicroseconds: (user + system) / count };
}

async function main(): Promise<void> {
  const { KubeConfig, KubernetesObjectApi } = await import("@kubernetes/client-node");
  const plane = await startControlPlane();
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(plane.kubeconfig);
  const [client, api] = [createKubernetesClient(kubeConfig), KubernetesObjectApi.makeApiClient(kubeConfig)];
  try {
    const env = Array.from({ length: 40 }, (_, i) => ({ name: `SETTING_${i}`, value: `value-of-setting-${i}` }));
    const refs: Ref[] = [];
    let bytes = 0;
    for (let i = 0; i < OBJECTS; i++) {
      const deployment = buildDeployment(`app-${i}`);
      Object.assign(deployment.spec.template.spec.containers[0]!, { env });
      const stored = await plane.client.create(deployment);
      bytes = JSON.stringify(stored).length;
      refs.push(refOf(stored));
    }

    // They take turns, so that both meet the same machine. The first round only warms them up.
    const rounds: [Figures, Figures][] = [];
    for (let round = 0; round <= ROUNDS; round++) {
      const ours = await measure(refs, (ref) => client.get(ref));
      const peer = await measure(refs, ({ apiVersion, kind, ...metadata }) => api.read({ apiVersion, kind, metadata }));
      if (round > 0) rounds.push([ours, peer]);
    }
    const median = (side: 0 | 1, figure: keyof Figures): number =>
      rounds.map((round) => round[side][figure]).sort((a, b) => a - b)[ROUNDS >> 1]!;
    for (const [name, figure, unit, target] of [
      ["rate", "rate", "a second", "at least 4x"],
      ["CPU", "cpuMicroseconds", "µs a GET", "at most 0.25x"],
    ] as const) {
      const [ours, peer] = [median(0, figure), median(1, figure)];
      const figures = `${ours.toFixed(0)} beside ${peer.toFixed(0)} ${unit}; target ${target}`;
      console.log(
        `GET of a ${(bytes / 1000).toFixed(1)} kB Deployment, ${name}: ${(ours / peer).toFixed(2)}x (${figures})`,
      );
    }
  } finally {
    await client.close();
    await plane.stop();
  }
}

void main();
