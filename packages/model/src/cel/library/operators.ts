import { compare, concatenate, equal } from "../value/compare.js";
import type { Budget } from "../value/cost.js";
import { bytes, fail, int, type List, type MapValue, type Scalar, uint, type Value } from "../value/value.js";
import type { Library } from "./library.js";

type Uint = Scalar<bigint>;

const divide = (a: bigint, b: bigint): bigint => (b === 0n ? fail("division by zero") : a / b);
const modulo = (a: bigint, b: bigint): bigint => (b === 0n ? fail("modulus by zero") : a % b);

function comparison(operator: string, holds: (order: number) => boolean): Library {
  const numbers = "int|uint|double";
  const operands = ["string", numbers, "bool", "bytes", "duration", "timestamp"];
  const test = (a: Value, b: Value): boolean => holds(compare(a, b));
  return Object.fromEntries(operands.map((type) => [`${operator}(${type}, ${type}): bool`, test]));
}

export const operators = (): Library => ({
  "==(A, A): bool": equal,
  "!=(A, A): bool": (a: Value, b: Value, budget: Budget) => !equal(a, b, budget),
  ...comparison("<", (order) => order < 0),
  ...comparison("<=", (order) => order <= 0),
  ...comparison(">", (order) => order > 0),
  ...comparison(">=", (order) => order >= 0),
  "!_(bool): bool": (a: boolean) => !a,
  "in(A, list<A>): bool": (a: Value, list: List, budget: Budget) => list.some((item) => equal(item, a, budget)),
  "in(A, map<A,B>): bool": (key: Value, map: MapValue) => map.find(key) !== undefined,

  "-_(int): int": (a: bigint) => int(-a),
  "+(int, int): int": (a: bigint, b: bigint) => int(a + b),
  "-(int, int): int": (a: bigint, b: bigint) => int(a - b),
  "*(int, int): int": (a: bigint, b: bigint) => int(a * b),
  "/(int, int): int": (a: bigint, b: bigint) => int(divide(a, b)),
  "%(int, int): int": modulo,

  "+(uint, uint): uint": (a: Uint, b: Uint) => uint(a.value + b.value),
  "-(uint, uint): uint": (a: Uint, b: Uint) => uint(a.value - b.value),
  "*(uint, uint): uint": (a: Uint, b: Uint) => uint(a.value * b.value),
  "/(uint, uint): uint": (a: Uint, b: Uint) => uint(divide(a.value, b.value)),
  "%(uint, uint): uint": (a: Uint, b: Uint) => uint(modulo(a.value, b.value)),

  "-_(double): double": (a: number) => -a,
  "+(double, double): double": (a: number, b: number) => a + b,
  "-(double, double): double": (a: number, b: number) => a - b,
  "*(double, double): double": (a: number, b: number) => a * b,
  "/(double, double): double": (a: number, b: number) => a / b,

  "+(string, string): string": (a: string, b: string) => a + b,
  "+(bytes, bytes): bytes": (a: Scalar<string>, b: Scalar<string>) => bytes(a.value + b.value),
  "+(list<A>, list<A>): list<A>": concatenate,
});
