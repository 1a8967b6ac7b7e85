import { compileRoot } from "../schema/compile.js";
import type { StructSchema } from "../schema/schema.js";
import { pathSegmentProblem } from "../validation/names.js";
import type { Kind, KindName, UnknownKind } from "./kind.js";

let generalSchema: StructSchema | undefined;

/** The schema of any object: its metadata is known, and all else is free. */
export function schemalessRoot(): StructSchema {
  return (generalSchema ??= compileRoot(undefined, {}));
}

/** A kind as a CRD that keeps every field would serve it. */
export function schemalessKind({ apiVersion, kind }: KindName): Kind {
  return {
    apiVersion,
    kind,
    origin: "undeclared",
    isCustom: true,
    hasSchema: false,
    defaultsUnknown: true,
    plural: guessPlural(kind),
    namespaced: undefined,
    hasStatus: true,
    hasGeneration: true,
    schema: schemalessRoot(),
  };
}

/** A kind that the catalog lacks. An aggregated server may allow names that a CRD would not, such as `web:latest`. */
export function undeclaredKind(name: KindName, unknown: UnknownKind | undefined): Kind {
  const served = Object.assign(schemalessKind(name), { unknown });
  return Object.assign({}, served, { nameProblem: pathSegmentProblem, served });
}

export function guessPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/(?:s|x|z|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
