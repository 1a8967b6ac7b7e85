import { createCatalog, isLeft, loadCatalog, normalize, unwrap, validate } from "deploywright";
import { buildDeployment } from "deploywright/testing";
import { crdOf, GROUP, objectOf, resourceOf } from "../support/crds.js";
import { faultsOf } from "../support/custom-resource-cases.js";

const catalogOf = (...crds) => unwrap(createCatalog(crds));
const sized = (size: object) => crdOf("Widget", objectOf({ size: { type: "integer", ...size } }));
const widget = (spec: object) => resourceOf("Widget", spec);

function refusalOf(crds) {
  const result = createCatalog(crds);
  if (!isLeft(result)) throw new Error("it was accepted");
  return result.left;
}

describe("a catalog is a value", () => {
  test("two in one process judge the same object each by its own CRD, and the default by neither", () => {
    const small = catalogOf(sized({ default: 1, maximum: 3 }));
    const large = catalogOf(sized({ default: 10, minimum: 5 }));

    for (const catalog of [small, large, small, undefined]) {
      expect(normalize(widget({}), { catalog }).spec).toEqual(catalog ? { size: catalog === small ? 1 : 10 } : {});
      expect(validate(widget({ size: 7 }), { catalog })).toHaveLength(catalog === small ? 1 : 0);
      expect(validate(widget({ size: 2 }), { catalog })).toHaveLength(catalog === large ? 1 : 0);
    }
  });

  test("it keeps its own copy, though it compiles later, and hands out no part of it", () => {
    const crd = crdOf("Widget", objectOf({ tags: { type: "array", items: { type: "string" }, default: ["a"] } }));
    const catalog = catalogOf(crd);
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.tags.default.push("edited");
    normalize(widget({}), { catalog }).spec.tags.push("edited");

    expect(normalize(widget({}), { catalog }).spec).toEqual({ tags: ["a"] });
  });

  test("it has the built-in kinds, and a CRD cannot replace one", () => {
    const impostor = crdOf("Ingress", objectOf({}));
    impostor.spec.group = "networking.k8s.io";
    impostor.metadata.name = "ingresss.networking.k8s.io";
    const ingress = {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: {},
      spec: { ingressClassName: "a" },
    };

    expect(normalize(ingress, { catalog: catalogOf(impostor) }).spec).toEqual(ingress.spec);
  });

  test("of two CRDs with one name the later counts, and two names for one kind are refused", () => {
    const catalog = catalogOf(sized({ default: 1 }), sized({ default: 2 }));
    expect(normalize(widget({}), { catalog }).spec).toEqual({ size: 2 });

    const twin = sized({});
    twin.spec.names.plural = "gadgets";
    twin.metadata.name = `gadgets.${GROUP}`;
    expect(refusalOf([sized({}), twin]).field).toBe("spec.names.kind");
  });

  test("an Either in place of a catalog is named as the mistake", () => {
    expect(() => validate(widget({}), { catalog: createCatalog([]) as any })).toThrow(/unwrap/);
  });

  test("normalize still serves as the callback of map", () => {
    expect([buildDeployment("a"), buildDeployment("b")].map(normalize)[1]).toEqual(normalize(buildDeployment("b")));
  });
});

describe("a bad CRD", () => {
  test("is refused by its own path, with the server's among the causes", () => {
    const error = refusalOf([crdOf("Widget", objectOf({ size: { minimum: 1 }, tags: { type: "array" } }))]);

    expect(error.reason).toBe("Invalid");
    expect(error.field).toBe("spec.versions[0].schema.openAPIV3Schema.properties[spec].properties[size].type");
    expect(error.message).toContain(`widgets.${GROUP}: ${error.field} is required`);
    expect(faultsOf(error.causes)).toEqual([
      "spec.validation.openAPIV3Schema.properties[spec].properties[size].type FieldValueRequired",
      "spec.validation.openAPIV3Schema.properties[spec].properties[tags].items FieldValueRequired",
    ]);
  });

  const rule = (entry: object) => ({ type: "string", "x-kubernetes-validations": [entry] });
  const withSpec = (spec: object) => (crd) => (crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = spec);
  test.each<[string, (crd) => unknown]>([
    ["kind", (crd) => (crd.kind = "ConfigMap")],
    ["apiVersion", (crd) => (crd.apiVersion = "apiextensions.k8s.io/v1beta1")],
    ["metadata.name", (crd) => (crd.metadata.name = "widget")],
    ["spec.scope", (crd) => (crd.spec.scope = "namespaced")],
    ["spec.names.kind", (crd) => delete crd.spec.names.kind],
    ["spec.versions", (crd) => (crd.spec.versions[0].storage = false)],
    ["versions[0].schema.openAPIV3Schema", (crd) => delete crd.spec.versions[0].schema],
    ["scale.specReplicasPath", (crd) => (crd.spec.versions[0].subresources = { scale: { specReplicasPath: "size" } })],
    ["selectableFields[0].jsonPath", (crd) => (crd.spec.versions[0].selectableFields = [{ jsonPath: ".spec.color" }])],
    ["properties[spec].default", withSpec({ type: "integer", minimum: 1, default: 0 })],
    ["properties[spec].pattern", withSpec({ type: "string", pattern: "^(?!admin)" })],
    ["properties[spec].maxLength", withSpec({ type: "string", maxLength: "5" })],
    ["validations[0].reason", withSpec(rule({ rule: "true", reason: "Bad" }))],
    ["items.x-kubernetes-validations[0].rule", withSpec({ type: "array", items: rule({ rule: "self == oldSelf" }) })],
  ])("is refused at %s", (path, damage) => {
    const crd = sized({});
    damage(crd);
    expect(refusalOf([crd]).field.slice(-path.length)).toBe(path);
  });

  test.each([undefined, sized({}), [null], "crds"])("input that is no list of objects is a Left: %#", (input) => {
    expect(refusalOf(input).message).toMatch(/^Expected/);
  });
});

test("client-node's spellings, and a list item without its kind, read as the CRD that they stand for", () => {
  const { apiVersion, kind, ...item } = crdOf(
    "Widget",
    objectOf({
      size: { type: "integer", _default: 1, _enum: [1] },
      free: { x_kubernetes_preserve_unknown_fields: true },
    }),
  );
  const catalog = catalogOf(item);

  expect(normalize(widget({ free: { a: 1 } }), { catalog }).spec).toEqual({ size: 1, free: { a: 1 } });
  expect(faultsOf(validate(widget({ size: 2 }), { catalog }))).toEqual(["spec.size FieldValueNotSupported"]);
});

test("loadCatalog reads every page, and leaves out a CRD that is not structural or lost its names", async () => {
  const conditions = ["NamesAccepted", "Established"].map((type) => ({ type, status: "False" }));
  const pages = [
    { items: [crdOf("Legacy", {}), { ...crdOf("Loser", objectOf({})), status: { conditions } }], continue: "1" },
    { items: [sized({ default: 1 })] },
  ];
  const catalog = await loadCatalog({ list: async (_query, options) => pages[Number(options.continue ?? 0)] } as any);

  const specs = ["Legacy", "Loser", "Widget"].map((kind) => normalize(resourceOf(kind, { a: 1 }), { catalog }).spec);
  expect(specs).toEqual([{ a: 1 }, { a: 1 }, { size: 1 }]);
});
