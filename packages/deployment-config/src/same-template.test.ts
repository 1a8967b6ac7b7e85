import { expect, test } from "@jest/globals";
import { equalBySchema, podTemplateSchema, readBySchema, type Schema } from "@deploywright/model";
import { isSameTemplate } from "./same-template.js";

const SPELLINGS: Record<string, unknown[]> = {
  string: ["", "a"],
  boolean: [false, true],
  int32: [0, 1],
  int64: [0, 1],
  intOrString: [0, 1, "a"],
  quantity: [0, "0", "1Gi", 2 ** 30, "100u", "1m"],
  resourceAmount: [0, "0", "1Gi", 2 ** 30, "100u", "1m"],
  time: ["2030-01-01T01:00:00+01:00", "2030-01-01T00:00:00Z", "2031-01-01T00:00:00Z"],
  any: [],
};

/** For each place in a schema, the templates that differ only there. */
function* variants(schema: Schema, wrap: (value: unknown) => unknown): Generator<unknown[]> {
  const own = schema.type === "list" ? [[]] : (SPELLINGS[schema.type] ?? [{}]);
  yield [null, ...own].map(wrap);
  if (schema.type === "list") yield* variants(schema.item, (value) => wrap([value]));
  if (schema.type === "map") yield [wrap({}), wrap({ key: null })];
  if (schema.type === "map") yield* variants(schema.value, (value) => wrap({ key: value }));
  if (schema.type !== "struct") return;
  for (const field of schema.fields.values()) yield* variants(field.schema, (value) => wrap({ [field.name]: value }));
}

function byTable(a: unknown, b: unknown): boolean {
  const [left, right] = [a, b].map((input) => {
    const template: any = readBySchema(input ?? {}, podTemplateSchema(), { withoutDefaults: true });
    return { ...template, spec: { securityContext: {}, ...template.spec } };
  });
  return equalBySchema(left, right, podTemplateSchema());
}

test("it agrees with the field table on every field of a template", () => {
  const pairs = [...variants(podTemplateSchema(), (template) => template)].flatMap((templates) =>
    templates.flatMap((a, index) => templates.slice(0, index).map((b) => [a, b])),
  );
  expect(pairs.length).toBeGreaterThan(2000);
  expect(pairs.filter(([a, b]) => isSameTemplate(a, b) !== byTable(a, b)).map((pair) => JSON.stringify(pair))).toEqual(
    [],
  );
});

test.each<[object, object, boolean]>([
  [{ serviceAccount: "a" }, { serviceAccountName: "a" }, true],
  [{ serviceAccount: "b", serviceAccountName: "a" }, { serviceAccountName: "a" }, true],
  [{ volumes: [{ name: "a" }] }, { volumes: [{ name: "a", emptyDir: {} }] }, true],
  [{ novel: { a: 1 } }, { novel: { a: 2 } }, false],
  [{ overhead: { cpu: "much" } }, { overhead: { cpu: "more" } }, false],
])("%j and %j are the same: %s", (a, b, isSame) => {
  expect(isSameTemplate({ spec: a }, { spec: b })).toBe(isSame);
});
