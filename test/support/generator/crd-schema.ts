// Seeded schemas, and values that mostly fit them.
import { scramble } from "../../../packages/model/src/object/hash.js";

export class Dice {
  private state: number;

  constructor(seed: number) {
    this.state = scramble(seed + 1);
  }

  below(count: number): number {
    return (scramble((this.state += 0x9e3779b9 | 0)) >>> 0) % count;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(options: readonly T[]): T {
    return structuredClone(options[this.below(options.length)]!);
  }
}

const KEYS = ["a", "b", "_a", "constructor"];
const SCALARS = {
  string: ["", "a", "ab", "b😀", "2024-02-29", "abcdefghijk"],
  integer: [0, 1, 2, 3, 6, -1],
  number: [0, 1, 1.5, 0.3, 4, -2.5],
  boolean: [true, false],
};
const STRAYS = [null, "a", 1, 1.5, true, [], [{ a: 1 }], {}, { a: 1 }];
const CONSTRAINTS = {
  string: [{ minLength: 1 }, { maxLength: 2 }, { pattern: "^a" }, { enum: ["a", "ab"] }, { format: "date" }],
  integer: [{ minimum: 1 }, { maximum: 2, exclusiveMaximum: true }, { multipleOf: 3 }, { enum: [1, 2] }],
  number: [{ minimum: 0, exclusiveMinimum: true }, { maximum: 1.5 }, { multipleOf: 2 }, { multipleOf: 1.5 }],
  boolean: [{ enum: [true] }],
  array: [{ minItems: 1 }, { maxItems: 2 }],
  object: [{ minProperties: 2 }, { maxProperties: 2 }, { required: ["a"] }, { required: ["b"] }],
};
const RULES = { string: "self != 'ab'", integer: "6 / self != 3", boolean: "self", array: "size(self) != 2" };

/** A schema that the server accepts. */
export function generateSchema(dice: Dice, depth = 3, isCorrelated = true): any {
  const schema = generateShape(dice, depth, isCorrelated);
  if (!schema.type) return schema;
  if (dice.oneIn(5)) schema.nullable = true;
  if (schema.type in SCALARS && dice.oneIn(4)) return { ...schema, default: dice.pick(SCALARS[schema.type]) };
  while (dice.oneIn(3)) Object.assign(schema, dice.pick(CONSTRAINTS[schema.type]));
  if (dice.oneIn(6)) schema[dice.pick(["allOf", "anyOf", "oneOf"])] = [branchOf(dice, schema), branchOf(dice, schema)];
  if (dice.oneIn(20)) schema.not = branchOf(dice, schema);

  const rules = [];
  if (schema.type === "string") schema.maxLength ??= 10;
  if (RULES[schema.type] && !schema.format && hasCelType(schema) && dice.oneIn(4))
    rules.push({ rule: RULES[schema.type] });
  if (schema.properties?.a.type in SCALARS && dice.oneIn(4))
    rules.push({ rule: "has(self.a)", fieldPath: ".a", reason: "FieldValueForbidden" });
  if (isCorrelated && ["integer", "boolean"].includes(schema.type) && dice.oneIn(6))
    rules.push({ rule: "self == oldSelf" });
  if (rules.length > 0) schema["x-kubernetes-validations"] = rules;
  return schema;
}

function hasCelType({ type, items, additionalProperties }: any): boolean {
  const inner = items ?? additionalProperties;
  return Boolean(type) && (inner === undefined || hasCelType(inner));
}

function generateShape(dice: Dice, depth: number, isCorrelated: boolean): any {
  const child = (correlated = isCorrelated) => generateSchema(dice, depth - 1, correlated);
  const preserving = dice.oneIn(6) ? { "x-kubernetes-preserve-unknown-fields": true } : {};
  switch (depth === 0 ? dice.below(4) : dice.below(12)) {
    case 0:
      return dice.pick([
        { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, { type: "string" }] },
        { "x-kubernetes-int-or-string": true, pattern: "^a" },
        { "x-kubernetes-preserve-unknown-fields": true },
        { type: "object", additionalProperties: true },
      ]);
    case 1:
    case 2:
    case 3:
      return { type: dice.pick(Object.keys(SCALARS)) };
    case 4:
      return { type: "array", maxItems: 4, items: child(false), ...preserving };
    case 5:
      return { type: "array", maxItems: 4, items: { type: "integer", minimum: 1 }, "x-kubernetes-list-type": "set" };
    case 6:
    case 7: {
      const key = dice.oneIn(2) ? { type: "integer", default: 1 } : { type: "integer" };
      const items = { type: "object", properties: { a: key, b: child() }, required: ["a"] };
      return {
        type: "array",
        maxItems: 4,
        items,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["a"],
      };
    }
    case 8:
      return { type: "object", maxProperties: 4, additionalProperties: child() };
    default:
      return { type: "object", properties: { a: child(), b: child(), [dice.pick(KEYS)]: child() }, ...preserving };
  }
}

