import { clone, compileRule, DeploywrightError, getOwn, guessPlural, type KubeObject } from "@deploywright/model";
import type { OpenApiSchema } from "../schema/openapi.js";
import { structuralSchemaOf } from "../schema/structural.js";
import type { AnyKindOptions, KindColumn, KindRule } from "./options.js";

export const CRDS = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

export type CrdVersion = { name: string; storage: boolean; schema: { openAPIV3Schema: OpenApiSchema } };

export type Crd = KubeObject & {
  spec: { group: string; scope: string; names: { plural: string; singular: string }; versions: CrdVersion[] };
  status?: { storedVersions?: string[] };
};

/** The rules of metav1.Condition. */
const CONDITIONS: OpenApiSchema = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["type"],
  items: {
    type: "object",
    required: ["type", "status", "reason", "message", "lastTransitionTime"],
    properties: {
      type: { type: "string", maxLength: 316, pattern: "^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?$" },
      status: { type: "string", enum: ["True", "False", "Unknown"] },
      reason: { type: "string", maxLength: 1024, pattern: "^[A-Za-z]([\\w,:]*\\w)?$" },
      message: { type: "string", maxLength: 32_768 },
      lastTransitionTime: { type: "string", format: "date-time" },
      observedGeneration: { type: "integer", format: "int64", minimum: 0 },
    },
  },
};

const READY: KindColumn = { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
const AGE: KindColumn = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** The CRD of a kind. Its first version is the current one. */
export function crdOf(options: AnyKindOptions): Crd {
  const { group, version, kind, scope = "Namespaced", names = {}, columns = [], scale } = options;
  const { plural = guessPlural(kind), singular = kind.toLowerCase() } = names;
  const subject = `Kind ${kind}`;
  const status = statusSchemaOf(
    options.status === undefined ? { type: "object" } : structuralSchemaOf(options.status, subject, "status"),
    subject,
  );

  const current = rootSchemaOf(options, status, subject);
  const scalePaths = Object.values(scale ?? {});
  for (const path of scalePaths) fieldAt(current, path, subject, "scale");
  const typedColumns = columns.map((column) => ({
    ...column,
    type: column.type ?? columnType(current, column, subject),
  }));
  const standard = (column: KindColumn): KindColumn[] =>
    columns.some(({ name }) => name === column.name) ? [] : [column];

  const versionOf = (name: string, schema: OpenApiSchema) => ({
    name,
    served: true,
    storage: name === version,
    schema: { openAPIV3Schema: schema },
    subresources: { status: {}, ...(scale && scalePaths.every((path) => findField(schema, path)) ? { scale } : {}) },
    additionalPrinterColumns: [
      ...standard(READY),
      ...typedColumns.filter(({ jsonPath }) => findField(schema, jsonPath) || !findField(current, jsonPath)),
      ...standard(AGE),
    ],
  });
  const older = Object.entries(options.versions ?? {}).map(([name, old]) => ({
    ...versionOf(name, rootSchemaOf(old, status, `${subject} ${name}`)),
    ...(old.deprecated ? { deprecated: true } : {}),
    ...(typeof old.deprecated === "string" ? { deprecationWarning: old.deprecated } : {}),
  }));
  return clone({
    ...CRDS,
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, listKind: `${kind}List`, ...names, plural, singular },
      versions: [versionOf(version, current), ...older],
    },
  });
}

/** A failure is written before any of the fields is known, so none is required. */
function statusSchemaOf({ required: _, ...schema }: OpenApiSchema, subject: string): OpenApiSchema {
  if (schema.additionalProperties || schema.anyOf || schema.oneOf) {
    const message = `${subject}: status must be one object with fixed fields, as it also holds conditions.`;
    throw new DeploywrightError("Invalid", message, { field: "status" });
  }
  const observedGeneration = { type: "integer", format: "int64" };
  return { ...schema, properties: { ...schema.properties, observedGeneration, conditions: CONDITIONS } };
}

function rootSchemaOf(
  version: { spec: unknown; rules?: readonly KindRule[] },
  status: OpenApiSchema,
  subject: string,
): OpenApiSchema {
  const spec = structuralSchemaOf(version.spec, subject, "spec");
  // A controller can always read `spec`: either it is required, or the server makes one.
  const mayBeEmpty = !(spec.required ?? spec.anyOf ?? spec.oneOf ?? spec.minProperties);
  const hasDefault = spec.default !== undefined || (mayBeEmpty && !version.rules?.some(isAboutWholeSpec));
  const root = clone<OpenApiSchema>({
    type: "object",
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object" },
      spec: hasDefault ? { default: {}, ...spec } : spec,
      status,
    },
    ...(hasDefault ? {} : { required: ["spec"] }),
  });
  for (const { path = "", ...rule } of version.rules ?? []) {
    const field = fieldAt(root, path, subject, "rules");
    const compiled = compileRule(field, rule, { resourceRoot: field === root });
    if (compiled.state === "invalid") {
      const message = `${subject}: the ${compiled.key} at ${path || "the root"} does not compile: ${compiled.message}`;
      throw new DeploywrightError("Invalid", message, { field: path || undefined });
    }
    field["x-kubernetes-validations"] = [...((field["x-kubernetes-validations"] as unknown[] | undefined) ?? []), rule];
  }
  return root;
}

// The server holds a default to its field's rules, and an empty spec may break them.
const isAboutWholeSpec = ({ path }: KindRule): boolean => path === "spec" || path === ".spec";

function findField(root: OpenApiSchema, path: string): OpenApiSchema | undefined {
  let node: OpenApiSchema | undefined = root;
  for (const step of path.match(/\[.*?\]|[^.[]+/g) ?? [])
    node = step.startsWith("[")
      ? (node?.items ?? node?.additionalProperties)
      : (getOwn(node?.properties ?? {}, step) ?? node?.additionalProperties);
  return node;
}

function fieldAt(root: OpenApiSchema, path: string, subject: string, option: string): OpenApiSchema {
  const field = findField(root, path);
  if (field) return field;
  throw new DeploywrightError("Invalid", `${subject}: ${option} names ${path}, which the schema lacks.`, {
    field: path,
  });
}

function columnType(root: OpenApiSchema, { jsonPath }: KindColumn, subject: string): string {
  if (jsonPath.startsWith(".metadata.")) return jsonPath.endsWith("Timestamp") ? "date" : "string";
  const { type = "string", format } = fieldAt(root, jsonPath, subject, "columns");
  if (format === "date-time") return "date";
  return ["integer", "number", "boolean"].includes(type) ? type : "string";
}
