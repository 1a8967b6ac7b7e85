// The CPU time of importing the built package, beside importing client-node. It builds the committed HEAD.
import { withBuiltPackage } from "../test/support/built-package.js";
import { run } from "../test/support/cluster.js";

const ROUNDS = 9;
const PEER = "@kubernetes/client-node";
const NAMES = [PEER, "deploywright", "deploywright/kubernetes", "deploywright/runtime"];

async function importMs(cwd: string, name: string): Promise<number> {
  const script = `const before = process.cpuUsage(); await import("${name}");
    const { user, system } = process.cpuUsage(before); console.log((user + system) / 1000);`;
  return Number(await run(process.execPath, ["--input-type=module", "-e", script], { cwd }));
}

void withBuiltPackage(async (folder) => {
  const samples = NAMES.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, name] of NAMES.entries()) samples[index]!.push(await importMs(folder, name));
  }
  const [peer = 0, ...ours] = samples.map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]!);
  ours.forEach((ms, index) => {
    const figures = `${ms.toFixed(0)} ms beside ${peer.toFixed(0)} ms${index === 0 ? "; target at most 0.1x" : ""}`;
    console.log(`importing ${NAMES[index + 1]}: ${(ms / peer).toFixed(3)}x the CPU of client-node (${figures})`);
  });
});
