import fc from "fast-check";
import { attempt, isLeft } from "../error/result.js";
import { EVERY, formatPath, parsePattern } from "./path.js";

test.each([
  ["containers[name=app].image", ["containers", { match: [["name", "app"]] }, "image"]],
  [
    "ports[port=53,protocol=UDP]",
    [
      "ports",
      {
        match: [
          ["port", "53"],
          ["protocol", "UDP"],
        ],
      },
    ],
  ],
  ["args[0]", ["args", 0]],
  ['labels["app.kubernetes.io/name"]', ["labels", "app.kubernetes.io/name"]],
  ['env[name="a,b]"][*]', ["env", { match: [["name", "a,b]"]] }, EVERY]],
])("reads %s", (text, steps) => {
  expect(parsePattern(text)).toEqual(steps);
});

test.each(["", ".a", "a.", "a..b", "a[", "a[]", "a[b]", "a[b=c", "a[0]b", 'a["\\x"]', "a b", "a".repeat(5000)])(
  "refuses case %#",
  (text) => {
    expect(() => parsePattern(text)).toThrow(/path/);
  },
);

test("reads back whatever it writes", () => {
  const text = fc.string({ unit: "binary", maxLength: 5 });
  const item = fc.tuple(text, text).map(([key, value]) => ({ keys: [key], values: [value], id: value }));
  fc.assert(
    fc.property(fc.array(fc.oneof(text, fc.nat(99), item), { minLength: 1 }), (path) => {
      const expected = path.map((step) => (typeof step === "object" ? { match: [[step.keys[0], step.id]] } : step));
      expect(parsePattern(formatPath(path))).toEqual(expected);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("any text gives steps or an error", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a0.[]="\\,*'.split("")) }), (text) => {
      const result = attempt(() => parsePattern(text));
      return isLeft(result) ? result.left.reason === "Invalid" : result.right.length > 0;
    }),
    { seed: 2, numRuns: 5000 },
  );
});
