// Methods that decide for themselves when to evaluate their arguments: the comprehensions, and those of optionals.
import { asBool, type Expression, expectType, type Frame, invalid, type Scope } from "./expression.js";
import { textOf } from "./library/conversions.js";
import { sortBy } from "./library/lists.js";
import type { Node } from "./syntax.js";
import { BOOL, DYN, formatType, parameterOf, type Type, typeOf } from "./types.js";
import { spend, TRAVERSAL } from "./value/cost.js";
import { BuiltMap, EvaluationError, fail, isList, isMap, isOptional, type List } from "./value/value.js";
import { NONE, optional, type Value } from "./value/value.js";

type Macro = (receiver: Expression, nodes: readonly Node[], scope: Scope) => Expression;

/** A comprehension's iteration. */
type Loop = {
  /** The arguments after the variables. */
  readonly body: readonly Expression[];
  /** The type of the first variable. */
  readonly type: Type;
  /** Sets the variables for each turn, and gives the first one's value. Starting evaluates the receiver. */
  start(frame: Frame): { readonly count: number; readonly enter: (turn: number) => Value };
};

const TURN_COST = 2;
const ERROR_COST = 5;

function variableName(node: Node | undefined): string {
  return node?.op === "id" ? node.args : invalid("argument must be a simple name");
}

function loopOver(receiver: Expression, nodes: readonly Node[], scope: Scope, variables: 1 | 2): Loop {
  const { type } = receiver;
  if (!["list", "map", "dyn"].includes(type.name)) {
    invalid(`expression of type '${formatType(type)}' cannot be the range of a comprehension`);
  }
  const types = type.name === "list" && variables === 2 ? [typeOf("int"), ...type.parameters] : type.parameters;
  const declared = nodes.slice(0, variables).map((node, i) => ({ name: variableName(node), type: types[i] ?? DYN }));
  if (declared[0]?.name === declared[1]?.name) invalid("duplicate variable name");
  const slot = scope.variables.length;
  return {
    type: types[0] ?? DYN,
    body: nodes.slice(variables).map((node) => scope.compile(node, ...declared)),
    start(frame) {
      const range = receiver.run(frame);
      const items = isList(range) ? range : isMap(range) ? range.keys() : fail("no such overload");
      spend(frame, range instanceof BuiltMap ? items.length * TRAVERSAL : 0);
      const enter = (turn: number): Value => {
        spend(frame, TURN_COST);
        const item = items[turn] as Value;
        if (variables === 1) return (frame.slots[slot] = item);
        frame.slots[slot + 1] = isMap(range) ? (range.find(item) ?? null) : item;
        return (frame.slots[slot] = isMap(range) ? item : BigInt(turn));
      };
      return { count: items.length, enter };
    },
  };
}

/**
 * CEL's `&&` (where `false` is decisive) or `||` over `count` terms. A decisive term outweighs an error in another,
 * whatever their order.
 */
