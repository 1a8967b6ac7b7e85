import { DeploywrightError } from "@deploywright/model";

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls back when a signal aborts, until the returned function is called. All callers share one listener,
 * as Node warns of a leak past ten.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  if (!signal || signal.aborted) return () => {};
  let callbacks = listeners.get(signal);
  if (!callbacks) {
    const all = (callbacks = new Set());
    listeners.set(signal, all);
    signal.addEventListener("abort", () => all.forEach((each) => each()), { once: true });
  }
  callbacks.add(callback);
  return () => void callbacks.delete(callback);
}

export function closedError(): DeploywrightError {
  return new DeploywrightError("ServiceUnavailable", "the client is closed. Create a new one.", { retryable: false });
}
