import { LIMITS } from "../../object/limits.js";
import { readQuantity } from "../../quantity/quantity.js";
import { order } from "../value/compare.js";
import { fail, type Scalar } from "../value/value.js";
import type { Library } from "./library.js";

/** In billionths. Go goes by the notation to say what is an integer: `1000m` and `1.0` are not. */
type Quantity = Scalar<bigint> & { readonly isWhole: boolean };

const UNIT = 1_000_000_000n;
const NOTATION = /^[+-]?0*(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;

function isWrittenWhole(text: string): boolean {
  const [, whole = "", fraction = "", binary, exponent, suffix = " "] = NOTATION.exec(text) ?? [];
  if (binary) return fraction === "" && whole.length + 3 * ("KMGTPE".indexOf(binary) + 1) <= 14;
  const scale = exponent === undefined ? 3 * "num kMGTPE".indexOf(suffix) - 9 : Number(exponent);
  return scale >= fraction.length && whole.length + fraction.length <= 18;
}

function parse(text: string): Quantity | undefined {
  try {
    if (text.length > LIMITS.quantityLength || !NOTATION.test(text)) return undefined;
    return { kind: "Quantity", value: readQuantity(text).nanos, isWhole: isWrittenWhole(text) };
  } catch {
    return undefined;
  }
}

function add(a: Quantity, b: Quantity | bigint, sign: bigint): Quantity {
  const { value, isWhole } = typeof b === "bigint" ? { value: b * UNIT, isWhole: true } : b;
  return { ...a, value: a.value + sign * value, isWhole: a.isWhole && isWhole };
}

function isInteger({ value, isWhole }: Quantity): boolean {
  return isWhole && BigInt.asIntN(64, value / UNIT) === value / UNIT;
}

export const quantities = (): Library => ({
  "isQuantity(string): bool": (text: string) => parse(text) !== undefined,
  "quantity(string): Quantity": (text: string) =>
    parse(text) ?? fail("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"),
  "sign(Quantity): int": ({ value }: Quantity) => BigInt(order(value, 0n)),
  "Quantity.isInteger(): bool": isInteger,
  "Quantity.asInteger(): int": (a: Quantity) =>
    isInteger(a) ? a.value / UNIT : fail("cannot convert value to integer"),
  "Quantity.asApproximateFloat(): double": ({ value }: Quantity) => Number(`${value}e-9`),
  "Quantity.add(Quantity|int): Quantity": (a: Quantity, b: Quantity | bigint) => add(a, b, 1n),
  "Quantity.sub(Quantity|int): Quantity": (a: Quantity, b: Quantity | bigint) => add(a, b, -1n),
  "Quantity.compareTo(Quantity): int": (a: Quantity, b: Quantity) => BigInt(order(a.value, b.value)),
  "Quantity.isLessThan(Quantity): bool": (a: Quantity, b: Quantity) => a.value < b.value,
  "Quantity.isGreaterThan(Quantity): bool": (a: Quantity, b: Quantity) => a.value > b.value,
});
