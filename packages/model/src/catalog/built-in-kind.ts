import { compileRoot } from "../schema/compile.js";
import type { FieldTable, Resource } from "../schema/schema.js";
import { pathSegmentProblem } from "../validation/names.js";
import type { Kind, KindName, KindRules } from "./kind.js";
import { schemalessKind, schemalessRoot } from "./undeclared.js";

/** Compiles a built-in kind from what discovery says of it, and its rules if it has any. */
export function builtInKind(
  name: KindName,
  resource: Resource & { readonly table?: FieldTable },
  kindRules: KindRules | undefined,
): Kind {
  const { resource: _resource, types = {}, servedAsCustom, ...rules }: KindRules = kindRules ?? name;
  const { plural, namespaced, hasStatus, type, table } = resource;
  return {
    origin: "builtIn",
    isCustom: false,
    hasSchema: type !== undefined,
    defaultsUnknown: !kindRules,
    plural,
    namespaced,
    hasStatus,
    hasGeneration: false,
    // Built-in kinds differ in what they allow.
    nameProblem: kindRules ? undefined : pathSegmentProblem,
    schema: type ? compileRoot(type, types, table) : schemalessRoot(),
    served: servedAsCustom ? { ...schemalessKind(name), plural, namespaced, hasStatus } : undefined,
    ...rules,
  };
}
