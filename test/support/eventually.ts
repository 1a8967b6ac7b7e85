import { setTimeout as delay } from "node:timers/promises";

/** Repeats a check until it neither throws nor returns false, and gives its value. At the deadline, its last failure. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 90_000, intervalMs = 50 } = {},
): Promise<Exclude<T, false>> {
  for (const deadline = Date.now() + timeoutMs; ; await delay(intervalMs)) {
    try {
      const value = await check();
      if (value !== false) return value as Exclude<T, false>;
      throw new Error(`still false after ${timeoutMs} ms: ${check.toString()}`);
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
  }
}
