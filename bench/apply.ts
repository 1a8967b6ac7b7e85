// A `deploywright apply` that changes nothing, beside `kubectl apply --server-side`, as whole processes on one server.
// It reads real bundles from DEPLOYWRIGHT_CORPUS.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unwrap } from "deploywright";
import { parseManifests } from "deploywright/yaml";
import { assertCallsOnlyServices, startClosedPlane } from "../test/support/closed-plane.js";
import { kubectl, run } from "../test/support/cluster.js";
import { corpusPath } from "../test/support/corpus.js";
import { median } from "./runtime/measure.js";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const COMMAND = join(__dirname, "../dist/cjs/cli.js");
const NAMESPACES = { "argo-cd": "argocd", "kube-prometheus": "monitoring", "ingress-nginx": "ingress-nginx" };

async function timed(work: () => Promise<string>): Promise<{ ms: number; output: string }> {
  const started = performance.now();
  const output = await work();
  return { ms: performance.now() - started, output };
}

/** Each bundle gets a server of its own, as one's unavailable APIService would slow kubectl's discovery for the next. */
async function compare(bundle: string, namespace: string): Promise<string> {
  const text = readFileSync(corpusPath("bundles", `${bundle}.new.yaml`));
  const objects = unwrap(parseManifests(text));
  assertCallsOnlyServices(objects);
  const closed = await startClosedPlane();
  const { plane } = closed;
  try {
    const home = dirname(plane.kubeconfig);
    const file = join(home, "bundle.yaml");
    writeFileSync(file, text);
    // With -n, kubectl would refuse the objects of other namespaces.
    await kubectl(plane, ["config", "set-context", "--current", "--namespace", namespace]);
    await kubectl(plane, ["create", "namespace", namespace]);
    // Node would parse a machine's extra certificates before it runs any of our code.
    const env = { HOME: home, KUBECONFIG: plane.kubeconfig, NODE_EXTRA_CA_CERTS: "" };
    const ours = () => run(process.execPath, [COMMAND, "apply", "-f", file, "--set", bundle], { env });
    const peer = () => kubectl(plane, ["apply", "--server-side", "--force-conflicts", "-f", file]);
    for (const settle of [ours, peer, ours, peer]) await settle();

    const rounds: { ours: number; peer: number }[] = [];
    while (rounds.length < ROUNDS) {
      const { ms, output } = await timed(ours);
      if (!output.endsWith("\nno changes\n")) throw new Error(`${bundle} is not quiet:\n${output}`);
      rounds.push({ ours: ms, peer: (await timed(peer)).ms });
    }
    const ms = median(rounds.map((round) => round.ours));
    const peerMs = median(rounds.map((round) => round.peer));
    return `${objects.length} objects: ${ms.toFixed(0)} ms, kubectl ${peerMs.toFixed(0)} ms, ratio ${(ms / peerMs).toFixed(2)}`;
  } finally {
    await closed.stop();
  }
}

async function main(): Promise<void> {
  if (!process.env.DEPLOYWRIGHT_CORPUS) return console.log("NOT RUN: set DEPLOYWRIGHT_CORPUS");
  for (const [bundle, namespace] of Object.entries(NAMESPACES))
    console.log(`${bundle}, ${await compare(bundle, namespace)}`);
}

void main();
