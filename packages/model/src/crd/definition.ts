// What a CRD says, and what the server would refuse in it.
import type { ScalePaths } from "../catalog/kind.js";
import { quote } from "../error/printable.js";
import { equal } from "../object/equal.js";
import { getIn, isObject, type JsonObject } from "../object/json.js";
import type { Check } from "../validation/check.js";
import { dnsSubdomainProblem, identifierProblem, kindNameProblem } from "../validation/names.js";
import { type JsonSchema, propertyOf } from "./json-schema.js";
import { type DeeperChecks, SchemaReader } from "./read-schema.js";

const MOST_SELECTABLE_FIELDS = 8;
const SELECTABLE_TYPES = ["string", "boolean", "integer"];

export type CrdVersion = {
  readonly name: string;
  readonly served: boolean;
  readonly storage: boolean;
  readonly schema: JsonSchema;
  readonly hasStatus: boolean;
  readonly scale: ScalePaths | undefined;
  readonly selectableFields: readonly string[];
  /** The warning that the server gives for a deprecated version. */
  readonly deprecation: string | undefined;
};

/** A private copy of what matters in a CRD. */
export type Crd = {
  readonly name: string;
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly namespaced: boolean;
  readonly convertsByWebhook: boolean;
  readonly versions: readonly CrdVersion[];
};

/** Reports what the server would refuse in a CRD's names, versions and schemas, short of compiling any part of them. */
export function checkDefinition(crd: unknown, check: Check): void {
  readDefinition(crd, check);
}

/** Reads untrusted input. The result is of use only if nothing was reported. */
export function readDefinition(input: unknown, check: Check, deeper?: DeeperChecks): Crd {
  const spec = objectAt(input, "spec");
  const at = check.at("spec");
  const group = requiredText(spec, "group", at, groupProblem);
  const scope = requiredText(spec, "scope", at, () => undefined);
  at.oneOf("scope", scope || undefined, ["Cluster", "Namespaced"]);
  const names = readNames(objectAt(spec, "names"), at.at("names"));
  const name = `${names.plural}.${group}`;
  if (getIn(input, ["metadata", "name"]) !== name)
    check.at("metadata", "name").fail(`must be ${quote(name)}: the plural, a dot and the group`);
  if (spec.preserveUnknownFields === true)
    at.at("preserveUnknownFields").fail("may not be true. Use x-kubernetes-preserve-unknown-fields in the schema");
  const versions = readVersions(spec.versions, at.at("versions"), new SchemaReader(deeper), `${group}/`, names.kind);
  const convertsByWebhook = getIn(spec, ["conversion", "strategy"]) === "Webhook";
  return { name, group, ...names, namespaced: scope === "Namespaced", convertsByWebhook, versions };
}

function groupProblem(group: string): string | undefined {
  return dnsSubdomainProblem(group) ?? (group.includes(".") ? undefined : "must be a domain with at least one dot");
}

function readNames(names: JsonObject, check: Check): Pick<Crd, "kind" | "plural" | "shortNames" | "categories"> {
  const plural = requiredText(names, "plural", check, identifierProblem);
  const kind = requiredText(names, "kind", check, kindNameProblem);
  if (names.singular) requiredText(names, "singular", check, identifierProblem);
  if (names.listKind && requiredText(names, "listKind", check, kindNameProblem) === kind)
    check.at("listKind").fail("must differ from kind");
  const identifiers = (field: string): string[] =>
    listAt(names[field], check.at(field)).map((name, index) => {
      check.at(field, index).fail(typeof name === "string" ? identifierProblem(name) : "must be a string");
      return name as string;
    });
  return { plural, kind, shortNames: identifiers("shortNames"), categories: identifiers("categories") };
}

