import { createCatalog, isLeft, normalize, unwrap, validate } from "deploywright";
import { crdOf, objectOf, resourceOf } from "../support/crds.js";
import { damage, Dice, generateSchema, generateValue, nodesOf } from "../support/generator/crd-schema.js";

const CASES = Number(process.env.CASES ?? 400);
const TEXT = { type: "string" };

function wrap(levels: number, inner: object, layer: (inner: object) => object): object {
  return levels === 0 ? inner : Array.from({ length: levels }).reduce<object>(layer, inner);
}

const violationsOf = (schema: object, spec: unknown) =>
  validate(resourceOf("Widget", spec), { catalog: unwrap(createCatalog([crdOf("Widget", schema)])) });

describe("a hostile schema is refused at a limit", () => {
  const cycle = objectOf({});
  cycle.properties = { again: cycle };
  const tenEmpty = Array.from({ length: 10 }, () => ({}));

  test.each([
    ["deep nesting", wrap(50_000, TEXT, (a) => objectOf({ a })), /deeper than 100 levels/],
    ["deep junctors", { ...TEXT, not: wrap(50_000, {}, (not) => ({ not })) }, /deeper than 100 levels/],
    ["a cycle", cycle, /cyclic/],
    ["a cycle in a default", { "x-kubernetes-preserve-unknown-fields": true, default: cycle }, /cyclic/],
    ["one node used a billion times", wrap(30, TEXT, (a) => objectOf({ a, b: a })), /200000 nodes/],
    [
      "defaults that expand to a billion",
      wrap(9, TEXT, (a) => ({ type: "array", items: objectOf({ a }), default: tenEmpty })),
      /200000 nodes/,
    ],
  ])("%s", (_, schema, message) => {
    const result = createCatalog([crdOf("Widget", schema)]);
    expect(isLeft(result) && result.left.causes.at(-1).message).toMatch(message);
  });

  test("the deepest that is allowed works", () => {
    expect(
      violationsOf(
        wrap(98, TEXT, (a) => objectOf({ a })),
        wrap(98, [], (a) => ({ a })),
      ),
    ).toHaveLength(1);
  });
});

describe("hostile work on an object is stopped", () => {
  const numbers = Array.from({ length: 5000 }, (_, i) => i);

  test("a pattern that would backtrack", () => {
    expect(violationsOf({ ...TEXT, pattern: "^(a+)+$" }, `${"a".repeat(20_000)}b`)).toMatchObject([{ field: "spec" }]);
  });

  test.each([
    ["a large pattern on a long text", { ...TEXT, pattern: "(a?){1000}b" }, "a".repeat(1e6), /2000000 steps/],
    [
      "many branches on many items",
      { type: "array", items: { type: "integer", allOf: numbers.map(() => ({})) } },
      numbers,
      /2000000 steps/,
    ],
    [
      "a costly comprehension",
      {
        type: "array",
        items: { type: "integer" },
        "x-kubernetes-validations": [{ rule: "self.all(a, self.all(b, self.all(c, a + b + c >= 0)))" }],
      },
      numbers,
      /cost limit/,
    ],
    [
      "a large default in many items",
      { type: "array", items: objectOf({ a: { ...TEXT, default: "a".repeat(1e5) } }) },
      numbers.map(() => ({})),
      /4 MiB/,
    ],
  ])("%s", (_, schema, spec, message) => {
    expect(violationsOf(schema, spec)).toMatchObject([{ message: expect.stringMatching(message) }]);
  });
});

test(`of ${CASES} damaged CRDs each is refused by path, or gives a catalog whose normal forms are stable`, () => {
  const junk = [
    null,
    0,
    -1,
    1.5,
    "",
    "a",
    true,
    [],
    [null],
    [[]],
    {},
    { rule: 1 },
    [{ rule: "(" }],
    [{ rule: "self", fieldPath: "[" }],
  ];
  const keywords = [
    "type",
    "properties",
    "items",
    "required",
    "enum",
    "default",
    "oneOf",
    "not",
    "multipleOf",
    "pattern",
    "format",
  ];
  let accepted = 0;
  for (let seed = 0; seed < CASES; seed++) {
    const dice = new Dice(seed);
    const schema = generateSchema(dice);
    const objects = [1, 2, 3].map(() => resourceOf("Widget", generateValue(dice, schema)));
    const crd = crdOf("Widget", schema);
    const nodes = nodesOf(schema);
    const outline = [crd, crd.spec, crd.spec.names, crd.spec.versions[0]][dice.below(4)];
    if (dice.oneIn(2)) damage(dice, schema);
    if (dice.oneIn(2))
      nodes[dice.below(nodes.length)][dice.pick([...keywords, "x-kubernetes-validations"])] = dice.pick(junk);
    if (dice.oneIn(8))
      outline[dice.pick([...Object.keys(outline), "subresources", "selectableFields"])] = dice.pick(junk);

    const result = createCatalog([crd]);
    expect({ seed, field: isLeft(result) ? result.left.field : "accepted" }).toEqual({
      seed,
      field: expect.any(String),
    });
    if (isLeft(result)) continue;
    accepted++;
    const catalog = result.right;
    for (const object of objects) {
      const normal = normalize(object, { catalog });
      expect(JSON.stringify([seed, normalize(normal, { catalog })])).toBe(JSON.stringify([seed, normal]));
      expect([seed, validate(normal, { catalog, previous: objects[0] })]).toEqual([
        seed,
        validate(object, { catalog, previous: objects[0] }),
      ]);
    }
  }
  expect(Math.min(accepted, CASES - accepted)).toBeGreaterThan(CASES / 5);
});
