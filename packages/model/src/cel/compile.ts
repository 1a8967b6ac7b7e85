// Turns a syntax tree into closures, checking types on the way.
import { compileHas, compileIndex, compileSelect } from "./access.js";
import { compileCall, isFunction } from "./calls.js";
import { asBool, constant, type Expression, expectType, invalid, type Scope } from "./expression.js";
import { unsupported, type Variable } from "./expression.js";
import { typeNamed } from "./library/conversions.js";
import { contentOf, decide, findMacro } from "./macros.js";
import { type Node, optionalEntry, parseExpression, qualifiedName, SYNTAX_LIMITS } from "./syntax.js";
import { BOOL, commonType, DYN, type Type, typeOf } from "./types.js";
import { spend, TRAVERSAL } from "./value/cost.js";
import { BuiltMap, bytes, kindOf, uint, type Value } from "./value/value.js";

/** A compiled expression, and the slots of the variables that it reads. It throws a CompileError. */
export function compileExpression(source: string, variables: Variable[]): Expression & { reads: Set<number> } {
  const root = parseExpression(source);
  // The parser has no message literals, such as google.protobuf.Duration{seconds: 1}, nor names in backquotes.
  if (typeof root === "string")
    return /\.[A-Z]\w*\{|\.`|\bprototype\b/.test(source) ? unsupported(root) : invalid(root);
  const reads = new Set<number>();

  function compileIn(visible: readonly Variable[], node: Node, depth: number): Expression {
    if (depth > SYNTAX_LIMITS.depth) invalid(`the expression is nested deeper than ${SYNTAX_LIMITS.depth} levels`);
    const slot = node.op === "id" ? visible.map(({ name }) => name).lastIndexOf(node.args) : -1;
    const variable = visible[slot];
    if (variable) {
      reads.add(slot);
      return readSlot(slot, variable.type);
    }
    const compile: Scope["compile"] = (part, ...added) => compileIn([...visible, ...added], part, depth + 1);
    return compileNode(node, { variables: visible, compile });
  }
  return { ...compileIn(variables, root, 0), reads };
}

function readSlot(slot: number, type: Type): Expression {
  return {
    type,
    run(frame) {
      spend(frame, 1);
      return frame.slots[slot] as Value;
    },
  };
}

function compileNode(node: Node, scope: Scope): Expression {
  const compile = (part: Node): Expression => scope.compile(part);
  const namedType = typeNamed(qualifiedName(node) ?? "");
  if (namedType) return constant(typeOf("type"), namedType);
  switch (node.op) {
    case "value":
      return compileLiteral(node.args);
    case "id":
      return invalid(`undeclared reference to '${node.args}'`);
    case ".":
    case ".?":
      return compileSelect(compile(node.args[0]), node.args[1], node.op === ".?");
    case "[]":
    case "[?]":
      return compileIndex(compile(node.args[0]), compile(node.args[1]), node.op === "[?]");
    case "list":
      return compileList(node.args, scope);
    case "map":
      return compileMap(node.args, scope);
    case "?:":
      return compileConditional(compile(node.args[0]), compile(node.args[1]), compile(node.args[2]));
    case "&&":
    case "||":
      return compileLogic(node.op === "||", termsOf(node).map(compile));
    case "-_":
      // The least int has no positive counterpart.
      if (typeof node.args.args === "bigint") return compileLiteral(-node.args.args);
      return compileCall(node.op, [compile(node.args)]);
    case "!_":
      return compileCall(node.op, [compile(node.args)]);
    case "call":
      return compileFunction(node.args[0], node.args[1], scope);
    case "rcall":
      return compileMethod(node.args[0], node.args[1], node.args[2], scope);
    default:
      return compileCall(node.op, node.args.map(compile));
  }
}

function compileLiteral(literal: Extract<Node, { op: "value" }>["args"]): Expression {
  if (typeof literal === "bigint" && BigInt.asIntN(64, literal) !== literal) invalid("invalid int literal");
  let value: Value;
  if (typeof literal !== "object" || literal === null) value = literal;
  else if ("length" in literal) value = bytes(Array.from(literal, (byte) => String.fromCharCode(byte)).join(""));
  else value = uint(literal.value);
  return constant(typeOf(kindOf(value)), value);
}

function compileFunction(name: string, nodes: readonly Node[], scope: Scope): Expression {
  const [first] = nodes;
  if (name === "has") {
    if (first?.op !== "." || nodes.length > 1) return invalid("invalid argument to has() macro");
    return compileHas(scope.compile(first.args[0]), first.args[1]);
  }
  // Before its arguments, which a macro that we lack may give variables.
  if (!isFunction(name)) unsupported(`the function '${name.replace(/^\./, "")}' is not known`);
  const operands = nodes.map((node) => scope.compile(node));
  return compileCall(name, operands);
}

function compileMethod(name: string, receiver: Node, nodes: readonly Node[], scope: Scope): Expression {
  if (receiver.op === "id") {
    const qualified = `${receiver.args}.${name}`;
    const isVariable = scope.variables.some((variable) => variable.name === receiver.args);
    const isNamespace =
      !isVariable && /^(?:optional|format|sets|lists|strings|ip|cel|math|base64)$/.test(receiver.args);
    if (isFunction(qualified) || isNamespace) return compileFunction(qualified, nodes, scope);
  }
  const macro = findMacro(name, nodes.length);
  if (macro) return macro(scope.compile(receiver), nodes, scope);
  return compileFunction(`.${name}`, [receiver, ...nodes], scope);
}

/** The terms of a chain of one operator, which may be long without being deep. */
function termsOf(chain: Node): Node[] {
  const terms: Node[] = [];
  let node = chain;
  while (node.op === chain.op) {
    const [left, right] = node.args as [Node, Node];
    terms.push(right);
    node = left;
  }
  return [node, ...terms.reverse()];
}

function compileLogic(decisive: boolean, terms: readonly Expression[]): Expression {
  for (const term of terms) expectType(term.type, BOOL);
  return {
    type: BOOL,
    run(frame) {
      spend(frame, terms.length * TRAVERSAL);
      return decide(decisive, terms.length, (i) => (terms[i] as Expression).run(frame), frame);
    },
  };
}

function compileConditional(condition: Expression, ifTrue: Expression, ifFalse: Expression): Expression {
  expectType(condition.type, BOOL);
  return {
    type: expectType(ifFalse.type, ifTrue.type),
    run: (frame) => (asBool(condition.run(frame)) ? ifTrue : ifFalse).run(frame),
  };
}

/** The server refuses a literal of mixed types, but not as the argument of `format`. We let all of them pass. */
function itemType(items: readonly { type: Type }[]): Type {
  return items.reduce((type, item) => commonType(type, item.type) ?? DYN, items[0]?.type ?? DYN);
}

function compileList(nodes: readonly Node[], scope: Scope): Expression {
  const items = nodes.map((node) => {
    const entry = optionalEntry(node);
    return entry ? contentOf(scope.compile(entry)) : scope.compile(node);
  });
  const type = typeOf("list", itemType(items));
  const literals = items.map((item) => ("constant" in item ? item.constant : undefined));
  if (literals.every((value) => value !== undefined)) return constant(type, literals);
  return {
    type,
    run(frame) {
      spend(frame, 1 + items.length * TRAVERSAL);
      return items.map((item) => item.run(frame)).filter((value) => value !== undefined);
    },
  };
}

function compileMap(entries: readonly (readonly [Node, Node])[], scope: Scope): Expression {
  const keys = entries.map(([key]) => scope.compile(optionalEntry(key) ?? key));
  const values = entries.map(([key, node]) =>
    optionalEntry(key) ? contentOf(scope.compile(node)) : scope.compile(node),
  );
  return {
    type: typeOf("map", itemType(keys), itemType(values)),
    run(frame) {
      spend(frame, 1 + keys.length * TRAVERSAL);
      const map = new BuiltMap();
      for (const [i, key] of keys.entries()) {
        const value = values[i]?.run(frame);
        if (value !== undefined) map.set(key.run(frame), value);
      }
      return map;
    },
  };
}
