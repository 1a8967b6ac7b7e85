/**
 * The server's limits, in its units: about one for each variable, field and call, and a tenth for each character read.
 * Steps are counted a little more cheaply here, so that what a server finishes is not stopped.
 */
export const COST_LIMITS = { rule: 1_000_000, object: 10_000_000 } as const;

/** The cost of reading one character, or one item of a list. */
export const TRAVERSAL = 0.1;

/** The same for a pass that is native, and that the server does not charge for. */
export const SCAN = 0.002;

/** What may still be spent. */
export type Budget = { remaining: number };

/** Ends an evaluation. Unlike other errors, `||` and `exists` cannot absorb it. */
export class OutOfBudget extends Error {}

/** A budget for all the rules of one object. */
export function createBudget(): Budget {
  return { remaining: COST_LIMITS.object };
}

export function spend(budget: Budget, cost: number): void {
  if ((budget.remaining -= cost) < 0) throw new OutOfBudget();
}
