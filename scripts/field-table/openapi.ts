// What the server says of itself: its resources, and the shape of each type.
import type { ControlPlane } from "deploywright/testing";
import { rawRequest } from "../../test/support/cluster.js";

export type Definition = {
  $ref?: string;
  allOf?: Definition[];
  type?: string;
  format?: string;
  default?: unknown;
  properties?: Record<string, Definition>;
  required?: string[];
  items?: Definition;
  additionalProperties?: Definition;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-map-type"?: string;
  "x-kubernetes-patch-merge-key"?: string;
  "x-kubernetes-patch-strategy"?: string;
};
export type Definitions = Map<string, Definition>;

export type ServedResource = {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
  hasScale: true | undefined;
  shortNames: string[] | undefined;
  categories: string[] | undefined;
  isWritable: boolean;
  path: string;
  type: string;
};

type Discovered = Pick<ServedResource, "kind" | "namespaced" | "shortNames" | "categories"> & {
  name: string;
  verbs: string[];
};

/** Types with a JSON form of their own, which OpenAPI leaves open. */
const SPECIAL_TYPES: Record<string, string> = {
  "resource.Quantity": "quantity",
  "intstr.IntOrString": "intOrString",
  "meta.Time": "time",
  "meta.MicroTime": "microTime",
  "meta.FieldsV1": "any",
  "runtime.RawExtension": "any",
  "apiextensions.JSON": "any",
  "apiextensions.JSONSchemaPropsOrStringArray": "any",
  // Validation refuses the list form.
  "apiextensions.JSONSchemaPropsOrArray": "apiextensions.JSONSchemaProps",
  // The kind's rules allow the boolean.
  "apiextensions.JSONSchemaPropsOrBool": "apiextensions.JSONSchemaProps",
};

/** `io.k8s.api.apps.v1.Deployment` is `apps.Deployment`; the core group has no prefix. */
function shortName(name: string): string {
  const short = name.replace(/^.*io\.k8s\.(api|[\w-]+\.pkg(\.apis|\.api|\.util)?)\./, "");
  return short
    .replace(".v1.", ".")
    .replace(/^core\./, "")
    .replace(/^admissionregistration\./, "admission.");
}

/** The type of a list's or map's members, or else the type itself. */
export const elementOf = (type: string): string => type.replace(/^(\[\]|\{\})+/, "");

/** The field table's name for a field's type. */
export function typeOf(field: Definition): string {
  const reference = field.$ref ?? field.allOf?.[0]?.$ref;
  if (reference) return SPECIAL_TYPES[shortName(reference)] ?? shortName(reference);
  if (field.items) return `[]${typeOf(field.items)}`;
  // Every map of quantities is a resource list.
  if (field.additionalProperties)
    return `{}${typeOf(field.additionalProperties).replace("quantity", "resourceAmount")}`;
  if (field.format === "byte") return "bytes";
  return (field.type === "integer" ? field.format : field.type) ?? "any";
}

export async function describeServer(
  plane: ControlPlane,
): Promise<{ resources: ServedResource[]; definitions: Definitions }> {
  const get = async (path: string) => {
    const { body } = await rawRequest(plane, "GET", path, undefined, { accept: "application/json" });
    // The OpenAPI index comes as plain text.
    return typeof body === "string" ? JSON.parse(body) : body;
  };
  const resources: ServedResource[] = [];
  const definitions: Definitions = new Map();
  const groupVersions = Object.keys((await get("/openapi/v3")).paths).filter((path) =>
    /^apis?\/(.*\/)?v\d+$/.test(path),
  );

  for (const groupVersion of groupVersions.sort()) {
    const apiVersion = groupVersion.replace(/^apis?\//, "");
    const schemas = Object.entries<Definition>((await get(`/openapi/v3/${groupVersion}`)).components.schemas);
    for (const [name, definition] of schemas) definitions.set(shortName(name), definition);
    const served: Discovered[] = (await get(`/${groupVersion}`)).resources;
    for (const { name, kind, namespaced, verbs, shortNames, categories } of served) {
      if (name.includes("/") || !verbs.includes("get")) continue;
      const root = schemas.find(([, definition]) =>
        definition["x-kubernetes-group-version-kind"]?.some(
          (of) => of.kind === kind && [of.group, of.version].filter(Boolean).join("/") === apiVersion,
        ),
      );
      if (!root) throw new Error(`OpenAPI does not describe ${apiVersion} ${kind}`);
      resources.push({
        apiVersion,
        kind,
        plural: name,
        namespaced,
        hasStatus: served.some((other) => other.name === `${name}/status`),
        hasScale: served.some((other) => other.name === `${name}/scale`) || undefined,
        shortNames,
        categories,
        isWritable: verbs.includes("create"),
        path: `/${groupVersion}${namespaced ? "/namespaces/default" : ""}/${name}`,
        type: shortName(root[0]),
      });
    }
  }
  return { resources, definitions };
}
