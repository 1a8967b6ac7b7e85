/** A CEL value. An int is a bigint, and a double is a number. */
export type Value = null | boolean | bigint | number | string | List | MapValue | Optional | Scalar;

/** A list. One that a schema makes a set or a map says what identifies an item. */
export type List = readonly Value[] & { readonly keyOf?: (item: Value) => unknown };

/** A map, or an object of a schema. */
export interface MapValue {
  readonly kind: "map";
  size(): number;
  keys(): readonly Value[];
  find(key: Value): Value | undefined;
}

export type Optional = { readonly kind: "optional"; readonly value: Value | undefined };

type ScalarKind =
  | "uint"
  | "bytes"
  | "duration"
  | "timestamp"
  | "type"
  | "URL"
  | "IP"
  | "CIDR"
  | "Quantity"
  | "Semver"
  | "Format"
  | "unknown";

/** Any other value. Two of one kind are equal if their `value`s are. */
export type Scalar<V extends bigint | string = bigint | string> = { readonly kind: ScalarKind; readonly value: V };
export type Timestamp = Scalar<bigint> & { readonly offset: number };

export const NONE: Optional = { kind: "optional", value: undefined };

export function optional(value: Value | undefined): Optional {
  return { kind: "optional", value };
}

export function isList(value: Value): value is List {
  return Array.isArray(value);
}

export function isMap(value: Value): value is MapValue {
  return kindOf(value) === "map";
}

export function isOptional(value: Value): value is Optional {
  return kindOf(value) === "optional";
}

/** The name of a value's type, as signatures spell it. */
export function kindOf(value: Value): string {
  switch (typeof value) {
    case "string":
      return "string";
    case "boolean":
      return "bool";
    case "bigint":
      return "int";
    case "number":
      return "double";
    default:
      return value === null ? "null_type" : isList(value) ? "list" : value.kind;
  }
}

/** An error in a rule's evaluation. It is no Error, as rules absorb these in loops and a stack trace is costly. */
export class EvaluationError {
  constructor(readonly message: string) {}
}

export function fail(message: string): never {
  throw new EvaluationError(message);
}

export function int(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

export function uint(value: bigint): Scalar<bigint> {
  return BigInt.asUintN(64, value) === value ? { kind: "uint", value } : fail("unsigned integer overflow");
}

export function bytes(value: string): Scalar<string> {
  return { kind: "bytes", value };
}

export function duration(nanos: bigint): Scalar<bigint> {
  return { kind: "duration", value: int(nanos) };
}

const YEAR_1 = -62_135_596_800_000_000_000n;
const YEAR_10000 = 253_402_300_800_000_000_000n;

export function timestamp(nanos: bigint, offset: number): Timestamp {
  return nanos >= YEAR_1 && nanos < YEAR_10000
    ? { kind: "timestamp", value: nanos, offset }
    : fail("timestamp overflow");
}

/** An int, uint or double as something that JavaScript compares exactly. Undefined for any other value. */
export function numberOf(value: Value): bigint | number | undefined {
  if (typeof value === "bigint" || typeof value === "number") return value;
  return kindOf(value) === "uint" ? (value as Scalar<bigint>).value : undefined;
}

/** A key for a JavaScript Map, on which equal scalars agree: `1`, `1u` and `1.0` do. */
export function hashKey(value: Value): unknown {
  const number = numberOf(value);
  if (number !== undefined) return typeof number === "number" && Number.isInteger(number) ? BigInt(number) : number;
  if (typeof value !== "object" || value === null || isList(value) || isMap(value) || isOptional(value)) return value;
  return `\0${value.kind} ${value.value}`;
}

/** A map that a rule builds. */
export class BuiltMap implements MapValue {
  readonly kind = "map";
  private readonly entries = new Map<unknown, readonly [Value, Value]>();

  set(key: Value, value: Value): this {
    this.entries.set(hashKey(key), [key, value]);
    return this;
  }

  size(): number {
    return this.entries.size;
  }

  keys(): Value[] {
    return Array.from(this.entries.values(), ([key]) => key);
  }

  find(key: Value): Value | undefined {
    return this.entries.get(hashKey(key))?.[1];
  }
}
