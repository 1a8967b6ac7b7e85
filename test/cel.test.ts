import fc from "fast-check";
import { type CelSchema, compileRule, createBudget, type ValidationRule } from "../packages/model/src/cel/index.js";
import { compilePattern, type Pattern } from "../packages/model/src/cel/pattern/pattern.js";
import { CEL_CASES, CEL_SCHEMA, CEL_SELF } from "./support/cel-cases.js";

function judge(
  rule: string | ValidationRule,
  schema: object = CEL_SCHEMA,
  self: unknown = CEL_SELF,
  old?: unknown,
): any {
  const compiled = compileRule(schema as CelSchema, typeof rule === "string" ? { rule } : rule);
  return compiled.state === "ready"
    ? compiled.evaluate(self, old, createBudget())
    : { outcome: compiled.state, ...compiled };
}

const integer = { type: "integer" };

describe.each(Object.entries(CEL_CASES))("%s", (outcome, rules) => {
  test.each(rules.map((rule) => ({ rule })))("$rule", ({ rule }) => expect(judge(rule)).toMatchObject({ outcome }));
});

test.each([
  "self.text.shout() == ''",
  "cel.bind(x, 1, x == 1)",
  "math.abs(1) == 1",
  "self.text.trim('a') == ''",
  "self.numbers.fold(x, x)",
])("%s is skipped, as a newer server may know it", (rule) => expect(judge(rule).outcome).toBe("unsupported"));

// 1.34 evaluates these in a stored CRD, though it refuses them in a new one.
test.each([
  ["self.numbers.sort() == [1, 2, 3] && self.numbers.sortBy(x, -x) == [3, 2, 1]", "passed"],
  ["self.numbers.reverse() == [2, 1, 3] && [1, 2, 1].distinct() == [1, 2]", "passed"],
  ["self.numbers.slice(1, 3) == [1, 2] && lists.range(3) == [0, 1, 2]", "passed"],
  ["[[1], [2, 3]].flatten() == [1, 2, 3] && [[[1]], [[2]]].flatten(2) == [1, 2]", "passed"],
  ["self.numbers.slice(1, 4) == []", "error"],
])("%s is %s", (rule, outcome) => expect(judge(rule).outcome).toBe(outcome));

test("a time zone is known by its name", () => {
  expect(judge("self.time.getHours('America/St_Johns') == 20").outcome).toBe("passed");
});

test("the root shows its type and name, and no other metadata", () => {
  const compile = (rule: string) => compileRule({ type: "object" }, { rule }, { resourceRoot: true }) as any;
  const rule = compile("self.kind + self.metadata.name == 'Ab'");
  expect(rule.evaluate({ kind: "A", metadata: { name: "b" } }, undefined, createBudget())).toEqual({
    outcome: "passed",
  });
  expect(compile("has(self.metadata.namespace)")).toMatchObject({
    state: "invalid",
    message: "undefined field 'namespace'",
  });
});

describe("transition rules", () => {
  test("run only with an old value", () => {
    const outcomes = [undefined, null, 1, 3].map((old) => judge("self > oldSelf", integer, 2, old).outcome);
    expect(outcomes).toEqual(["passed", "passed", "passed", "failed"]);
  });

  test("always run if the old value is optional", () => {
    const rule = { rule: "self > oldSelf.orValue(5)", optionalOldSelf: true };
    expect([undefined, 1].map((old) => judge(rule, integer, 2, old).outcome)).toEqual(["failed", "passed"]);
  });

  test("are told by the variable, not by the word", () => {
    const rule = "[1].all(oldSelf, oldSelf == self) && 'oldSelf' != ''";
    expect(compileRule(integer, { rule })).toMatchObject({ usesOldSelf: false });
  });
});

describe("a failure", () => {
  test.each([
    [{}, "failed rule: self > 1"],
    [{ message: " too small " }, "too small"],
    [{ message: "m", messageExpression: "'%d is small'.format([self])" }, "1 is small"],
    [{ message: "m", messageExpression: "' '" }, "m"],
    [{ message: "m", messageExpression: "'a\\nb'" }, "m"],
    [{ message: "m", messageExpression: "string(1 / (self - 1))" }, "m"],
    [{ message: "m", messageExpression: "self.shout()" }, "m"],
  ])("with %j says %j", (more, message) => {
    const expected = { outcome: "failed", reason: "FieldValueInvalid", message, fieldPath: "" };
    expect(judge({ rule: "self > 1", ...more }, integer, 1)).toEqual(expected);
  });

  test("has the rule's reason and field", () => {
    const rule = { rule: "false", reason: "FieldValueForbidden", fieldPath: ".labels['a.b']" };
    expect(judge(rule)).toMatchObject({ reason: "FieldValueForbidden", fieldPath: ".labels[a.b]" });
  });

  test.each([
    ["fieldPath", ".typo"],
    ["fieldPath", ".numbers[0]"],
    ["messageExpression", "self.count"],
  ])("cannot have the %s %s", (key, value) => {
    expect(judge({ rule: "false", [key]: value })).toMatchObject({ state: "invalid", key });
  });

  test("to evaluate names its cause and the rule", () => {
    const message = "no such key: absent evaluating rule: must be a";
    expect(judge({ rule: "self.absent == 'a'", message: "must be a" })).toEqual({
      outcome: "error",
      message,
      fatal: false,
    });
  });
});

