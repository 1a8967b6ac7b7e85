import { once } from "node:events";
import { getIn } from "@deploywright/model";
import type { TestClient } from "../calls/test-client.js";
import type { Engine } from "./engine.js";

/** One pass of a controller's logic. It may resolve to `{ requeueAfterMs }`. */
export type Pass = (client: TestClient) => unknown;

/** What a test cluster can run: a controller from `deploywright/runtime`, or anything of its shape. */
export type Runnable = {
  /** Works until the signal aborts. */
  run(signal: AbortSignal): Promise<unknown>;
  /** Lets the cluster wait for work and retries that are under way, and name the failure that keeps it from rest. */
  status?(): {
    readonly idle: boolean;
    readonly retrying: number;
    readonly lastFailure?: { readonly error: unknown } | undefined;
  };
};

/** The wait after a pass has thrown. */
export const RETRY_MS = 1000;

export function requeueDelay(result: unknown): number | undefined {
  const delay = getIn(result, ["requeueAfterMs"]);
  return typeof delay === "number" && delay >= 0 ? delay : undefined;
}

/** Makes a controller of a {@link Pass}: it runs again after any change, a failure, or the delay that it asks for. */
export class PassRunner implements Runnable {
  private ranAt: number | undefined;
  private isRunning = false;
  private failure: { error: unknown } | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly pass: () => unknown,
    private readonly engine: Engine,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) await once(signal, "abort");
    this.cancelTimer?.();
  }

  status(): ReturnType<Required<Runnable>["status"]> {
    return { idle: !this.isRunning, retrying: this.failure ? 1 : 0, lastFailure: this.failure };
  }

  /** Starts a pass if one is due, and says whether it did. */
  startIfDue(): boolean {
    if (this.isRunning || this.ranAt === this.engine.store.revision) return false;
    this.ranAt = this.engine.store.revision;
    this.isRunning = true;
    this.cancelTimer?.();
    void this.runPass();
    return true;
  }

  private async runPass(): Promise<void> {
    let delay: number | undefined;
    try {
      delay = requeueDelay(await this.pass());
      this.failure = undefined;
    } catch (error) {
      this.failure = { error };
      delay = RETRY_MS;
    }
    if (delay !== undefined)
      this.cancelTimer = this.engine.clock.setTimer(Math.max(1, delay), () => (this.ranAt = undefined));
    this.isRunning = false;
  }
}
