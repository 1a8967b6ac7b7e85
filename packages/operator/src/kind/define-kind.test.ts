import { expect, test } from "@jest/globals";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { createCatalog, unwrap, validate } from "deploywright";
import { defineKind } from "deploywright/operator";
import * as v from "valibot";
import { z } from "zod";

const names = { group: "example.com", version: "v1", kind: "Policy" };
const metadata = { namespace: "default", name: "a" };
const versionOf = (options) => defineKind({ ...names, ...options }).crd.spec.versions[0];
const fieldOf = (field) =>
  versionOf({ spec: z.object({ field }) }).schema.openAPIV3Schema.properties.spec.properties.field;
const refusedFields = (Kind, spec, previous?) =>
  validate({ ...Kind, metadata, spec }, { catalog: unwrap(createCatalog([Kind.crd])), previous })
    .map(({ field }) => field)
    .filter((field) => field.startsWith("spec"));

test("a definition is a query, and spreads into an object with nothing else", () => {
  const Policy = defineKind({ ...names, spec: z.object({}), names: { shortNames: ["pol"] } });
  expect(JSON.stringify({ ...Policy })).toBe('{"apiVersion":"example.com/v1","kind":"Policy"}');
  expect(Policy.crd).toMatchObject({
    metadata: { name: "policies.example.com" },
    spec: { scope: "Namespaced", names: { shortNames: ["pol"] } },
  });
});

test("build fills in defaults at every depth, and leaves its input alone", () => {
  const item = z.object({ weight: z.int().default(1) });
  const Policy = defineKind({
    ...names,
    spec: z.object({ items: z.array(item), byName: z.record(z.string(), item), one: item.prefault({}) }),
  });
  const spec = { items: [{}], byName: { a: {} } };
  expect(Policy.build(metadata, spec).spec).toEqual({
    items: [{ weight: 1 }],
    byName: { a: { weight: 1 } },
    one: { weight: 1 },
  });
  expect(spec.items).toEqual([{}]);
});

test("spec is required, unless the server can make one", () => {
  expect(versionOf({ spec: z.object({ a: z.string() }) }).schema.openAPIV3Schema.required).toEqual(["spec"]);
  expect(
    versionOf({ spec: z.object({ a: z.int().default(1) }) }).schema.openAPIV3Schema.properties.spec.default,
  ).toEqual({});
});

test("only the status's top-level fields become optional", () => {
  const { status } = versionOf({ spec: z.object({}), status: z.object({ at: z.object({ host: z.string() }) }) }).schema
    .openAPIV3Schema.properties;
  expect([status.required, status.properties.at.required]).toEqual([undefined, ["host"]]);
  expect(Object.keys(status.properties)).toEqual(["at", "observedGeneration", "conditions"]);
});

