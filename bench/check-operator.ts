// The whole check of the example operator, beside the start of one real control plane.
import { checkOperator, formatConvergence, startControlPlane } from "deploywright/testing";
import { example } from "../test/support/planted-operators.js";

const STARTS = 3;
const TARGET = 5;

async function timeOfStart(): Promise<number> {
  const start = performance.now();
  const plane = await startControlPlane();
  const ms = performance.now() - start;
  await plane.stop();
  return ms;
}

async function main(): Promise<void> {
  // Once and cold, as in a test.
  const start = performance.now();
  const result = await checkOperator(example);
  const checkMs = performance.now() - start;
  if (result.failures.length > 0) throw new Error(formatConvergence(result));

  const starts: number[] = [];
  for (let sample = 0; sample < STARTS; sample++) starts.push(await timeOfStart());
  const startMs = starts.sort((a, b) => a - b)[STARTS >> 1]!;
  console.log(`start of a real control plane: ${startMs.toFixed(0)} ms`);
  console.log(
    `checkOperator, ${result.runs} runs: ${checkMs.toFixed(0)} ms, ${(checkMs / startMs).toFixed(1)}x that (target at most ${TARGET}x)`,
  );
}

void main();
