// The soak of the cluster tests, for longer: how soon two replicas have mended everything after each mix of faults.
// SOAK_SEED and SOAK_ROUNDS choose another run.
import { soak } from "../test/support/soak/soak.js";
import { median } from "./runtime/measure.js";

async function main(): Promise<void> {
  const seed = Number(process.env.SOAK_SEED ?? 2);
  const { broken, rounds, requests, edits } = await soak(seed, Number(process.env.SOAK_ROUNDS ?? 40));
  const seconds = rounds.map(({ recoveredMs }) => recoveredMs / 1000);
  const slowest = rounds[seconds.indexOf(Math.max(...seconds))];
  console.log(`Seed ${seed}: ${rounds.length} rounds of faults, ${edits} edits, ${requests} requests`);
  console.log(`  broken promises: ${broken.length}`);
  for (const line of broken) console.log(`    ${line}`);
  if (broken.length > 0) process.exitCode = 1;
  if (slowest === undefined) return;
  console.log(`  all mended after ${median(seconds).toFixed(1)} s in the median round`);
  console.log(`  and after ${Math.max(...seconds).toFixed(1)} s in the slowest: ${slowest.faults.join(", ")}`);
}

void main();
