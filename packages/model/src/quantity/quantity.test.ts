import fc from "fast-check";
import { readVectors } from "../../../../test/support/vectors.js";
import { isLeft, unwrap } from "../error/result.js";
import { compareQuantities, formatQuantity, parseQuantity, quantityOf, toMilli } from "./quantity.js";

const parse = (text) => unwrap(parseQuantity(text));

test.each(readVectors("quantity"))("answers as apimachinery does: $name", ({ input, expected }) => {
  const result = parseQuantity(input.quantity);
  const answer = isLeft(result)
    ? { error: true }
    : { canonical: formatQuantity(result.right), milli: String(toMilli(result.right)) };
  expect(answer).toEqual(expected);
});

test("compares by amount, beyond what a double can tell apart", () => {
  expect(compareQuantities(parse("1Gi"), parse(1073741824))).toBe(0);
  expect(compareQuantities(parse("9007199254740993"), parse("9007199254740992"))).toBe(1);
  expect(compareQuantities(parse("-1n"), parse("0"))).toBe(-1);
});

test.each([
  ["1e999999999", /exponent/],
  ["1e-999999999", /exponent/],
  ["9".repeat(10_000_000), /longer than 256/],
  [null, /not a quantity/],
])("refuses what is past the limits, case %#", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("any amount survives being written and read", () => {
  const format = fc.constantFrom("DecimalSI", "BinarySI", "DecimalExponent");
  const amount = fc.tuple(
    fc.bigInt(-9999n, 9999n),
    fc.constantFrom(10n, 1024n),
    fc.bigInt(0n, 4n),
    fc.constantFrom(1n, 10n ** 9n),
  );
  fc.assert(
    fc.property(amount, format, ([digits, base, power, unit], notation) => {
      const nanos = digits * base ** power * unit;
      return parse(formatQuantity(quantityOf(nanos, notation))).nanos === nanos;
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("any text gives a quantity that reads back the same, or an error", () => {
  const text = fc.string({ unit: fc.constantFrom(..."0019.+-eEiKMmn \n".split("")), maxLength: 9 });
  fc.assert(
    fc.property(text, (input) => {
      const result = parseQuantity(input);
      return isLeft(result) ? result.left.code === 400 : toMilli(result.right) === toMilli(parse(input.trim()));
    }),
    { seed: 2, numRuns: 5000 },
  );
});
