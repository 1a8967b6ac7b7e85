import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { CEL_CASES, CEL_SCHEMA, CEL_SELF } from "../support/cel-cases.js";
import { rawRequest } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const expected = Object.entries(CEL_CASES).flatMap(([verdict, rules]) => rules.map((rule) => ({ rule, verdict })));

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

function crdWith(rules: string[]) {
  const spec = { ...CEL_SCHEMA, "x-kubernetes-validations": rules.map((rule, i) => ({ rule, message: `#${i}#` })) };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    metadata: { name: "samples.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Sample", plural: "samples" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

async function post(path: string, body: object): Promise<{ field: string; message: string }[]> {
  const reply = await rawRequest(plane, "POST", path, body);
  expect([201, 422]).toContain(reply.status);
  return reply.body.details?.causes ?? [];
}

test("the server judges each rule as the unit tests say", async () => {
  const rules = expected.map(({ rule }) => rule);
  const refusals = await post(`${CRDS}?dryRun=All`, crdWith(rules));
  const compiled = rules.filter((_, i) => !refusals.some(({ field }) => field.endsWith(`validations[${i}].rule`)));
  expect(await post(CRDS, crdWith(compiled))).toEqual([]);
  const sample = { apiVersion: "example.com/v1", kind: "Sample", metadata: { name: "a" }, spec: CEL_SELF };
  const causes = await eventually(() => post("/apis/example.com/v1/samples?dryRun=All", sample));

  const verdictOn = (rule: string) => {
    if (!compiled.includes(rule)) return "invalid";
    const cause = causes.find(({ message }) => message.endsWith(`#${compiled.indexOf(rule)}#`));
    return !cause ? "passed" : /rule: #/.test(cause.message) ? "error" : "failed";
  };
  expect(rules.map((rule) => ({ rule, verdict: verdictOn(rule) }))).toEqual(expected);
});
