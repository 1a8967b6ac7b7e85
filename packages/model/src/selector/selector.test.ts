import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { readVectors } from "../../../../test/support/vectors.js";
import { isLeft, type Result, unwrap } from "../error/result.js";
import { LIMITS } from "../object/limits.js";
import { formatFieldSelector, matchesFields, parseFieldSelector } from "./field-selector.js";
import { formatLabelSelector, matchesLabels } from "./label-selector.js";
import { parseLabelSelector } from "./parse-label-selector.js";

const errorOf = (result: Result<unknown>) => (isLeft(result) ? result.left : undefined);
const textFrom = (...pieces: string[]) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 12 }, fc.string({ unit: "binary", maxLength: 2 })),
      { maxLength: 10 },
    )
    .map((parts) => parts.join(""));

describe("label selectors", () => {
  test.each(readVectors("label-selector"))("$name", ({ input, expected }) => {
    const parsed = parseLabelSelector(input.selector);
    expect(isLeft(parsed) ? { error: true } : { matches: matchesLabels(parsed.right, input.labels) }).toEqual(expected);
  });

  test("parse to the structured form", () => {
    expect(unwrap(parseLabelSelector("app=web,app==db,tier notin (a,b),!canary"))).toEqual({
      matchLabels: { app: "web" },
      matchExpressions: [
        { key: "app", operator: "In", values: ["db"] },
        { key: "tier", operator: "NotIn", values: ["a", "b"] },
        { key: "canary", operator: "DoesNotExist" },
      ],
    });
  });

  test("match as a plain map, even one whose key is matchLabels", () => {
    expect(matchesLabels({ app: "web" }, { app: "web", tier: "a" })).toBe(true);
    expect(matchesLabels({ app: "web" }, undefined)).toBe(false);
    expect(matchesLabels({ matchLabels: "x" }, { matchLabels: "x" })).toBe(true);
    expect(matchesLabels({ matchLabels: "x" }, {})).toBe(false);
  });

  test("match everything when empty, and nothing when missing, malformed or of an unknown operator", () => {
    expect(matchesLabels({}, undefined)).toBe(true);
    expect(matchesLabels(undefined, { a: "b" })).toBe(false);
    expect(matchesLabels({ matchExpressions: [{ key: "a", operator: "Like" }] }, { a: "b" })).toBe(false);
    expect(matchesLabels(parseLabelSelector("a=c") as any, { a: "b" })).toBe(false);
    expect(matchesLabels({ version: 1 } as any, { a: "b" })).toBe(false);
  });

  test("format refuses text that would add a term, and a missing selector", () => {
    expect(errorOf(formatLabelSelector({ app: "web,tier=db" }))?.message).toContain('the value "web,tier=db"');
    expect(errorOf(formatLabelSelector({ matchExpressions: [{ key: "a", operator: "In" }] }))?.code).toBe(400);
    expect(errorOf(formatLabelSelector(undefined as any))?.code).toBe(400);
  });

  test("an error says what was expected", () => {
    expect(errorOf(parseLabelSelector("app in web"))).toMatchObject({
      reason: "BadRequest",
      field: "labelSelector",
      message: 'bad label selector "app in web": expected "(", found "web"',
    });
  });

  test("any text is refused, or survives format and parse", () => {
    const texts = textFrom(
      "a",
      "b",
      "1",
      "x.io/k",
      "=",
      "!=",
      "!",
      " in ",
      " notin ",
      "(",
      ")",
      "(a,b)",
      ",",
      ">",
      " ",
    );
    const labels = fc.dictionary(fc.constantFrom("a", "b", "1"), fc.constantFrom("", "a", "b", "2"));
    const property = fc.property(texts, labels, (text, labels) => {
      const parsed = parseLabelSelector(text);
      if (isLeft(parsed)) return parsed.left.code === 400;
      const again = unwrap(parseLabelSelector(unwrap(formatLabelSelector(parsed.right))));
      return matchesLabels(again, labels) === matchesLabels(parsed.right, labels);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test("format answers any value without throwing", () => {
    const inputs = fc.oneof(
      fc.jsonValue(),
      fc.record({ matchLabels: fc.jsonValue(), matchExpressions: fc.jsonValue() }),
    );
    fc.assert(
      fc.property(inputs, (input) => "_tag" in formatLabelSelector(input as any)),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe("field selectors", () => {
  test.each(readVectors("field-selector"))("$name", ({ input, expected }) => {
    const parsed = parseFieldSelector(input.selector);
    expect(isLeft(parsed) ? { error: true } : { matches: matchesFields(parsed.right, input.fields) }).toEqual(expected);
  });

  test("any value stays one value", () => {
    const property = fc.property(textFrom("\\", ",", "=", "!", "a"), (value) => {
      const text = unwrap(formatFieldSelector({ "metadata.name": value }));
      expect(unwrap(parseFieldSelector(text))).toEqual([{ field: "metadata.name", operator: "=", value }]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("a field name cannot add a term", () => {
    expect(errorOf(formatFieldSelector({ "a=b,c": "d" }))?.code).toBe(400);
  });

  test("any text is parsed or refused", () => {
    const property = fc.property(textFrom("\\", ",", "=", "!=", "a", " "), (text) => {
      const parsed = parseFieldSelector(text);
      return isLeft(parsed) ? parsed.left.code === 400 : Array.isArray(parsed.right);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test.each([parseLabelSelector, parseFieldSelector])("%p takes text up to the limit, and nothing else", (parse) => {
  const longest = "a=b,".repeat(LIMITS.selectorLength / 4 - 1) + "a=bc";
  expect(errorOf(parse(longest))).toBeUndefined();
  expect(errorOf(parse(`${longest}d`))?.message).toContain("longer than 65536 characters");
  expect(errorOf(parse("a".repeat(LIMITS.selectorLength)))?.message.length).toBeLessThan(400);
  expect(errorOf(parse(7 as any))?.message).toContain("must be a string");
});
