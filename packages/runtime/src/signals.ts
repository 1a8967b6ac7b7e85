/** Calls back when the signal aborts, or now if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  else signal?.addEventListener("abort", callback, { once: true });
  return () => signal?.removeEventListener("abort", callback);
}

/**
 * Runs work under a signal that aborts when either of two does. Unlike `AbortSignal.any` on Node 20, it leaves
 * nothing behind on a signal that lives long.
 */
export async function withEither<T>(
  first: AbortSignal | undefined,
  second: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const either = new AbortController();
  const detach = [first, second].map((signal) => onAbort(signal, () => either.abort(signal?.reason)));
  try {
    return await work(either.signal);
  } finally {
    for (const stop of detach) stop();
  }
}

/** Whether work that threw this was only obeying a signal that aborted for that reason. */
export function isAbort(error: unknown, reason: unknown): boolean {
  return error === reason || (error as Error | undefined)?.name === "AbortError";
}
