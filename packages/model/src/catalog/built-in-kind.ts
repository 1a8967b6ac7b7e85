import { compileRoot } from "../schema/compile.js";
import type { FieldTable, Resource } from "../schema/schema.js";
import { pathSegmentProblem } from "../validation/names.js";
import { type Kind, type KindName, type KindRules, type ScalePaths } from "./kind.js";
import { schemalessKind, undeclaredKind } from "./undeclared.js";

const REPLICA_PATHS: ScalePaths = {
  specReplicasPath: ["spec", "replicas"],
  statusReplicasPath: ["status", "replicas"],
  labelSelectorPath: ["spec", "selector"],
};

/** Compiles a built-in kind from what discovery says of it, and its rules if it has any. */
export function builtInKind(
  name: KindName,
  resource: (Resource & { readonly table?: FieldTable }) | undefined,
  kindRules: KindRules | undefined,
): Kind {
  const { resource: _resource, types = {}, sharedFields, servedAsCustom, ...rules }: KindRules = kindRules ?? name;
  if (!resource) return { ...undeclaredKind(name, undefined), ...rules };
  const { plural, namespaced, hasStatus, hasScale, shortNames, categories, type, table } = resource;
  const kind: Kind = {
    origin: "builtIn",
    isCustom: false,
    hasSchema: true,
    defaultsUnknown: !kindRules,
    plural,
    shortNames,
    categories,
    namespaced,
    hasStatus,
    scale: hasScale ? REPLICA_PATHS : undefined,
    hasGeneration: false,
    // Built-in kinds differ in what they allow.
    nameProblem: kindRules ? undefined : pathSegmentProblem,
    schema: compileRoot(type, types, table),
    served: servedAsCustom ? { ...schemalessKind(name), plural, namespaced, hasStatus } : undefined,
    ...rules,
  };
  return sharedFields
    ? { ...kind, schema: compileRoot(type, types, { ...table, ...sharedFields }), served: kind }
    : kind;
}
