// The CPU time of parseManifests, beside js-yaml's loadAll. It reads real bundles if DEPLOYWRIGHT_CORPUS names a folder
// that has them, and otherwise this package's own CRDs, repeated.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unwrap } from "deploywright";
import { parseManifests } from "deploywright/yaml";
import { loadAll } from "js-yaml";
import { cpuTimer, median } from "./runtime/measure.js";

const WARM_UP = 3;
const ROUNDS = 11;

function bundles(): [name: string, text: string][] {
  const corpus = process.env.DEPLOYWRIGHT_CORPUS;
  if (corpus) {
    const read = (name: string): string => readFileSync(join(corpus, "bundles", `${name}.new.yaml`), "utf8");
    return ["argo-cd", "kube-prometheus"].map((name) => [name, read(name)]);
  }
  const folder = join(__dirname, "../crds");
  const text = readdirSync(folder)
    .map((name) => `---\n${readFileSync(join(folder, name), "utf8")}`)
    .join("");
  return [["crds", text.repeat(Math.ceil(2e6 / text.length))]];
}

function cpuOf(work: () => unknown): number {
  const elapsed = cpuTimer();
  work();
  return elapsed();
}

for (const [name, text] of bundles()) {
  const rounds = Array.from({ length: WARM_UP + ROUNDS }, () => ({
    ours: cpuOf(() => unwrap(parseManifests(text))),
    peer: cpuOf(() => loadAll(text)),
  })).slice(WARM_UP);
  const ours = median(rounds.map((round) => round.ours));
  const peer = median(rounds.map((round) => round.peer));
  const size = (text.length / 1e6).toFixed(1);
  console.log(
    `${name}, ${size} MB: ${ours.toFixed(0)} ms, js-yaml ${peer.toFixed(0)} ms, ratio ${(ours / peer).toFixed(2)}`,
  );
}
