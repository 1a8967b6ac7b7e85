import { expect, test } from "@jest/globals";
import { refOf } from "@deploywright/model";
import { createMemoryClient } from "../memory-client.js";

const crd = (kind: string) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: "example.com",
    scope: "Cluster",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { of: { type: "string", default: kind } } } },
      },
    ],
  },
});

test.each([1, 100])("CRDs that come and go at once all take effect, with a history of %i", async (historyLimit) => {
  const client = createMemoryClient({ historyLimit });
  const defaultOf = async (kind: string) =>
    (await client.dryRun("create", { apiVersion: "example.com/v1", kind, metadata: { name: "a" } } as any)).object.of;
  await client.create(crd("First"));
  expect(await defaultOf("First")).toBe("First");

  const kinds = ["Second", "Third", "Fourth"];
  await Promise.all(kinds.map((kind) => client.create(crd(kind))));
  expect(await Promise.all(kinds.map(defaultOf))).toEqual(kinds);

  await client.delete(refOf(crd("Third")));
  expect(await Promise.all(kinds.map(defaultOf))).toEqual(["Second", undefined, "Fourth"]);
});
