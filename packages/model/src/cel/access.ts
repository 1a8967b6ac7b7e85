// Fields and indexes. Once a chain has met an optional, the rest of it is optional too.
import { type Expression, invalid } from "./expression.js";
import { BOOL, DYN, formatType, parameterOf, type Type, typeOf, typeOfSchema } from "./types.js";
import { commonType } from "./types.js";
import { spend } from "./value/cost.js";
import { propertySchema, unescapeName } from "./value/schema.js";
import { fail, isList, isMap, isOptional, NONE, numberOf, optional, type Value } from "./value/value.js";
import { textOf } from "./library/conversions.js";

/** `operand.name`, or `operand.?name`. */
export function compileSelect(operand: Expression, name: string, isOptionalStep: boolean): Expression {
  return {
    type: resultType(operand.type, isOptionalStep, (container) => fieldType(container, name)),
    run(frame) {
      spend(frame, 1);
      return step(operand.run(frame), name, isOptionalStep);
    },
  };
}

/** `operand[index]`, or `operand[?index]`. */
export function compileIndex(operand: Expression, index: Expression, isOptionalStep: boolean): Expression {
  return {
    type: resultType(operand.type, isOptionalStep, (container) => itemType(container, index.type)),
    run(frame) {
      spend(frame, 1);
      return step(operand.run(frame), index.run(frame), isOptionalStep);
    },
  };
}

/** `has(operand.name)`. */
export function compileHas(operand: Expression, name: string): Expression {
  resultType(operand.type, false, (container) => fieldType(container, name));
  return {
    type: BOOL,
    run(frame) {
      const value = operand.run(frame);
      const container = isOptional(value) ? value.value : value;
      return container !== undefined && isMap(container) && container.find(name) !== undefined;
    },
  };
}

function resultType(operand: Type, isOptionalStep: boolean, inner: (container: Type) => Type): Type {
  if (operand.name === "optional") return typeOf("optional", inner(parameterOf(operand, 0)));
  return isOptionalStep ? typeOf("optional", inner(operand)) : inner(operand);
}

function fieldType(container: Type, name: string): Type {
  if (container.name === "dyn" || container.name === "map") return parameterOf(container, 1);
  if (!container.schema) invalid(`type '${formatType(container)}' does not support field selection`);
  return typeOfSchema(propertySchema(container.schema, unescapeName(name)) ?? invalid(`undefined field '${name}'`));
}

function itemType(container: Type, index: Type): Type {
  if (container.name === "dyn") return DYN;
  if (container.name === "list" && commonType(index, typeOf("int"))) return parameterOf(container, 0);
  if (container.name === "map" && commonType(index, parameterOf(container, 0))) return parameterOf(container, 1);
  return invalid(`found no matching overload for '_[_]' applied to '(${formatType(container)}, ${formatType(index)})'`);
}

function step(container: Value, key: Value, isOptionalStep: boolean): Value {
  if (isOptional(container)) return container.value === undefined ? NONE : optional(find(container.value, key));
  const found = find(container, key);
  if (isOptionalStep) return optional(found);
  if (found !== undefined) return found;
  return fail(`${isList(container) ? "index out of bounds" : "no such key"}: ${textOf(key)}`);
}

function find(container: Value, key: Value): Value | undefined {
  if (isMap(container)) return container.find(key);
  if (!isList(container)) return undefined;
  const index = Number(numberOf(key));
  return Number.isInteger(index) ? container[index] : fail("unsupported index type in list");
}
