import { get } from "node:https";
import { setTimeout as delay } from "node:timers/promises";
import { DeploywrightError } from "@deploywright/model";
import type { Access } from "./kubeconfig.js";
import type { Supervisor } from "./supervisor.js";

const POLL_MS = 100;

/** Waits for one condition of start-up. `program` is the one whose log explains a timeout. */
export type WaitFor = (what: string, program: string, isReady: () => Promise<boolean>) => Promise<void>;

/** Waits that share one deadline, and fail at once when a program ends. A check that throws means "not yet". */
export function startWaiting(supervisor: Supervisor, timeoutMs: number, signal?: AbortSignal): WaitFor {
  const deadline = Date.now() + timeoutMs;
  return async (what, program, isReady) => {
    for (let cause: unknown; ; await delay(POLL_MS)) {
      signal?.throwIfAborted();
      const failure = supervisor.failure();
      if (failure) throw new DeploywrightError("ServiceUnavailable", `while waiting for ${what}, ${failure}`);
      try {
        if (await isReady()) return;
      } catch (error) {
        cause = error;
      }
      if (Date.now() < deadline) continue;
      const message = `timed out after ${timeoutMs} ms waiting for ${what}. ${supervisor.logOf(program)}`;
      throw new DeploywrightError("Timeout", message, { cause });
    }
  };
}

/** Whether the API server answers 200 at a path. */
export function answersOk({ server, token, ca }: Access, path: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const options = { ca, agent: false, headers: { authorization: `Bearer ${token}` }, timeout: 5000 };
    const request = get(server + path, options, (response) => resolve(response.resume().statusCode === 200));
    request.on("error", reject).on("timeout", () => request.destroy());
  });
}
