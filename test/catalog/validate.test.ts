import { createCatalog, isLeft, normalize, plan, unwrap, validate } from "deploywright";
import { buildDeployment } from "deploywright/testing";
import { crdOf, GROUP, objectOf, resourceOf } from "../support/crds.js";
import { disagreements, faultsOf } from "../support/custom-resource-cases.js";
import { readVectors } from "../support/vectors.js";

const catalogOf = (...crds) => unwrap(createCatalog(crds));
const widget = (spec: object, more: object = {}) => ({ ...resourceOf("Widget", spec), ...more });
const rules = (...entries: object[]) => ({ "x-kubernetes-validations": entries });
const TEXT = { type: "string" };

test("every recorded write gets the server's normal form, or its fields and reasons", () => {
  const writes = readVectors("custom-resources.cases");
  expect(writes).toHaveLength(343);
  expect(disagreements(writes, catalogOf(...readVectors("custom-resources.crds")))).toEqual([]);
});

test.each(readVectors("formats"))("the format $format takes what the server takes", ({ format, valid, invalid }) => {
  const catalog = catalogOf(crdOf("Widget", { type: "string", format }));
  expect([...valid, ...invalid].filter((text) => validate(widget(text), { catalog }).length === 0)).toEqual(valid);
});

describe("status", () => {
  function catalogWith(subresources: object) {
    const crd = crdOf("Widget", objectOf({ size: { type: "integer" } }), { subresources });
    const root = crd.spec.versions[0].schema.openAPIV3Schema;
    root.properties.status = objectOf({ size: { type: "integer" } });
    Object.assign(root, rules({ rule: "!has(self.status) || self.spec.size >= self.status.size" }));
    return catalogOf(crd);
  }

  test("without a subresource it is data like any other", () => {
    const catalog = catalogWith({});
    const object = widget({ size: 1 }, { status: { size: 2, pruned: 1 } });
    expect(normalize(object, { catalog }).status).toEqual({ size: 2 });
    expect(validate(object, { catalog })).toHaveLength(1);
  });

  test("with one, a create drops it and an update keeps the stored one", () => {
    const catalog = catalogWith({ status: {} });
    const object = widget({ size: 1 }, { status: { size: "many" } });
    expect(normalize(object, { catalog }).status).toBeUndefined();
    expect(validate(object, { catalog })).toEqual([]);
    expect(validate(object, { catalog, previous: widget({ size: 3 }, { status: { size: 2 } }) })).toEqual([
      { field: "<nil>", reason: "FieldValueInvalid", message: expect.stringContaining("self.status.size") },
    ]);
  });

  test("a count that the scale subresource reads may not be negative", () => {
    const catalog = catalogWith({ scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } });
    expect(faultsOf(validate(widget({ size: -1 }), { catalog }))).toEqual([".spec.size FieldValueInvalid"]);
  });
});

describe("versions", () => {
  function twoVersions(conversion?: object) {
    const crd = crdOf("Widget", objectOf({ old: TEXT, both: TEXT }), { storage: false });
    const [stored] = crdOf("Widget", objectOf({ both: { ...TEXT, default: "new" } }), { name: "v2" }).spec.versions;
    crd.spec.versions.push(stored, { ...stored, name: "v3", served: false, storage: false });
    return catalogOf({ ...crd, spec: { ...crd.spec, conversion } });
  }

  test("an object also passes through the storage version's schema, unless a webhook converts it", () => {
    expect(normalize(widget({ old: "a" }), { catalog: twoVersions() }).spec).toEqual({ both: "new" });
    expect(normalize(widget({ old: "a" }), { catalog: twoVersions({ strategy: "Webhook" }) }).spec).toEqual({
      old: "a",
    });
  });

  test("one that is not served is an unknown kind", () => {
    expect(validate(widget({}, { apiVersion: `${GROUP}/v3` }), { catalog: twoVersions() })).toEqual([
      { field: "", reason: "UnknownKind", message: expect.stringContaining(`Widget in ${GROUP}/v2?`) },
    ]);
  });
});

test("a cluster-scoped kind has no namespace", () => {
  const crd = crdOf("Widget", objectOf({}));
  crd.spec.scope = "Cluster";
  expect(normalize(widget({}), { catalog: catalogOf(crd) }).metadata).toEqual({ name: "a" });
});

