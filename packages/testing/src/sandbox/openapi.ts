// OpenAPI as far as kubectl needs it: to leave validation to the server, and for `explain`.
import { type Catalog, getIn, type JsonObject, type Kind, type ScalarType, type Schema } from "@deploywright/model";
import { versionIn } from "./definition.js";
import { entriesAt, groupsIn, groupVersionKindOf } from "./discovery.js";
import { isNamespaced, pathOf, servedKindOf } from "./route.js";

const GVK = "x-kubernetes-group-version-kind";
const PARAMETERS = ["dryRun", "fieldManager", "fieldValidation"].map((name) => ({
  name,
  in: "query",
  schema: { type: "string" },
}));
const TEXT_OR_NUMBER = { "x-kubernetes-int-or-string": true, oneOf: [{ type: "string" }, { type: "number" }] };
const SCALARS: Readonly<Record<ScalarType | "any", object>> = {
  any: { "x-kubernetes-preserve-unknown-fields": true },
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  number: { type: "number" },
  intOrString: TEXT_OR_NUMBER,
  quantity: TEXT_OR_NUMBER,
  resourceAmount: TEXT_OR_NUMBER,
  bytes: { type: "string", format: "byte" },
  time: { type: "string", format: "date-time" },
  microTime: { type: "string", format: "date-time" },
};

/**
 * Version 2, in the protobuf that kubectl demands, with no types: field 1, `swagger`, is "2.0". kubectl fetches it to
 * check a `List` by itself, passes what it does not find there, and still asks the server for strict validation.
 */
export const EMPTY_V2 = "\x0a\x032.0";

export function openApiIndex(catalog: Catalog): object {
  const paths = [...groupsIn(catalog).values()].flat().map(pathOf);
  return { paths: Object.fromEntries(paths.map((path) => [path, { serverRelativeURL: `/openapi/v3/${path}` }])) };
}

/**
 * The patch operations list no content types. That makes kubectl work out a strategic patch from the types that it
 * was built with, which know `retainKeys`, as our field table does not.
 */
export function openApiDocument(catalog: Catalog, apiVersion: string): object {
  const schemas: Record<string, object> = {};
  const paths: Record<string, object> = {};
  for (const kind of entriesAt(catalog, apiVersion).map(servedKindOf)) {
    const gvk = groupVersionKindOf(kind);
    const path = `/${pathOf(apiVersion)}${isNamespaced(kind) ? "/namespaces/{namespace}" : ""}/${kind.plural}`;
    const operation = { [GVK]: gvk, parameters: PARAMETERS, responses: { 200: { description: "OK" } } };
    paths[path] = { post: operation };
    paths[`${path}/{name}`] = { put: operation, patch: operation };
    schemas[`${apiVersion.replace("/", ".")}.${kind.kind}`] = { ...rootSchema(catalog, kind, schemas), [GVK]: [gvk] };
  }
  return { openapi: "3.0.0", info: { title: "Kubernetes", version: "unversioned" }, paths, components: { schemas } };
}

function rootSchema(catalog: Catalog, kind: Kind, named: Record<string, object>): object {
  const stated = getIn(versionIn(catalog, kind), ["schema", "openAPIV3Schema"]) as JsonObject | undefined;
  if (!stated) return describe(kind.schema, named);
  const metadata = refer(kind.schema.fields.get("metadata")!.schema, named);
  const common = { apiVersion: SCALARS.string, kind: SCALARS.string, metadata };
  return { ...stated, properties: { ...(stated.properties as object), ...common } };
}

function describe(schema: Schema, named: Record<string, object>): object {
  if (schema.type === "list") return { type: "array", items: refer(schema.item, named) };
  if (schema.type === "map") return { type: "object", additionalProperties: refer(schema.value, named) };
  if (schema.type !== "struct") return SCALARS[schema.type];
  const fields = [...schema.fields.values()];
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, refer(field.schema, named)])),
    ...(required.length > 0 && { required }),
    ...(schema.open && SCALARS.any),
  };
}

/** A struct is described once, under its name, as it may contain itself. */
function refer(schema: Schema, named: Record<string, object>): object {
  if (schema.type !== "struct") return describe(schema, named);
  if (!Object.hasOwn(named, schema.name)) Object.assign((named[schema.name] = {}), describe(schema, named));
  return { $ref: `#/components/schemas/${schema.name}` };
}
