import type { ByKind } from "../../catalog/by-kind.js";
import { type Spelling, spellingAt } from "../../catalog/spelling.js";

export const SPELLING: ByKind<() => Spelling> = {
  "apiextensions.k8s.io/CustomResourceDefinition": () =>
    spellingAt("spec.versions.*.schema.openAPIV3Schema", schemaSpelling()),
};

function schemaSpelling(): Spelling {
  const extensions = [
    "embedded-resource",
    "int-or-string",
    "list-map-keys",
    "list-type",
    "map-type",
    "preserve-unknown-fields",
    "validations",
  ]
    .map((name) => `x-kubernetes-${name}`)
    .map((name): [string, string] => [name, name.replaceAll("-", "_")]);
  const renames = { default: "_default", enum: "_enum", $ref: "ref", $schema: "schema" };
  const schema: Spelling = { renames: { ...renames, ...Object.fromEntries(extensions) } };
  const each = spellingAt("*", schema);
  // The models leave `items` and `additionalProperties` untyped, so those keep the wire spelling.
  schema.children = {
    not: schema,
    allOf: each,
    anyOf: each,
    oneOf: each,
    properties: each,
    patternProperties: each,
    definitions: each,
  };
  return schema;
}
