// From nothing to a server that has answered `kubectl get namespaces`: `deploywright sandbox` beside a real control plane.
// The sandbox's time includes the start of its Node process. kubectl has an empty cache on both sides.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { startControlPlane } from "deploywright/testing";
import { findProgram } from "../packages/testing/src/control-plane/programs.js";

const SAMPLES = 5;
const TARGET = 0.2;
const COMMAND = join(__dirname, "../dist/cjs/cli.js");

async function askKubectl(kubeconfig: string): Promise<void> {
  const flags = ["--kubeconfig", kubeconfig, "--cache-dir", join(dirname(kubeconfig), "kubectl-cache")];
  const { stdout } = await promisify(execFile)(findProgram("kubectl"), [...flags, "get", "namespaces"]);
  if (!stdout.includes("Active")) throw new Error(`kubectl found no namespace: ${stdout}`);
}

async function sandbox(): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, [COMMAND, "sandbox", "-o", "json"], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  try {
    const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
    await askKubectl(JSON.parse(String(printed)).kubeconfig);
    return performance.now() - start;
  } finally {
    child.kill("SIGINT");
    await exited;
  }
}

async function real(): Promise<number> {
  const start = performance.now();
  const plane = await startControlPlane();
  try {
    await askKubectl(plane.kubeconfig);
    return performance.now() - start;
  } finally {
    await plane.stop();
  }
}

const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

async function main(): Promise<void> {
  const theirs: number[] = [];
  const ours: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    theirs.push(await real());
    ours.push(await sandbox());
  }
  const ratio = median(ours) / median(theirs);
  console.log(`until kubectl is answered, etcd and kube-apiserver: ${median(theirs).toFixed(0)} ms`);
  console.log(`sandbox: ${median(ours).toFixed(0)} ms, ${ratio.toFixed(2)} of that (target ${TARGET})`);
}

void main();
