import type { Value } from "../value/value.js";

/**
 * Functions by signature: `size(string): int`, or `string.size(): int` for a method. `A` and `B` stand for any type,
 * and `a|b` for either. Each gets its receiver and arguments, of the types named, and then the budget. Reading the
 * arguments once is paid for already; a function that does more must spend for it.
 */
export type Library = Readonly<Record<string, (...values: never[]) => Value>>;
