import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { defineKind } from "deploywright/operator";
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
