/** The delay doubles with each failure in a row, from `baseDelayMs` up to `maxDelayMs`. */
export function exponentialDelay(failures: number, limits: { baseDelayMs: number; maxDelayMs: number }): number {
  return Math.min(limits.baseDelayMs * 2 ** Math.min(failures - 1, 60), limits.maxDelayMs);
}