function branchOf(dice: Dice, schema: any): object {
  const inner = schema.properties?.a;
  const branch = dice.pick<object>(CONSTRAINTS[schema.type]);
  return inner?.type && dice.oneIn(2) ? { ...branch, properties: { a: branchOf(dice, inner) } } : branch;
}

export function generateValue(dice: Dice, schema: any): unknown {
  if (!schema?.type || dice.oneIn(14)) return dice.pick(STRAYS);
  if (schema.type in SCALARS) return dice.pick(SCALARS[schema.type]);
  if (schema.type === "array") return Array.from({ length: dice.below(4) }, () => generateValue(dice, schema.items));
  const keys = KEYS.filter((key) =>
    schema.properties && Object.hasOwn(schema.properties, key) ? !dice.oneIn(4) : dice.oneIn(4),
  );
  return Object.fromEntries(keys.map((key) => [key, generateValue(dice, schemaAt(schema, key))]));
}

const schemaAt = (schema: any, key: string) =>
  Object.hasOwn(schema?.properties ?? {}, key) ? schema.properties[key] : schema?.additionalProperties;

/** The value with few parts changed, or none, so that ratcheting has something to let through. */
export function generateEdit(dice: Dice, value: any, schema: any): unknown {
  if (dice.oneIn(6)) return generateValue(dice, schema);
  if (typeof value !== "object" || value === null || dice.oneIn(4)) return value;
  if (!Array.isArray(value))
    return Object.fromEntries(
      Object.keys(value).map((key) => [key, generateEdit(dice, value[key], schemaAt(schema, key))]),
    );
  const items = value.map((item) => generateEdit(dice, item, schema?.items));
  return dice.oneIn(3) ? items.reverse() : items;
}

const KEYWORDS: Record<string, unknown[]> = {
  type: [undefined, "object", "array", "string", "null", "int"],
  items: [undefined, { type: "string" }, { type: "object" }, { type: "string", nullable: true }, [{ type: "string" }]],
  properties: [undefined, { metadata: { type: "string" } }, { kind: { type: "integer" } }, { a: {} }],
  additionalProperties: [true, false, { type: "string" }],
  description: ["text"],
  nullable: [true],
  default: [1, "a", {}, [], { unknown: 1 }],
  required: [undefined, ["c"]],
  pattern: ["(", "(?=a)", "(a)\\1", "a{1001}", "(?i)a", "(?P<n>a)", "[[:alpha:]]", "\\pL"],
  uniqueItems: [true, false],
  $ref: ["#/a"],
  patternProperties: [{ a: { type: "string" } }],
  anyOf: [
    [{ type: "string" }],
    [{ type: "integer" }, { type: "string" }],
    [{ properties: { c: {} } }],
    [{ default: 1 }],
  ],
  allOf: [[{ anyOf: [{ type: "integer" }, { type: "string" }] }], [{ description: "text" }], [{ items: {} }]],
  not: [{ nullable: true }, { properties: { metadata: {} } }],
  "x-kubernetes-preserve-unknown-fields": [true, false],
  "x-kubernetes-embedded-resource": [true],
  "x-kubernetes-int-or-string": [true],
  "x-kubernetes-list-type": [undefined, "set", "map", "atomic", "bag"],
  "x-kubernetes-list-map-keys": [undefined, ["a"], ["b"], ["a", "a"]],
  "x-kubernetes-map-type": ["atomic", "granular", "loose"],
};

/** Every node of a schema, junctors' branches included. */
export function nodesOf(schema: any): any[] {
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) return [];
  const { properties, items, additionalProperties, not, allOf, anyOf, oneOf } = schema;
  const children = [Object.values(properties ?? {}), items, additionalProperties, not, allOf, anyOf, oneOf].flat();
  return [schema, ...children.flatMap(nodesOf)];
}

/** Sets one keyword of one node, which more often than not makes the schema one that the server refuses. */
export function damage(dice: Dice, schema: any): void {
  const nodes = nodesOf(schema);
  const keyword = dice.pick(Object.keys(KEYWORDS));
  nodes[dice.below(nodes.length)][keyword] = dice.pick(KEYWORDS[keyword]!);
}
