import { constant, type Expression, type Frame, invalid, unsupported } from "./expression.js";
import { conversions } from "./library/conversions.js";
import { formats } from "./library/formats.js";
import { lists } from "./library/lists.js";
import { network } from "./library/network.js";
import { operators } from "./library/operators.js";
import { optionals } from "./library/optionals.js";
import { quantities } from "./library/quantities.js";
import { semver } from "./library/semver.js";
import { strings } from "./library/strings.js";
import { time } from "./library/time.js";
import { compilePattern } from "./pattern/pattern.js";
import { accepts, type Bindings, commonType, DYN, formatType, isVariable } from "./types.js";
import { parseType, substitute, type Type } from "./types.js";
import { createBudget, spend, TRAVERSAL } from "./value/cost.js";
import { EvaluationError, fail, isList, kindOf, type Scalar, type Value } from "./value/value.js";

type Overload = {
  readonly parameters: readonly Type[];
  readonly result: Type;
  readonly tests: readonly ((value: Value) => boolean)[];
  readonly call: (...values: unknown[]) => Value;
};

const SIGNATURE = /^(?:(?!(?:optional|format|sets|lists|strings|ip)\.)(.+)\.)?([^(]+)\((.*)\): (.+)$/;

/** Calls whose work does not grow with their arguments, or that spend for it themselves. */
const CONSTANT_TIME = /^(?:[=!]=|in|dyn|type|optional\.of\w*|\.?size|\.(?:first|last|(?:starts|ends)With))$/;

const TAKES_PATTERN = /^\.?(?:matches|find|findAll)$/;
const CONVERSION = /^(?:duration|timestamp|int|uint|double|bool|-_)$/;

let overloadsByName: Map<string, Overload[]> | undefined;

/** A method's name starts with a dot. */
function overloadsOf(name: string): Overload[] {
  return (overloadsByName ??= readLibraries()).get(name) ?? [];
}

function readLibraries(): Map<string, Overload[]> {
  const libraries = [operators, conversions, time, strings, lists, optionals, network, quantities, semver, formats];
  const byName = new Map<string, Overload[]>();
  for (const [signature, call] of libraries.flatMap((library) => Object.entries(library()))) {
    const [, receiver, bareName = "", list = "", result = ""] = SIGNATURE.exec(signature) ?? [];
    const parameters = [receiver ?? "", ...list.split(", ")].filter(Boolean).map(parseType);
    const name = receiver ? `.${bareName}` : bareName;
    const overload = {
      parameters,
      result: parseType(result),
      tests: parameters.map(testFor),
      call: call as Overload["call"],
    };
    byName.set(name, [...(byName.get(name) ?? []), overload]);
  }
  return byName;
}

/** As on the server, a list is told by its first item. */
function testFor(type: Type): (value: Value) => boolean {
  if (type.name === "dyn" || isVariable(type)) return () => true;
  if (type.name === "list") {
    const item = type.parameters[0] ?? DYN;
    if (item.name === "dyn" || isVariable(item)) return isList;
    const testItem = testFor(item);
    return (value) => isList(value) && (value.length === 0 || testItem(value[0] as Value));
  }
  const kinds = type.name.split("|");
  return (value) => kinds.includes(kindOf(value));
}

export function isFunction(name: string): boolean {
  return overloadsOf(name).length > 0;
}

/** A call of a function, an operator or a method. A method's receiver is its first operand. */
export function compileCall(name: string, operands: readonly Expression[]): Expression {
  const bareName = name.replace(/^\./, "");
  const known = overloadsOf(name).filter(({ parameters }) => parameters.length === operands.length);
  if (known.length === 0) unsupported(`the function '${bareName}' is not known with these arguments`);
  const candidates: Overload[] = [];
  let type: Type | undefined;
  for (const overload of known) {
    const bindings: Bindings = new Map();
    if (!operands.every((operand, i) => accepts(overload.parameters[i] as Type, operand.type, bindings))) continue;
    const result = substitute(overload.result, bindings);
    type = commonType(type ?? result, result) ?? DYN;
    candidates.push(overload);
  }
  if (!type) {
    const types = operands.map((operand) => formatType(operand.type)).join(", ");
    const message = `found no matching overload for '${bareName}' applied to '(${types})'`;
    // CEL can reverse a string too, which a newer server may allow.
    return name === ".reverse" ? unsupported(message) : invalid(message);
  }
  const checked = TAKES_PATTERN.test(name)
    ? operands.map((operand, i) => (i === 1 ? asPattern(operand) : operand))
    : operands;
  const call = { type, run: dispatch(name, candidates, checked) };
  return CONVERSION.test(name) && operands[0]?.constant !== undefined ? convertLiteral(name, call) : call;
}

function dispatch(name: string, candidates: readonly Overload[], operands: readonly Expression[]): Expression["run"] {
  const readsArguments = !CONSTANT_TIME.test(name);
  return (frame: Frame) => {
    const values: Value[] = [];
    let length = 0;
    for (const operand of operands) {
      const value = operand.run(frame);
      if (readsArguments) length += lengthOf(value);
      values.push(value);
    }
    spend(frame, Math.max(1, length * TRAVERSAL));
    for (const { tests, call } of candidates) {
      if (tests.every((test, i) => test(values[i] as Value))) return call(...values, frame);
    }
    const isOperator = !/^\.?[a-z]/.test(name) || name === "in";
    return fail(
      `no such overload${isOperator ? "" : `: ${name.replace(/^\./, "")}(${values.map(kindOf).join(", ")})`}`,
    );
  };
}

function lengthOf(value: Value): number {
  if (typeof value === "string" || isList(value)) return value.length;
  const content = (value as Scalar | null)?.value;
  return typeof content === "string" ? content.length : 0;
}

/** A literal pattern is checked now, as on the server. Compiling one that the rule computes has to be paid for. */
function asPattern(operand: Expression): Expression {
  if (typeof operand.constant === "string") {
    const pattern = compilePattern(operand.constant);
    return "error" in pattern ? (pattern.tooLarge ? unsupported : invalid)(pattern.error) : operand;
  }
  return {
    type: operand.type,
    run(frame) {
      const source = operand.run(frame);
      if (typeof source !== "string" || frame.computedPatterns?.has(source)) return source;
      (frame.computedPatterns ??= new Set()).add(source);
      spend(frame, 100 + 10 * source.length);
      const pattern = compilePattern(source);
      spend(frame, "error" in pattern ? 0 : 5 * pattern.size);
      return source;
    },
  };
}

/** The server converts a literal when it compiles the rule. */
function convertLiteral(name: string, call: Expression): Expression {
  try {
    return constant(call.type, call.run({ ...createBudget(), slots: [] }));
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    return invalid(`invalid ${name} argument: ${error.message}`);
  }
}