describe("limits", () => {
  const numbers = { type: "array", items: integer };
  const upTo = (length: number) => Array.from({ length }, (_, i) => i);
  const doubled = (start: string, step: string) => `[${start}]${`.map(x, ${step})`.repeat(60)}`;

  test.each([
    ["text that doubles", `${doubled("'a'", "x + x")}.size() == 1`],
    ["a list that doubles", `${doubled("[1]", "x + x")}.size() == 1`],
    ["comparing a tree that doubles", `${doubled("1", "[x, x]")}.all(x, x == x)`],
    ["printing a tree that doubles", `'%s'.format(${doubled("1", "[x, x]")}) == ''`],
    ["flattening a tree that doubles", `${doubled("1", "[x, x]")}.flatten(99) == []`],
    ["text that squares", `${doubled("'ab'", "x.replace('', x)")}.size() == 1`],
    ["compiling pattern after pattern", "lists.range(50).all(i, !''.matches(string(i) + 'a{900}'))"],
    ["a search that rereads the text", `'${"a".repeat(2000)}'.findAll('a*b|a') == []`],
    ["comparing long prefixes", `['${"a".repeat(5000)}'].all(s, lists.range(100).all(i, s.startsWith(s)))`],
    ["a huge range", "lists.range(9000000000000) == []"],
  ])("%s is stopped", (_, rule) => {
    const compiled = compileRule(numbers, { rule }) as any;
    expect(compiled.evaluate([], undefined, { remaining: 20_000 })).toMatchObject({ fatal: true });
  });

  test("a costly comprehension is stopped at the limit of one rule, whatever surrounds it", () => {
    const result = judge("self.all(a, self.all(b, self.all(c, true))) || true", numbers, upTo(1000));
    expect(result).toMatchObject({ fatal: true, message: expect.stringContaining("cost limit") });
  });

  test("the rules of an object share a budget", () => {
    const rule = compileRule(numbers, { rule: "self.all(x, x >= 0)" }) as any;
    const budget = { remaining: 6000 };
    expect(rule.evaluate(upTo(1000), undefined, budget)).toEqual({ outcome: "passed" });
    expect(rule.evaluate(upTo(1000), undefined, budget).message).toMatch(/running out of cost budget/);
  });

  test.each([
    ["brackets", `${"(".repeat(300)}true${")".repeat(300)}`, /maxDepth/],
    ["negations", `${"!".repeat(90_000)}true`, /deeper than 250/],
    ["sums", `${"1+".repeat(40_000)}1 > 0`, /deeper than 250/],
    ["characters", `'${"a".repeat(100_000)}' == ''`, /longer than 100000/],
  ])("a rule of too many %s is refused", (_, rule, message) => {
    expect(judge(rule)).toMatchObject({ state: "invalid", message: expect.stringMatching(message) });
  });

  test("a long chain of alternatives is not deep", () => {
    expect(judge(`${"false || ".repeat(5000)}true`).outcome).toBe("passed");
  });

  test("no splice of two rules throws", () => {
    const tokens = fc.constantFrom(...CEL_CASES.passed, ...CEL_CASES.error).map((rule) => rule.split(" "));
    const splice = fc
      .tuple(tokens, tokens, fc.nat(12), fc.nat(12))
      .map(([a, b, i, j]) => [...a.slice(0, i), ...b.slice(j)].join(" "));
    const property = fc.property(splice, (rule) => typeof judge(rule).outcome === "string");
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("patterns", () => {
  test("one that would backtrack is matched in one pass", () => {
    expect((compilePattern("^(a+)+$") as Pattern).matches(`${"a".repeat(50_000)}!`)).toBe(false);
  });

  test.each(["(?=a)", "(a)\\1", "a{1001}", "["])("%s is not RE2", (source) => {
    expect(compilePattern(source)).toMatchObject({ tooLarge: false });
  });

  test.each([
    ["long", "a".repeat(20_001)],
    ["rich in classes", `(?i)${"\\pL".repeat(201)}`],
    ["repetitive", `(${"ab".repeat(1000)}){1000}`],
  ])("one that is too %s is refused", (_, source) => {
    expect(compilePattern(source)).toMatchObject({ tooLarge: true });
  });
});
