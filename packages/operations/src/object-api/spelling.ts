import { clone, groupOf, isObject, type JsonObject, type KubeObject } from "@deploywright/model";

/** Where client-node's models rename fields: `renames` here, and more under `children`. "*" is every item or entry. */
type Spelling = { renames?: Record<string, string>; children?: Record<string, Spelling> };

function at(path: string, spelling: Spelling): Spelling {
  return path.split(".").reduceRight((inner, key) => ({ children: { [key]: inner } }), spelling);
}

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
  const each = at("*", schema);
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

function deviceSpelling(): Spelling {
  const children = {
    attributes: at("*", { renames: { int: "_int" } }),
    capacity: at("*.requestPolicy", { renames: { default: "_default" } }),
  };
  return { children: { ...children, basic: { children } } };
}

function spellingOf({ apiVersion, kind }: KubeObject): Spelling | undefined {
  switch (`${groupOf(apiVersion)}/${kind}`) {
    case "networking.k8s.io/NetworkPolicy":
      return at("spec.ingress.*", { renames: { from: "_from" } });
    case "/LimitRange":
      return at("spec.limits.*", { renames: { default: "_default" } });
    case "apiextensions.k8s.io/CustomResourceDefinition":
      return at("spec.versions.*.schema.openAPIV3Schema", schemaSpelling());
    case "resource.k8s.io/ResourceSlice":
      return at("spec.devices.*", deviceSpelling());
    default:
      return undefined;
  }
}

/** A copy of wire JSON with the field names that client-node's serializer looks for. */
export const toModelSpelling = (object: KubeObject): KubeObject => respelled(object, false);

/** A copy with the field names of the wire. */
export const toWireSpelling = (object: KubeObject): KubeObject => respelled(object, true);

function respelled(object: KubeObject, toWire: boolean): KubeObject {
  const copy = clone(object);
  respell(copy, spellingOf(copy), toWire);
  return copy;
}

function respell(value: unknown, spelling: Spelling | undefined, toWire: boolean): void {
  if (spelling === undefined || typeof value !== "object" || value === null) return;
  for (const [key, inner] of Object.entries(spelling.children ?? {})) {
    const children = key === "*" ? Object.values(value) : [(value as JsonObject)[key]];
    for (const child of children) respell(child, inner, toWire);
  }
  if (!isObject(value)) return;
  for (const [wire, model] of Object.entries(spelling.renames ?? {})) {
    const [from, to] = toWire ? [model, wire] : [wire, model];
    if (!Object.hasOwn(value, from)) continue;
    value[to] = value[from];
    delete value[from];
  }
}
