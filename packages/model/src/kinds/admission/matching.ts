// What webhooks and policies share: which requests they see.
import type { TypeRules } from "../../schema/schema.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import { labelKeyProblem } from "../../selector/label-syntax.js";
import type { Check } from "../../validation/check.js";
import { validateLabelSelector } from "../../validation/metadata.js";

export type RequestRule = {
  operations?: string[];
  apiGroups?: string[];
  apiVersions?: string[];
  resources?: string[];
  scope?: string;
};
export type Selectors = { namespaceSelector?: LabelSelector; objectSelector?: LabelSelector; matchPolicy?: string };
export type NamedExpression = { name: string; expression: string };

export const ADMISSION_VERSION = "admissionregistration.k8s.io/v1";
export const MATCHING_DEFAULTS = { matchPolicy: "Equivalent", namespaceSelector: {}, objectSelector: {} };
export const REQUEST_RULE: TypeRules = { defaults: { scope: "*" } };
export const FAILURE_POLICIES = ["Fail", "Ignore"];
const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];

export function validateSelectors(selectors: Selectors, check: Check): void {
  check.oneOf("matchPolicy", selectors.matchPolicy, ["Equivalent", "Exact"]);
  for (const field of ["namespaceSelector", "objectSelector"] as const)
    validateLabelSelector(selectors[field], check.at(field));
}

export function validateRequestRule(rule: RequestRule, check: Check): void {
  for (const field of ["operations", "apiGroups", "apiVersions", "resources"] as const) {
    const values = rule[field];
    check.required(field, values);
    if (field !== "resources" && values?.includes("*") && values.length > 1)
      check.at(field).fail("may hold nothing beside '*'");
  }
  for (const field of ["apiVersions", "resources"] as const)
    check.each(field, rule[field], (value, at) => {
      if (value === "") at.missing();
    });
  check.each("operations", rule.operations, (operation, at) => at.isOneOf(operation, OPERATIONS));
  check.oneOf("scope", rule.scope, ["*", "Cluster", "Namespaced"]);
}

/** Their expressions are not compiled: that takes the server's types. */
export function validateMatchConditions(conditions: NamedExpression[] | undefined, check: Check): void {
  const names = new Set<string>();
  check.each("matchConditions", conditions, ({ name, expression }, at) => {
    at.requiredText("name", name, labelKeyProblem);
    at.unique("name", name, names);
    at.required("expression", expression.trim());
  });
}
