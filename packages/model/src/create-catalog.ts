// CEL and RE2 come into a program through this file alone.
import { type Catalog, type Definition, withDefinitions } from "./catalog/catalog.js";
import { fieldError } from "./catalog/read.js";
import { wordFindings } from "./catalog/violations.js";
import { checkDefault } from "./crd/check-default.js";
import { readDefinition } from "./crd/definition.js";
import { toDefinition } from "./crd/kind.js";
import { patternProblem } from "./crd/patterns.js";
import { DeploywrightError } from "./error/error.js";
import { attempt, type Result } from "./error/result.js";
import { catalogOrBuiltIn } from "./kinds/catalog.js";
import { isObject } from "./object/json.js";
import type { ObjectInput } from "./object/object.js";
import { dottedPath } from "./path/path.js";
import { Check, type Finding } from "./validation/check.js";

/** The kind of the objects that a catalog is made of. */
export const CRD_KIND = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" } as const;

/**
 * The built-in kinds, plus those of these CustomResourceDefinitions. Of two with one name, the later counts.
 *
 * Guarantees: a CRD that the server would refuse for its names, versions or schema, such as one that is not structural,
 * is an `Invalid` error that names the path. The catalog keeps its own copy, and compiles a schema on first use.
 * Caveats: a CEL rule is parsed only when it is needed. One that cannot be run is skipped, and `plan` warns of it.
 *
 * @example
 * const catalog = unwrap(createCatalog([widgetCrd]));
 * validate(widget, { catalog });
 */
export function createCatalog(crds: Iterable<ObjectInput>): Result<Catalog> {
  return extendCatalog(undefined, crds);
}

/** A catalog with more CRDs. Each replaces an earlier one of the same name; the others stay compiled. */
export function extendCatalog(catalog: Catalog | undefined, crds: Iterable<ObjectInput>): Result<Catalog> {
  return attempt(() => {
    if (typeof crds !== "object" || crds === null || !(Symbol.iterator in crds))
      throw new DeploywrightError("Invalid", "Expected a list of CustomResourceDefinitions");
    const byName = new Map(Array.from(crds, definitionOf).map((definition) => [definition.name, definition]));
    assertDistinctKinds(byName.values());
    return withDefinitions(catalogOrBuiltIn(catalog), [...byName.values()]);
  });
}

/** {@link extendCatalog} for CRDs that are a server's to judge. One that we cannot read stays an undeclared kind. */
export function withReadableCrds(catalog: Catalog | undefined, crds: readonly ObjectInput[]): Catalog {
  const definitions = crds
    .map((crd) => attempt(() => definitionOf(crd)))
    .flatMap((read) => ("right" in read ? read.right : []));
  return withDefinitions(catalogOrBuiltIn(catalog), definitions);
}

/** Checks one CRD. Throws for one that the server would refuse. */
export function definitionOf(input: ObjectInput): Definition {
  if (!isObject(input)) throw new DeploywrightError("Invalid", "Expected a CustomResourceDefinition, as an object");
  // An item of a typed list may lack its kind.
  for (const field of ["kind", "apiVersion"] as const) {
    if ((input[field] ?? CRD_KIND[field]) !== CRD_KIND[field])
      throw fieldError("Invalid", input, field, `must be ${CRD_KIND[field]} in a catalog`);
  }
  const findings: Finding[] = [];
  const crd = readDefinition(input, new Check(findings), { patternProblem, checkDefault });
  if (findings.length === 0) return toDefinition(crd, input);
  const causes = findings.map((finding) => ({
    field: finding.serverField ?? pathInCrd(finding),
    reason: finding.reason,
    message: finding.message,
  }));
  throw wordFindings("Invalid", { ...CRD_KIND, metadata: input.metadata }, findings, pathInCrd, { causes });
}

function pathInCrd({ position }: Finding): string {
  return dottedPath(position);
}

function assertDistinctKinds(definitions: Iterable<Definition>): void {
  const owners = new Map<string, string>();
  for (const { name, group, kind, source } of definitions) {
    const owner = owners.get(`${group} ${kind}`);
    if (owner) throw fieldError("Invalid", source, "spec.names.kind", `is already that of ${owner}`);
    owners.set(`${group} ${kind}`, name);
  }
}
