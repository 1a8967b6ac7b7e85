import { DeploywrightError } from "@deploywright/model";
import { type Clock, clockOf, linkSignals, untilAborted } from "@deploywright/operations";

/** The clock to wait by: the one given, else the client's `clock` property, else the system's. */
export function clockFor(options: { readonly clock?: Clock | undefined; readonly client?: object }): Clock {
  return options.clock ?? clockOf(options.client ?? {});
}

/** The error for a second `run` while the first has not ended. */
export function alreadyRunning(user: string): DeploywrightError {
  return new DeploywrightError("BadRequest", `${user} is already running. Abort that run and await it first.`);
}

/** Makes a call under a time limit, and gives up on time even if the client ignores its signal. */
export async function withTimeout<T>(
  { clock, timeoutMs, subject }: { clock: Clock; timeoutMs: number; subject: string },
  signal: AbortSignal | undefined,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = linkSignals(signal);
  const cancelTimer = clock.setTimer(timeoutMs, () =>
    limit.abort(new DeploywrightError("Timeout", `${subject}: no answer in ${timeoutMs} ms`)),
  );
  try {
    limit.signal.throwIfAborted();
    return await untilAborted(call(limit.signal), limit.signal);
  } finally {
    cancelTimer();
    limit.release();
  }
}

/** What jitters the waits. The test kit's client brings its own, so that runs repeat. */
export function randomFor(client: object): () => number {
  return (client as { random?: () => number }).random ?? Math.random;
}