function readVersions(input: unknown, check: Check, reader: SchemaReader, prefix: string, kind: string): CrdVersion[] {
  const inputs = listAt(input, check).map((version) => (isObject(version) ? version : {}));
  const versions = inputs.map((version, index): CrdVersion => {
    const at = check.at(index);
    // The server moves a part that all versions share to the top of the spec, and reports its faults there.
    const serverPath = (field: string, shared = field): string =>
      inputs.every((other) => isSame(other[field], version[field]))
        ? `spec.${shared}`
        : `spec.versions[${index}].${field}`;
    const name = requiredText(version, "name", at, identifierProblem);
    const subresources = objectAt(version, "subresources");
    const hasStatus = subresources.status != null;
    const root = getIn(version, ["schema", "openAPIV3Schema"]);
    const rootAt = at.at("schema", "openAPIV3Schema");
    if (root == null) rootAt.missing();
    const { schema, faults } = reader.read(root ?? { type: "object" }, hasStatus);
    const rootPath = faults.length > 0 ? `${serverPath("schema", "validation")}.openAPIV3Schema` : "";
    for (const { path, reason, message } of faults)
      (path ? rootAt.at(path.slice(1)) : rootAt).report(reason, message, rootPath + path);

    const { deprecated, deprecationWarning } = version;
    const warning =
      typeof deprecationWarning === "string" ? deprecationWarning : `${prefix}${name} ${kind} is deprecated`;
    return {
      name,
      served: version.served === true,
      storage: version.storage === true,
      schema,
      hasStatus,
      scale: readScale(subresources.scale, at.at("subresources", "scale"), () => `${serverPath("subresources")}.scale`),
      selectableFields: readSelectableFields(version.selectableFields, schema, at.at("selectableFields"), () =>
        serverPath("selectableFields"),
      ),
      deprecation: deprecated === true ? warning : undefined,
    };
  });
  if (new Set(versions.map(({ name }) => name)).size < versions.length) check.fail("may not have a name twice");
  if (versions.filter(({ storage }) => storage).length !== 1) check.fail("must have exactly one storage version");
  return versions;
}

function isSame(a: unknown, b: unknown): boolean {
  try {
    return equal(a, b);
  } catch {
    // One is cyclic, which has been reported.
    return false;
  }
}

function readScale(input: unknown, check: Check, serverPath: () => string): ScalePaths | undefined {
  if (!isObject(input)) return undefined;
  const read = (field: string, roots: readonly string[]): string[] => {
    const text = input[field];
    const [before, ...path] = typeof text === "string" ? text.split(".") : [];
    if (!text) check.at(field).missing(undefined, `${serverPath()}.${field}`);
    else if (before !== "" || path.length < 2 || !roots.includes(path[0] as string))
      check.at(field).fail(`must be a path under .${roots.join(" or .")}`, `${serverPath()}.${field}`);
    return path;
  };
  return {
    specReplicasPath: read("specReplicasPath", ["spec"]),
    statusReplicasPath: read("statusReplicasPath", ["status"]),
    labelSelectorPath: input.labelSelectorPath ? read("labelSelectorPath", ["spec", "status"]) : undefined,
  };
}

function readSelectableFields(input: unknown, root: JsonSchema, check: Check, serverPath: () => string): string[] {
  const fields = new Set<string>();
  listAt(input, check).forEach((entry, index) => {
    const text = getIn(entry, ["jsonPath"]);
    const at = check.at(index, "jsonPath");
    const field = (): string => `${serverPath()}[${index}].jsonPath`;
    if (typeof text !== "string" || text === "") return at.missing(undefined, field());
    const [before, ...path] = text.split(".");
    const schema = path.reduce<JsonSchema | undefined>((parent, key) => parent && propertyOf(parent, key), root);
    if (before !== "" || !schema)
      return at.fail("must be the path of a field in the schema, such as .spec.color", field());
    if (path[0] === "metadata") at.fail("may not point into metadata", field());
    if (!SELECTABLE_TYPES.includes(schema.type ?? ""))
      at.fail("must point to a string, a boolean or an integer", field());
    if (fields.has(text.slice(1))) at.report("FieldValueDuplicate", "is used twice", field());
    fields.add(text.slice(1));
  });
  if (fields.size > MOST_SELECTABLE_FIELDS)
    check.report("FieldValueTooMany", `may have at most ${MOST_SELECTABLE_FIELDS} items`, serverPath());
  return [...fields];
}

function objectAt(parent: unknown, field: string): JsonObject {
  const value = getIn(parent, [field]);
  return isObject(value) ? value : {};
}

function listAt(value: unknown, check: Check): unknown[] {
  if (Array.isArray(value)) return [...value];
  if (value != null) check.fail("must be a list");
  return [];
}

function requiredText(
  parent: JsonObject,
  field: string,
  check: Check,
  problemOf: (text: string) => string | undefined,
): string {
  const value = parent[field] ?? "";
  if (value === "") check.at(field).missing();
  else check.at(field).fail(typeof value === "string" ? problemOf(value) : "must be a string");
  return typeof value === "string" ? value : "";
}