test("any key is data: an underscore is no spelling, and __proto__ reaches no prototype", () => {
  const properties = JSON.parse(
    '{"id":{"type":"string"},"__proto__":{"type":"object","default":{}},"toString":{"type":"integer","default":1}}',
  );
  const catalog = catalogOf(crdOf("Widget", objectOf(properties, { required: ["valueOf"] })));
  const object = widget({ _id: "pruned", constructor: 1 });

  expect(JSON.stringify(normalize(object, { catalog }).spec)).toBe('{"__proto__":{},"toString":1}');
  expect(faultsOf(validate(object, { catalog }))).toEqual(["spec.valueOf FieldValueRequired"]);
});

test("a stored item of the wrong type does not fail a rule that never reads it", () => {
  const catalog = catalogOf(crdOf("Widget", { type: "array", items: TEXT, ...rules({ rule: "size(self) == 2" }) }));
  expect(validate(widget([1, "a"]), { catalog, previous: widget([1, "a"]) })).toEqual([]);
});

test("a rule that we cannot run is skipped, and the others still hold", () => {
  const catalog = catalogOf(
    crdOf("Widget", { ...TEXT, ...rules({ rule: "self.laterFunction()" }, { rule: "self != 'b'" }) }),
  );
  expect(["a", "b"].map((spec) => validate(resourceOf("Widget", spec), { catalog }).length)).toEqual([0, 1]);
});

describe("built-in kinds", () => {
  const web = buildDeployment("web");

  test("have the server's paths and reasons, and a plan's error carries them all", () => {
    const containers = Array.from({ length: 7 }, (_, i) => ({ name: `c${i}` }));
    const desired = { ...web, spec: { ...web.spec, template: { ...web.spec.template, spec: { containers } } } };
    const violations = validate(desired);
    const planned = plan(desired, undefined);

    expect(faultsOf(violations)).toEqual(
      containers.map((_, i) => `spec.template.spec.containers[${i}].image FieldValueRequired`),
    );
    expect(isLeft(planned) && planned.left).toMatchObject({
      field: "spec.template.spec.containers[name=c0].image",
      causes: violations,
    });
  });

  test("previous makes it an update", () => {
    const secret = (type: string) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, type });
    expect(validate(secret("b"))).toEqual([]);
    expect(validate(secret("b"), { previous: secret("a") })).toMatchObject([{ field: "type" }]);
    expect(() => validate(secret("b"), { previous: web })).toThrow(/previous is not a Secret/);
  });

  test("a name may be left to generateName", () => {
    expect(validate({ ...web, metadata: { generateName: "web-" } })).toEqual([]);
    expect(validate({ ...web, metadata: { generateName: "Web_" } })).not.toEqual([]);
  });

  test("what cannot be decoded is one violation, which names the field", () => {
    expect(validate({ ...web, spec: { replicas: "3" } })).toEqual([
      { field: "", reason: "BadRequest", message: expect.stringContaining("spec.replicas must be") },
    ]);
    expect(validate(null as any)).toMatchObject([{ reason: "BadRequest" }]);
  });

  test.each([
    ["apps/v1", "deployment", "Deployment in apps/v1"],
    ["apps/v1", "Deploymnet", "Deployment in apps/v1"],
    ["v1", "configmaps", "ConfigMap in v1"],
    ["extensions/v1beta1", "Ingress", "Ingress in networking.k8s.io/v1"],
    ["autoscaling/v2beta2", "HorizontalPodAutoscaler", "HorizontalPodAutoscaler in autoscaling/v2"],
  ])("%s %s cannot exist, and the nearest kind is named", (apiVersion, kind, nearest) => {
    const message = `${apiVersion} has no kind ${kind}. Did you mean ${nearest}?`;
    expect(validate({ apiVersion, kind, metadata: { name: "a" } })).toEqual([
      { field: "", reason: "UnknownKind", message },
    ]);
  });

  test("the names of an undeclared kind are its server's business", () => {
    expect(
      validate({ apiVersion: "image.openshift.io/v1", kind: "ImageStreamTag", metadata: { name: "web:latest" } }),
    ).toEqual([]);
  });
});