const shared = z.object({ a: z.string() }).meta({ id: "Shared" });
test.each([
  ["any JSON", z.unknown(), { "x-kubernetes-preserve-unknown-fields": true, nullable: true }],
  ["a loose object", z.looseObject({}), { type: "object", "x-kubernetes-preserve-unknown-fields": true }],
  ["a nullable enum", z.enum(["a"]).nullable(), { type: "string", allOf: [{ enum: ["a"] }], nullable: true }],
  ["literals", z.union([z.literal(1), z.literal(3)]), { type: "number", enum: [1, 3] }],
  ["a positive number", z.number().positive(), { type: "number", minimum: 0, exclusiveMinimum: true }],
  ["a URL", z.url(), { type: "string", format: "uri" }],
  ["a description", z.string().describe("Why"), { type: "string", description: "Why" }],
  ["a refinement", z.string().refine((text) => text > "a"), { type: "string" }],
  ["two patterns", z.string().regex(/a/).regex(/b/), { type: "string", allOf: [{ pattern: "a" }, { pattern: "b" }] }],
  ["a named schema", shared, { type: "object", properties: { a: { type: "string" } }, required: ["a"] }],
  [
    "keys from an enum",
    z.partialRecord(z.enum(["a"]), z.string()),
    { type: "object", properties: { a: { type: "string" } } },
  ],
  [
    "Kubernetes' own keywords",
    z.array(z.string()).meta({ "x-kubernetes-list-type": "set" }),
    { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" },
  ],
])("%s", (_, schema, expected) => {
  expect(fieldOf(schema)).toEqual(expected);
});

const tree = z.object({
  get children() {
    return z.array(tree);
  },
});
test.each([
  ["spec.a.b", /cannot be stored: Date/, z.object({ a: z.object({ b: z.date() }) })],
  ["spec.a.b", /JSON has no date/, type({ a: { b: "Date" } })],
  ["spec.a", /cannot be stored/, toStandardJsonSchema(v.object({ a: v.bigint() }))],
  ["spec.a[*]", /tuple/, z.object({ a: z.array(z.tuple([z.string(), z.int()])) })],
  ["spec.a.children[*]", /contains itself/, z.object({ a: tree })],
  ["spec.a", /choice of object or string/, z.object({ a: z.union([z.string(), z.object({})]) })],
  ["spec.a", /only with an integer/, z.object({ a: z.union([z.string(), z.number()]) })],
  [
    "spec.a",
    /"x", which differs/,
    z.object({ a: z.union([z.object({ x: z.string() }), z.object({ x: z.boolean() })]) }),
  ],
  [
    "spec.a",
    /default in only some/,
    z.object({ a: z.union([z.object({ x: z.int().default(1) }), z.object({ y: z.int() })]) }),
  ],
  ["spec.a", /not RE2/, z.object({ a: z.string().regex(/(?!x)/) })],
  ["spec.a", /rules for its keys/, z.object({ a: z.record(z.string().min(1), z.string()) })],
  ["spec", /fixed fields and a schema for all others/, z.object({ a: z.string() }).catchall(z.int())],
  ["spec", /must be an object/, z.string()],
  ["spec", /Standard JSON Schema/, v.object({})],
])("refuses %s: %s", (field, message, spec) => {
  expect(() => defineKind({ ...names, spec })).toThrow(
    expect.objectContaining({ reason: "Invalid", field, message: expect.stringMatching(message) }),
  );
});

test.each([
  [/rules names spec\.sise/, { rules: [{ path: "spec.sise", rule: "true" }] }],
  [/columns names \.spec\.sise/, { columns: [{ name: "Size", jsonPath: ".spec.sise" }] }],
  [/scale names \.status\.size/, { scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } }],
  [/rule at spec does not compile.*sise/, { rules: [{ path: "spec", rule: "self.sise > 0" }] }],
  [/rule at the root does not compile/, { rules: [{ rule: "self.spec.size >" }] }],
  [/group/, { group: "nodots" }],
  [/default/, { spec: z.object({ size: z.int().min(1).default(0) }) }],
  [/needs the functions up and down/, { versions: { v0: { spec: z.object({}) } } }],
])("refuses at definition: %s", (message, options) => {
  expect(() => defineKind({ ...names, spec: z.object({ size: z.int() }), ...options })).toThrow(message);
});

test("rules stand at their paths, and columns take their field's type", () => {
  const Policy = defineKind({
    ...names,
    spec: z.object({ size: z.int(), users: z.array(z.string().max(9)).max(9) }),
    rules: [
      { path: "spec.size", rule: "self >= oldSelf" },
      { path: "spec.users[*]", rule: "self != 'root'" },
    ],
    columns: [{ name: "Size", jsonPath: ".spec.size" }],
  });
  const previous = Policy.build(metadata, { size: 2, users: [] });
  expect(refusedFields(Policy, { size: 1, users: ["a", "root"] }, previous).sort()).toEqual([
    "spec.size",
    "spec.users[1]",
  ]);
  expect(Policy.crd.spec.versions[0].additionalPrinterColumns.map(({ name, type }) => `${name} ${type}`)).toEqual([
    "Ready string",
    "Size integer",
    "Age date",
  ]);
});
