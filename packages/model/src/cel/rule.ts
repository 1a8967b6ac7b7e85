import { compileExpression } from "./compile.js";
import { CompileError, type Expression, invalid, type Variable } from "./expression.js";
import { resolveFieldPath } from "./field-path.js";
import { typeOf, typeOfSchema } from "./types.js";
import { type Budget, COST_LIMITS, OutOfBudget } from "./value/cost.js";
import { valueOf } from "./value/data.js";
import type { CelSchema } from "./value/schema.js";
import { EvaluationError, optional, type Value } from "./value/value.js";

/** An entry of `x-kubernetes-validations`. */
export type ValidationRule = {
  readonly rule: string;
  readonly message?: string;
  readonly messageExpression?: string;
  readonly reason?: string;
  readonly fieldPath?: string;
  readonly optionalOldSelf?: boolean;
};

const REASONS = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"] as const;

export type RuleResult =
  | { readonly outcome: "passed" }
  | {
      readonly outcome: "failed";
      readonly reason: (typeof REASONS)[number];
      readonly message: string;
      /** Empty, or a dot and more, to append to the path of the rule's node. */
      readonly fieldPath: string;
    }
  /** The server refuses this too, at the rule's node. After a fatal error, which is one of cost, it runs no more rules. */
  | { readonly outcome: "error"; readonly message: string; readonly fatal: boolean };

export type CompiledRule =
  | {
      readonly state: "ready";
      /** Whether it is a transition rule. */
      readonly usesOldSelf: boolean;
      readonly optionalOldSelf: boolean;
      /**
       * Judges pruned and defaulted JSON, spending from the object's budget. Null passes. So does anything under a
       * transition rule that has no old value, unless that is optional.
       */
      evaluate(self: unknown, oldSelf: unknown, budget: Budget): RuleResult;
    }
  /** It uses something that we lack, and a newer server may have. Skip it. */
  | { readonly state: "unsupported"; readonly message: string }
  /** The server would refuse the CRD. */
  | { readonly state: "invalid"; readonly key: "rule" | "messageExpression" | "fieldPath"; readonly message: string };

const PASSED: RuleResult = { outcome: "passed" };
const OLD_SELF = 1;
const LONGEST_MESSAGE = 5 * 1024;

/**
 * Compiles a rule of one schema node, as kube-apiserver 1.34 does. This loads the CEL parser, so call it when the rule
 * is first needed, and keep the result. `resourceRoot` says that the node is the whole object.
 *
 * Not every rule that a server refuses is `invalid` here: the server also estimates a rule's cost beforehand, and its
 * type checker is stricter.
 */
export function compileRule(node: CelSchema, rule: ValidationRule, { resourceRoot = false } = {}): CompiledRule {
  const schema = resourceRoot ? { ...node, "x-kubernetes-embedded-resource": true } : node;
  const optionalOldSelf = rule.optionalOldSelf === true;
  const type = typeOfSchema(schema);
  const variables: Variable[] = [
    { name: "self", type },
    { name: "oldSelf", type: optionalOldSelf ? typeOf("optional", type) : type },
  ];
  let key: "rule" | "messageExpression" | "fieldPath" = "rule";
  try {
    const test = compileExpression(rule.rule, variables);
    if (!["bool", "dyn"].includes(test.type.name)) invalid("cel expression must evaluate to a bool");
    key = "messageExpression";
    const message = compileMessage(rule.messageExpression, variables);
    key = "fieldPath";
    const fieldPath = resolveFieldPath(rule.fieldPath ?? "", schema);
    const usesOldSelf = test.reads.has(OLD_SELF);
    const program = { rule, schema, test, message, fieldPath, readsOld: usesOldSelf || !!message?.reads.has(OLD_SELF) };
    return {
      state: "ready",
      usesOldSelf,
      optionalOldSelf,
      evaluate: (self, oldSelf, budget) =>
        self == null || (usesOldSelf && oldSelf == null && !optionalOldSelf)
          ? PASSED
          : evaluate(program, self, oldSelf, budget),
    };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    const { state, message } = error;
    return state === "invalid" ? { state, key, message } : { state, message };
  }
}

/** One that we cannot evaluate costs only its wording: the rule still holds. */
function compileMessage(source: string | undefined, variables: Variable[]) {
  try {
    const message = source ? compileExpression(source, variables) : undefined;
    if (message && !["string", "dyn"].includes(message.type.name)) invalid("must evaluate to a string");
    return message;
  } catch (error) {
    if (error instanceof CompileError && error.state === "unsupported") return undefined;
    throw error;
  }
}

type Program = {
  readonly rule: ValidationRule;
  readonly schema: CelSchema;
  readonly test: Expression;
  readonly message: Expression | undefined;
  readonly fieldPath: string;
  readonly readsOld: boolean;
};

function evaluate(program: Program, self: unknown, oldSelf: unknown, budget: Budget): RuleResult {
  const { rule, schema, fieldPath } = program;
  try {
    const slots = [valueOf(self, schema)];
    if (program.readsOld) {
      const old = oldSelf == null ? undefined : valueOf(oldSelf, schema);
      slots[OLD_SELF] = rule.optionalOldSelf ? optional(old) : (old ?? null);
    }
    if (run(program.test, slots, budget) === true) return PASSED;
    const reason = REASONS.find((known) => known === rule.reason) ?? "FieldValueInvalid";
    const message =
      computeMessage(program.message, slots, budget) || rule.message?.trim() || `failed rule: ${rule.rule.trim()}`;
    return { outcome: "failed", reason, message, fieldPath };
  } catch (error) {
    const message = describeError(error, (rule.message || rule.rule).trim(), budget);
    return { outcome: "error", message, fatal: error instanceof OutOfBudget };
  }
}

function run(expression: Expression, slots: Value[], budget: Budget): Value {
  const allowed = Math.min(COST_LIMITS.rule, budget.remaining);
  const frame = { remaining: allowed, slots };
  try {
    return expression.run(frame);
  } finally {
    budget.remaining -= allowed - Math.max(0, frame.remaining);
  }
}

/** Undefined where the server falls back on `message`. */
function computeMessage(expression: Expression | undefined, slots: Value[], budget: Budget): string | undefined {
  try {
    const value = expression && run(expression, slots, budget);
    const text = typeof value === "string" ? value.trim() : "";
    return text.length > LONGEST_MESSAGE || text.includes("\n") ? undefined : text;
  } catch (error) {
    if (error instanceof EvaluationError) return undefined;
    throw error;
  }
}

function describeError(error: unknown, rule: string, budget: Budget): string {
  if (error instanceof OutOfBudget) {
    return budget.remaining <= 0
      ? "validation failed due to running out of cost budget, no further validation rules will be run"
      : `'operation cancelled: actual cost limit exceeded': no further validation rules will be run due to call cost exceeds limit for rule: ${rule}`;
  }
  if (!(error instanceof EvaluationError)) throw error;
  return error.message.startsWith("no such overload")
    ? `'${error.message}': call arguments did not match a supported operator, function or macro signature for rule: ${rule}`
    : `${error.message} evaluating rule: ${rule}`;
}
