// A CRD's `x-kubernetes-validations`. Nothing that `plan` needs may import this.
export { type CompiledRule, compileRule, type RuleResult, type ValidationRule } from "./rule.js";
export { type Budget, createBudget } from "./value/cost.js";
export type { CelSchema } from "./value/schema.js";
