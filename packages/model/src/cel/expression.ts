import type { Node } from "./syntax.js";
import { commonType, formatType, type Type } from "./types.js";
import type { Budget } from "./value/cost.js";
import { fail, type Value } from "./value/value.js";

/** The state of one evaluation. Each variable has a slot. */
export type Frame = Budget & { readonly slots: Value[]; computedPatterns?: Set<string> };

/** A compiled expression. */
export type Expression = {
  readonly type: Type;
  readonly run: (frame: Frame) => Value;
  /** Its value, if it is a literal. */
  readonly constant?: Value;
};

export type Variable = { readonly name: string; readonly type: Type };

/** Where an expression stands: the variables that it sees, by slot, and how to compile its parts. */
export type Scope = {
  readonly variables: readonly Variable[];
  /** Compiles a part, which also sees the given variables, in the next slots. */
  compile(node: Node, ...variables: Variable[]): Expression;
};

/** Why a rule cannot be compiled: a server would refuse it too, or it uses something that we lack. */
export class CompileError extends Error {
  constructor(
    readonly state: "invalid" | "unsupported",
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): never {
  throw new CompileError("invalid", message);
}

export function unsupported(message: string): never {
  throw new CompileError("unsupported", message);
}

export function constant(type: Type, value: Value): Expression {
  return { type, run: () => value, constant: value };
}

export function expectType(actual: Type, expected: Type): Type {
  return (
    commonType(actual, expected) ?? invalid(`expected type '${formatType(expected)}' but found '${formatType(actual)}'`)
  );
}

export function asBool(value: Value): boolean {
  return typeof value === "boolean" ? value : fail("no such overload");
}
