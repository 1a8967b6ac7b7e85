import { expect, test } from "@jest/globals";
import { catalogOrBuiltIn, createCatalog, kindsIn, unwrap } from "@deploywright/model";
import { WIDGETS } from "../../../../test/support/widgets.js";
import { groupsIn, resourceList } from "./discovery.js";
import { isNamespaced, servedKindOf, subresourcesOf } from "./route.js";

test("discovery says of each built-in kind what its routes do", () => {
  const catalog = catalogOrBuiltIn(undefined);
  for (const kind of kindsIn(catalog).map(servedKindOf)) {
    const { resources } = resourceList(catalog, kind.apiVersion) as { resources: { name: string }[] };
    expect(resources.filter(({ name }) => name.split("/")[0] === kind.plural)).toMatchObject([
      { kind: kind.kind, namespaced: isNamespaced(kind), shortNames: kind.shortNames },
      ...subresourcesOf(kind).map((subresource) => ({ name: `${kind.plural}/${subresource}` })),
    ]);
  }
});

test("a group's versions are in Kubernetes' order of preference", () => {
  const preferred = ["v10", "v2", "v11beta2", "v3beta1", "v12alpha1", "v11alpha2", "foo1", "foo10"];
  const versions = [...preferred].sort().map((name) => ({ ...WIDGETS.spec.versions[0], name, storage: name === "v2" }));
  const catalog = unwrap(createCatalog([{ ...WIDGETS, spec: { ...WIDGETS.spec, versions } }]));
  expect(groupsIn(catalog).get("example.com")).toEqual(preferred.map((name) => `example.com/${name}`));
});
