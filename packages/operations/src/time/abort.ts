const callbacksBySignal = new WeakMap<AbortSignal, Set<() => void>>();
const nothing = (): void => {};

/**
 * Calls back when the signal aborts, or now if it has. Returns a function that stops listening.
 * All callers share one listener, as Node warns of a leak past ten.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  if (signal === undefined || signal.aborted) return nothing;
  const callbacks = callbacksBySignal.get(signal) ?? listenTo(signal);
  // Its own entry, so that two callers may pass the same function.
  const entry = (): void => callback();
  callbacks.add(entry);
  return () => {
    callbacks.delete(entry);
  };
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const callbacks = new Set<() => void>();
  callbacksBySignal.set(signal, callbacks);
  signal.addEventListener("abort", () => callbacks.forEach((callback) => callback()), { once: true });
  return callbacks;
}

/**
 * A controller whose signal runs `check` first whenever it is asked to `throwIfAborted`, as clients do before each
 * request. A deadline then holds even in a process that wakes from a pause, whose timers have yet to fire.
 */
export function checkedController(check: () => void): AbortController {
  const controller = new AbortController();
  const { signal } = controller;
  const throwIfAborted = (): void => {
    if (!signal.aborted) check();
    if (signal.aborted) throw signal.reason;
  };
  Object.defineProperty(signal, "throwIfAborted", { value: throwIfAborted });
  return controller;
}

/** A signal that follows others. `abort` ends it early, and `release` must be called when it is no longer needed. */
export type LinkedSignal = { readonly signal: AbortSignal; abort(reason?: unknown): void; release(): void };

/**
 * A signal that aborts when any of these does, with that one's reason. Unlike `AbortSignal.any`, it keeps their checks
 * (see {@link checkedController}), and leaves nothing behind on one that lives long.
 */
export function linkSignals(...sources: readonly (AbortSignal | undefined)[]): LinkedSignal {
  const controller = checkedController(() => sources.forEach((source) => source?.throwIfAborted()));
  const detach = sources.map((source) => onAbort(source, () => controller.abort(source?.reason)));
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    release: () => detach.forEach((stop) => stop()),
  };
}

/** Runs work under a signal that aborts when either of two does. */
export async function withEither<T>(
  first: AbortSignal | undefined,
  second: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const either = linkSignals(first, second);
  try {
    return await work(either.signal);
  } finally {
    either.release();
  }
}

/** Ends as the work does, or rejects with the signal's reason: a host that ignores its signal cannot hold the caller. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const detach = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(detach);
  });
}

/** Whether work that threw this was only obeying a signal that aborted for that reason. */
export function isAbort(error: unknown, reason: unknown): boolean {
  return error === reason || (error as Error | undefined)?.name === "AbortError";
}
