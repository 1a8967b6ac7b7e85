// A CRD's schema as the `Schema` that reading, planning and field tracking use for every kind.
import { schemalessRoot } from "../catalog/undeclared.js";
import { hashText } from "../object/hash.js";
import { clone } from "../object/json.js";
import { compileType } from "../schema/compile.js";
import {
  type CustomTraits,
  type Field,
  type ScalarType,
  type Schema,
  type StructSchema,
  uniform,
} from "../schema/schema.js";
import { isMetaField, JsonSchema, mapKeysOf, valuesOf } from "./json-schema.js";

const SCALARS: Readonly<Record<string, ScalarType>> = {
  string: "string",
  boolean: "boolean",
  integer: "int64",
  number: "number",
};
const TEXT: Schema = /* @__PURE__ */ uniform({ type: "string" });

let objectMeta: StructSchema | undefined;

/** With a status subresource, `status` is the server's to set, and has no default in a request. */
export function compileRootSchema(root: JsonSchema, name: string, hasStatus: boolean): StructSchema {
  const own = structOf(root, traitsOf(root, false));
  const fields = new Map(own.fields);
  for (const [key, field] of schemalessRoot().fields) if (isMetaField(key)) fields.set(key, field);
  const status = fields.get("status") ?? (own.open ? fieldOf("status", compile(anything(), true), false) : undefined);
  if (status && hasStatus) fields.set("status", { ...status, assigned: true });
  // The planner and managedFields go into an object, whatever its map type.
  return withFields({ ...own, name, atomic: false }, fields);
}

const anything = (): JsonSchema => Object.assign(new JsonSchema(), { nullable: true });

/** `inherited`: a list that preserves unknown fields does so for its items. */
function compile(node: JsonSchema, inherited = false): Schema {
  const custom = traitsOf(node, inherited);
  if (node["x-kubernetes-int-or-string"]) return uniform({ type: "intOrString", custom });
  if (node.items && (node.type ?? "array") === "array") {
    const item = compile(node.items, custom.preservesUnknown);
    const set = node["x-kubernetes-list-type"] === "set";
    return uniform({ type: "list", item, keys: mapKeysOf(node)?.slice().sort(), set, custom });
  }
  const scalar = node.type && SCALARS[node.type];
  if (scalar) return uniform({ type: scalar, custom });
  if (node.additionalProperties !== undefined && !node.properties)
    return uniform({ type: "map", value: compile(valuesOf(node) ?? anything()), atomic: isAtomic(node), custom });
  return node.type || node.properties ? structOf(node, custom) : uniform({ type: "any", custom });
}

function traitsOf(node: JsonSchema, inherited: boolean): CustomTraits {
  const preservesUnknown = inherited || node["x-kubernetes-preserve-unknown-fields"] === true;
  return { nullable: node.nullable === true, default: node.default, preservesUnknown };
}

const isAtomic = (node: JsonSchema): boolean => node["x-kubernetes-map-type"] === "atomic";

function structOf(node: JsonSchema, custom: CustomTraits): StructSchema {
  const fields = new Map<string, Field>();
  const required = new Set(node.required);
  for (const name in node.properties) {
    const property = node.properties[name]!;
    fields.set(name, fieldOf(name, compile(property), required.has(name), property.default));
  }
  if (node["x-kubernetes-embedded-resource"]) {
    for (const name of ["apiVersion", "kind", "metadata"]) {
      const property = node.properties?.[name];
      const schema = name === "metadata" ? embeddedMetadata(property) : TEXT;
      fields.set(name, fieldOf(name, schema, name !== "metadata", property?.default));
    }
  }
  const open = custom.preservesUnknown || node.additionalProperties === true;
  return withFields({ type: "struct", name: "", atomic: isAtomic(node), open, rules: {}, custom }, fields);
}

/** It is read as any object's metadata, whatever the CRD describes of it. Only its defaults count. */
function embeddedMetadata(node: JsonSchema | undefined): StructSchema {
  objectMeta ??= compileType("meta.ObjectMeta", {});
  const fields = new Map(objectMeta.fields);
  for (const [name, field] of fields) {
    const fallback = node?.properties?.[name]?.default;
    if (fallback !== undefined) fields.set(name, { ...field, fill: () => clone(fallback) });
  }
  return withFields(objectMeta, fields);
}

function fieldOf(name: string, schema: Schema, required: boolean, fallback?: unknown): Field {
  return {
    name,
    nameHash: hashText(name),
    schema,
    zeroIsAbsent: false,
    always: false,
    required,
    assigned: false,
    varies: false,
    fill: fallback === undefined ? undefined : () => clone(fallback),
  };
}

function withFields(
  struct: Omit<StructSchema, "fields" | "managedNames" | "defaulted">,
  fields: ReadonlyMap<string, Field>,
): StructSchema {
  const all = [...fields.values()];
  const managedNames = new Map(all.map((field) => [`f:${field.name}`, field]));
  return uniform({ ...struct, fields, managedNames, defaulted: all.filter(({ fill, assigned }) => fill && !assigned) });
}
