import { allKindRules } from "../kinds/index.js";
import { getOwn } from "../object/json.js";
import { compileRoot } from "../schema/compile.js";
import type { StructSchema } from "../schema/schema.js";
import { RESOURCES } from "../schema/table.generated.js";
import { pathSegmentProblem } from "../validation/names.js";
import type { Kind } from "./kind.js";

const compiled = new Map<string, Kind>();
let customSchema: StructSchema | undefined;

/** What we know of a kind. One that we do not know gets the general rules, as a typical custom resource. */
export function kindOf(apiVersion: string, kind: string): Kind {
  const key = `${apiVersion} ${kind}`;
  const known = compiled.get(key);
  if (known) return known;

  const {
    resource: ownResource,
    types = {},
    ...rules
  } = allKindRules().find(
    (r) => r.kind === kind && (r.apiVersion === apiVersion || r.legacyApiVersion === apiVersion),
  ) ?? {};
  const resource = ownResource ?? getOwn(RESOURCES, key);
  const schema = resource?.type
    ? compileRoot(resource.type, types, ownResource?.table)
    : (customSchema ??= compileRoot(undefined, {}));
  const hasRules = "kind" in rules;
  const result: Kind = {
    apiVersion,
    kind,
    plural: resource?.plural ?? guessPlural(kind),
    namespaced: resource?.namespaced,
    hasStatus: resource?.hasStatus ?? true,
    hasGeneration: resource === undefined,
    defaultsUnknown: !hasRules,
    // Built-in kinds differ in what they allow; custom ones all need a DNS subdomain.
    nameProblem: resource && !hasRules ? pathSegmentProblem : undefined,
    schema,
    ...rules,
  };
  // Only known kinds are remembered, so that input cannot grow the map.
  if (resource) compiled.set(key, result);
  return result;
}

/** A kind as kube-apiserver treats it: without our rules, if it takes a CRD to serve it. */
export function servedKindOf(apiVersion: string, kind: string): Kind {
  const known = kindOf(apiVersion, kind);
  if (!known.servedAsCustom) return known;
  const { plural, namespaced, hasStatus } = known;
  const schema = (customSchema ??= compileRoot(undefined, {}));
  return { apiVersion, kind, plural, namespaced, hasStatus, hasGeneration: true, defaultsUnknown: true, schema };
}

function guessPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/(?:s|x|z|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
