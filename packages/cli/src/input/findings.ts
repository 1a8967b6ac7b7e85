// What is wrong with manifests, as far as can be told without a server.
import {
  type Catalog,
  catalogOrBuiltIn,
  CRD_KIND,
  DecodeError,
  extendCatalog,
  formatPath,
  groupOf,
  isLeft,
  type Kind,
  kindIn,
  type KubeObject,
  type Position,
  readBySchema,
  validate,
  type Violation,
} from "@deploywright/model";
import { type Manifest, placeOf } from "./manifests.js";

export type Finding = Violation & { readonly manifest: Manifest };

export type Findings = { readonly violations: Finding[]; readonly warnings: Finding[] };

type OwnFindings = { violations: Violation[]; warnings: Violation[] };

type Tree = Record<string | number, unknown>;

const MOST_WRONG_TYPES = 100;

export const isCrd = ({ object }: Manifest): boolean =>
  object.kind === CRD_KIND.kind && object.apiVersion === CRD_KIND.apiVersion;

/** The manifests' own CRDs apply to them, and replace those of `given`. `namespace` is for objects that state none. */
export function findingsOf(manifests: readonly Manifest[], given: Catalog | undefined, namespace?: string): Findings {
  let catalog = catalogOrBuiltIn(given);
  const refusals = new Map<Manifest, readonly Violation[]>();
  for (const manifest of manifests.filter(isCrd)) {
    const extended = extendCatalog(catalog, [manifest.object]);
    if (isLeft(extended)) {
      const { causes, field = "", reason, message } = extended.left;
      refusals.set(manifest, causes?.length ? causes : [{ field, reason, message }]);
    } else catalog = extended.right;
  }

  const all: Findings = { violations: [], warnings: [] };
  const declared = new Map<string, Manifest>();
  const undeclaredKinds = new Set<string>();
  for (const manifest of manifests) {
    const { apiVersion, metadata } = manifest.object;
    const kind = kindIn(catalog, apiVersion, manifest.object.kind);
    const { violations, warnings } = findingsIn(manifest.object, kind, catalog);

    const fields = new Set(violations.map(({ field }) => field));
    violations.push(...(refusals.get(manifest) ?? []).filter(({ field }) => !fields.has(field)));

    const scope = kind.namespaced === false ? "" : metadata.namespace || namespace;
    const key = JSON.stringify([groupOf(apiVersion), kind.kind, scope, metadata.name]);
    const twin = metadata.name ? declared.get(key) : undefined;
    if (twin) {
      const message = `is already declared at ${placeOf(twin)}`;
      violations.push({ field: "metadata.name", reason: "FieldValueDuplicate", message });
    } else declared.set(key, manifest);

    const type = `${apiVersion} ${kind.kind}`;
    if (!kind.hasSchema && !kind.unknown && !undeclaredKinds.has(type)) {
      undeclaredKinds.add(type);
      const message = `there is no CRD for ${type}, so only its metadata is checked. Pass one with --crds`;
      warnings.push({ field: "", reason: "NoSchema", message });
    }
    all.violations.push(...violations.map((violation) => ({ ...violation, manifest })));
    all.warnings.push(...warnings.map((warning) => ({ ...warning, manifest })));
  }
  return all;
}

/** The server stops at the first value of a wrong type. Here each is set aside, so that one run shows everything. */
function findingsIn(input: KubeObject, kind: Kind, catalog: Catalog): OwnFindings {
  if (kind.unknown) return { violations: [{ ...validate(input, { catalog })[0]!, field: "kind" }], warnings: [] };
  const object = structuredClone(input);
  const wrongTypes: Violation[] = [];
  let reading = read(object, kind);
  while (reading instanceof DecodeError && reading.error.code === 400 && wrongTypes.length < MOST_WRONG_TYPES) {
    const { position, message } = reading;
    const parent = position
      .slice(0, -1)
      .reduce((value, step) => (value[step] ?? {}) as Tree, object as unknown as Tree);
    const key = position.at(-1);
    if (key === undefined || parent[key] == null) break;
    const field = formatPath(position);
    const isSecondTry = wrongTypes.at(-1)?.field === field;
    if (!isSecondTry) wrongTypes.push({ field, reason: "FieldValueTypeInvalid", message });
    parent[key] = isSecondTry ? null : likelyMeant(parent[key]);
    reading = read(object, kind);
  }
  const isSetAside = ({ field }: Violation): boolean =>
    wrongTypes.some((wrong) => `${steps(field)}.`.startsWith(`${steps(wrong.field)}.`));
  const violations = [...wrongTypes, ...validate(object, { catalog }).filter((found) => !isSetAside(found))];
  if (reading instanceof DecodeError) return { violations, warnings: [] };
  const warnings = reading.unknownFields.map((position) => ({
    field: formatPath(position),
    reason: "UnknownField",
    message: "is an unknown field, which apply refuses unless your cluster knows it",
  }));
  for (const message of kind.warnings?.(reading.object) ?? []) warnings.push({ field: "", reason: "Warning", message });
  return { violations, warnings };
}

/** Quotes too many or too few. With the value mended, the fields that depend on it are judged fairly. */
function likelyMeant(value: unknown): unknown {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" && /^(?:[1-9]\d*|0|true|false)$/.test(value) ? JSON.parse(value) : null;
}

/** A path without what differs between the server's spelling and ours. */
const steps = (field: string): string => field.replace(/\.?\["?/g, ".").replace(/"?\]/g, "");

function read(input: KubeObject, kind: Kind): { object: KubeObject; unknownFields: Position[] } | DecodeError {
  const unknownFields: Position[] = [];
  try {
    const onUnknown = (position: Position): void => {
      unknownFields.push(position);
    };
    const object = readBySchema(input, kind.schema, { keepAssigned: true, dropUnknown: true, onUnknown });
    return { object: object as KubeObject, unknownFields };
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
