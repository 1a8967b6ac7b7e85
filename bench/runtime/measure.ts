import { type ChildProcess, fork } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Controller } from "deploywright/runtime";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as () => void;

/** The heap that is in use after a full collection, in MB. */
export function liveHeapMb(): number {
  collect();
  collect();
  return process.memoryUsage().heapUsed / 1e6;
}

/** Starts counting this process's CPU time. The result gives it in ms. */
export function cpuTimer(): () => number {
  const start = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  };
}

export const median = (values: number[]): number => [...values].sort((a, b) => a - b)[values.length >> 1] as number;

export async function untilIdle(controller: Controller): Promise<void> {
  do await setImmediate();
  while (!controller.status().idle);
}

/** Runs a benchmark's file again in a process of its own, so that it has its own heap and CPU count. */
export function forkSelf(file: string, args: string[]): ChildProcess {
  return fork(file, args, { execArgv: ["--import", "tsx"] });
}

/** A child's next message. Rejects if it ends first. */
export function nextMessage<T>(child: ChildProcess): Promise<T> {
  return new Promise((resolve, reject) => {
    child.once("message", (message) => resolve(message as T));
    child.once("close", (code) => reject(new Error(`a measuring process ended with code ${code}`)));
  });
}