export function decide(decisive: boolean, count: number, term: (index: number) => Value, frame: Frame): boolean {
  let firstError: EvaluationError | undefined;
  for (let i = 0; i < count; i++) {
    try {
      if (asBool(term(i)) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      spend(frame, ERROR_COST);
      firstError ??= error;
    }
  }
  if (firstError) throw firstError;
  return !decisive;
}

function predicate(expression: Expression | undefined): (frame: Frame) => boolean {
  if (!expression) return () => true;
  expectType(expression.type, BOOL);
  return (frame) => asBool(expression.run(frame));
}

function quantifier(decisive: boolean, variables: 1 | 2): Macro {
  return (receiver, nodes, scope) => {
    const loop = loopOver(receiver, nodes, scope, variables);
    const holds = predicate(loop.body[0]);
    return {
      type: BOOL,
      run(frame) {
        const { count, enter } = loop.start(frame);
        const term = (turn: number): boolean => {
          enter(turn);
          return holds(frame);
        };
        return decide(decisive, count, term, frame);
      },
    };
  };
}

/** What `pick` gives in each turn that passes the filter. */
function collect<T>(loop: Loop, filter: Expression | undefined, pick: (frame: Frame, first: Value) => T) {
  const passes = predicate(filter);
  return (frame: Frame): T[] => {
    const { count, enter } = loop.start(frame);
    const picked: T[] = [];
    for (let turn = 0; turn < count; turn++) {
      const first = enter(turn);
      if (passes(frame)) picked.push(pick(frame, first));
    }
    return picked;
  };
}

function existsOne(variables: 1 | 2): Macro {
  return (receiver, nodes, scope) => {
    const loop = loopOver(receiver, nodes, scope, variables);
    const matching = collect(loop, loop.body[0], () => true);
    return { type: BOOL, run: (frame) => matching(frame).length === 1 };
  };
}

const filter: Macro = (receiver, nodes, scope) => {
  const loop = loopOver(receiver, nodes, scope, 1);
  return { type: typeOf("list", loop.type), run: collect(loop, loop.body[0], (_, item) => item) };
};

/** The last argument makes a result, and one before it is a filter. */
function transformation(receiver: Expression, nodes: readonly Node[], scope: Scope, variables: 1 | 2) {
  const loop = loopOver(receiver, nodes, scope, variables);
  const transform = loop.body.at(-1) as Expression;
  const pairs = collect(loop, loop.body.at(-2), (frame, first) => [first, transform.run(frame)] as const);
  return { firstType: loop.type, type: transform.type, pairs };
}

function transformList(variables: 1 | 2): Macro {
  return (receiver, nodes, scope) => {
    const { type, pairs } = transformation(receiver, nodes, scope, variables);
    return { type: typeOf("list", type), run: (frame) => pairs(frame).map(([, result]) => result) };
  };
}

const transformMap: Macro = (receiver, nodes, scope) => {
  const { firstType, type, pairs } = transformation(receiver, nodes, scope, 2);
  return {
    type: typeOf("map", firstType, type),
    run: (frame) => pairs(frame).reduce((map, [key, value]) => map.set(key, value), new BuiltMap()),
  };
};

const transformMapEntry: Macro = (receiver, nodes, scope) => {
  const { type, pairs } = transformation(receiver, nodes, scope, 2);
  expectType(type, typeOf("map", DYN, DYN));
  return {
    type,
    run(frame) {
      const merged = new BuiltMap();
      for (const [, entries] of pairs(frame)) {
        if (!isMap(entries)) return fail("no such overload");
        spend(frame, entries.size());
        for (const key of entries.keys()) {
          if (merged.find(key) !== undefined) fail(`insert failed: key ${textOf(key)} already exists`);
          merged.set(key, entries.find(key) ?? null);
        }
      }
      return merged;
    },
  };
};

const sortByKey: Macro = (receiver, nodes, scope) => {
  const { pairs } = transformation(receiver, nodes, scope, 1);
  expectType(receiver.type, typeOf("list", DYN));
  return {
    type: receiver.type,
    run(frame) {
      const keyed = pairs(frame);
      const column = (index: 0 | 1): List => keyed.map((pair) => pair[index]);
      return sortBy(column(0), column(1), frame);
    },
  };
};

/** The content of an optional, or undefined. */
export function contentOf(expression: Expression): { type: Type; run: (frame: Frame) => Value | undefined } {
  expectType(expression.type, typeOf("optional", DYN));
  return {
    type: parameterOf(expression.type, 0),
    run(frame) {
      const value = expression.run(frame);
      return isOptional(value) ? value.value : fail("no such overload");
    },
  };
}

function orElse(unwraps: boolean): Macro {
  return (receiver, [node], scope) => {
    const content = contentOf(receiver);
    const fallback = scope.compile(node as Node);
    return {
      type: expectType(fallback.type, unwraps ? content.type : receiver.type),
      run(frame) {
        const value = content.run(frame);
        return value === undefined ? fallback.run(frame) : unwraps ? value : optional(value);
      },
    };
  };
}

function mapOptional(wraps: boolean): Macro {
  return (receiver, [variable, node], scope) => {
    const content = contentOf(receiver);
    const transform = scope.compile(node as Node, { name: variableName(variable), type: content.type });
    return {
      type: wraps ? typeOf("optional", transform.type) : typeOf("optional", contentOf(transform).type),
      run(frame) {
        const value = content.run(frame);
        if (value === undefined) return NONE;
        frame.slots[scope.variables.length] = value;
        return wraps ? optional(transform.run(frame)) : transform.run(frame);
      },
    };
  };
}

/** Macros by name and number of arguments. */
const MACROS: Readonly<Record<string, () => Macro>> = {
  "all/2": () => quantifier(false, 1),
  "all/3": () => quantifier(false, 2),
  "exists/2": () => quantifier(true, 1),
  "exists/3": () => quantifier(true, 2),
  "exists_one/2": () => existsOne(1),
  "exists_one/3": () => existsOne(2),
  "existsOne/2": () => existsOne(1),
  "existsOne/3": () => existsOne(2),
  "filter/2": () => filter,
  "map/2": () => transformList(1),
  "map/3": () => transformList(1),
  "transformList/3": () => transformList(2),
  "transformList/4": () => transformList(2),
  "transformMap/3": () => transformMap,
  "transformMap/4": () => transformMap,
  "transformMapEntry/3": () => transformMapEntry,
  "transformMapEntry/4": () => transformMapEntry,
  "sortBy/2": () => sortByKey,
  "or/1": () => orElse(false),
  "orValue/1": () => orElse(true),
  "optMap/2": () => mapOptional(true),
  "optFlatMap/2": () => mapOptional(false),
};

export function findMacro(name: string, count: number): Macro | undefined {
  return MACROS[`${name}/${count}`]?.();
}
