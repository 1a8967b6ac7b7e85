import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { defineKind } from "deploywright/operator";
import * as v from "valibot";
import { z } from "zod";
import { rawRequest } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { sampleSchemas, type Spelling } from "../../support/generator/schemas.js";

const COUNT = Number(process.env.DEPLOYWRIGHT_SCHEMAS ?? 20);
let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
}, 240_000);
afterAll(() => plane?.stop());

test.each<Spelling>(["zod", "arktype", "valibot"])(
  "the server takes the CRDs of %s's schemas, and judges as it does",
  async (library) => {
    const group = `${library}.example.com`;
    const samples = sampleSchemas(library, 16, COUNT, 12).map((sample, index) => ({
      ...sample,
      kind: defineKind({
        group,
        version: "v1",
        kind: `Sample${index}`,
        names: { plural: `samples${index}` },
        spec: sample.schema,
      }),
      path: `/apis/${group}/v1/namespaces/default/samples${index}`,
    }));
    for (const { kind } of samples) await plane.client.create(kind.crd);

    const verdicts = { valid: 0, invalid: 0 };
    for (const { kind, path, schema, values } of samples) {
      await eventually(async () => (await rawRequest(plane, "GET", path)).status === 200);
      for (const spec of values) {
        const { value, issues } = await schema["~standard"].validate(structuredClone(spec));
        const { status, body } = await rawRequest(plane, "POST", `${path}?dryRun=All`, {
          ...kind,
          metadata: { name: "a" },
          spec,
        });
        const stored = issues ? undefined : JSON.parse(JSON.stringify(value));
        expect({ path, spec, status, stored: body.spec }).toEqual({ path, spec, status: issues ? 422 : 201, stored });
        verdicts[issues ? "invalid" : "valid"]++;
      }
    }
    expect(Math.min(verdicts.valid, verdicts.invalid)).toBeGreaterThan(COUNT * 2);
  },
  900_000,
);

const inZod = (field: z.ZodType) => z.object({ field });
const inValibot = (field: v.GenericSchema) => toStandardJsonSchema(v.object({ field }));

test.each<[string, any, unknown[], unknown[]]>([
  ["json", inZod(z.json()), [1, { a: [{ b: true }] }], []],
  ["hostname", inZod(z.hostname()), ["my-db-host", "db.shop1", "a.b"], ["-a", "a..b"]],
  ["words", inZod(z.union([z.enum(["auto", "1.x"]), z.int().min(1)])), ["auto", "1.x", 2], ["1ax", "autos", 0]],
  ["zodflags", inZod(z.string().regex(/^a/i).regex(/b$/)), ["Ab"], ["aB"]],
  ["valibotflags", inValibot(v.pipe(v.string(), v.regex(/^a$/iu))), ["A"], ["b"]],
  ["valibottime", inValibot(v.pipe(v.string(), v.isoDateTime())), ["2020-01-01T00:00"], ["2020-01-01"]],
  ["arktime", type({ field: "string.date.iso" }), ["2020-01-01", "2020-01-01T00:00:00Z"], ["soon"]],
  ["arkobject", type({ field: "object" }), [{ a: { b: 1 } }], [1]],
])("the server stores and refuses as the library does: %s", async (plural, spec, valid, invalid) => {
  const kind = defineKind({ group: "odd.example.com", version: "v1", kind: `K${plural}`, names: { plural }, spec });
  await plane.client.create(kind.crd);
  const path = `/apis/odd.example.com/v1/namespaces/default/${plural}`;
  await eventually(async () => (await rawRequest(plane, "GET", path)).status === 200);
  for (const field of [...valid, ...invalid]) {
    const { issues } = await spec["~standard"].validate({ field });
    const { body } = await rawRequest(plane, "POST", `${path}?dryRun=All`, {
      ...kind,
      metadata: { name: "a" },
      spec: { field },
    });
    expect([field, !issues, body.spec ?? body.code]).toEqual(
      valid.includes(field) ? [field, true, { field }] : [field, false, 422],
    );
  }
});
