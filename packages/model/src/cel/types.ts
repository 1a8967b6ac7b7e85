// Static types. They pick overloads, and tell the rules that a server would refuse. When in doubt a type is `dyn`.
import { type CelSchema, valueSchema } from "./value/schema.js";

export type Type = {
  readonly name: string;
  readonly parameters: readonly Type[];
  /** Of an object: where its fields are declared. */
  readonly schema?: CelSchema;
  /** How many names it takes to write. */
  readonly size: number;
};

/** The types that `A` and `B` of a signature stand for in one call. */
export type Bindings = Map<string, Type>;

/** A rule can double a type at each step. */
const LARGEST_TYPE = 32;

export const DYN: Type = { name: "dyn", parameters: [], size: 1 };
export const BOOL: Type = { name: "bool", parameters: [], size: 1 };

export function typeOf(name: string, ...parameters: Type[]): Type {
  const size = parameters.reduce((sum, parameter) => sum + parameter.size, 1);
  return size > LARGEST_TYPE ? DYN : { name, parameters, size };
}

export function parameterOf(type: Type, index: number): Type {
  return type.parameters[index] ?? DYN;
}

const TYPE_OF_SCHEMA = new Map([
  ["integer", "int"],
  ["number", "double"],
  ["boolean", "bool"],
]);
const TYPE_OF_FORMAT = new Map([
  ["byte", "bytes"],
  ["duration", "duration"],
  ["date", "timestamp"],
  ["date-time", "timestamp"],
]);

export function typeOfSchema(schema: CelSchema | undefined, depth = 0): Type {
  if (!schema || schema["x-kubernetes-int-or-string"] || depth > LARGEST_TYPE) return DYN;
  if (schema.type === "string") return typeOf(TYPE_OF_FORMAT.get(schema.format ?? "") ?? "string");
  if (schema.type === "array") return typeOf("list", typeOfSchema(schema.items, depth + 1));
  if (schema.type !== "object") return typeOf(TYPE_OF_SCHEMA.get(schema.type ?? "") ?? "dyn");
  const values = valueSchema(schema);
  return values ? typeOf("map", typeOf("string"), typeOfSchema(values, depth + 1)) : { ...typeOf("object"), schema };
}

/** Reads a type of a signature, such as `map<string,list<A>>`. Only the last parameter can have its own. */
export function parseType(text: string): Type {
  const [, name = "", first, last] = /^([^<]+)(?:<(?:(\w+),)?(.+)>)?$/.exec(text) ?? [];
  return typeOf(name, ...[first, last].filter((part) => part !== undefined).map(parseType));
}

export function formatType({ name, parameters }: Type): string {
  return parameters.length === 0 ? name : `${name}(${parameters.map(formatType).join(", ")})`;
}

export function isVariable({ name }: Type): boolean {
  return name === "A" || name === "B";
}

const NEVER_NULL = new Set(["bool", "int", "uint", "double", "string", "bytes", "list", "map"]);

/** The type of something that is one or the other. Undefined if they do not go together. */
export function commonType(a: Type, b: Type): Type | undefined {
  if (a.name === "dyn" || b.name === "dyn") return DYN;
  if (a.name !== b.name) {
    const other = a.name === "null_type" ? b : b.name === "null_type" ? a : undefined;
    return other && !NEVER_NULL.has(other.name) ? DYN : undefined;
  }
  if (a.name === "object") return a.schema === b.schema ? a : DYN;
  const parameters = a.parameters.map((parameter, i) => commonType(parameter, parameterOf(b, i)));
  return parameters.every((parameter) => parameter !== undefined) ? typeOf(a.name, ...parameters) : undefined;
}

/** Whether a signature's parameter takes an argument of that type. */
export function accepts(parameter: Type, argument: Type, bindings: Bindings): boolean {
  if (isVariable(parameter)) {
    const bound = commonType(bindings.get(parameter.name) ?? argument, argument);
    if (bound) bindings.set(parameter.name, bound);
    return bound !== undefined;
  }
  if (parameter.name === "dyn") return true;
  if (argument.name !== "dyn" && !parameter.name.split("|").includes(argument.name)) return false;
  return parameter.parameters.every((inner, i) => accepts(inner, parameterOf(argument, i), bindings));
}

export function substitute(type: Type, bindings: Bindings): Type {
  if (isVariable(type)) return bindings.get(type.name) ?? DYN;
  return typeOf(type.name, ...type.parameters.map((parameter) => substitute(parameter, bindings)));
}
