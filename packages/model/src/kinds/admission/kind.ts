import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import type { RulesByType } from "../../schema/schema.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import type { Check } from "../../validation/check.js";
import { dnsSubdomainProblem } from "../../validation/names.js";
import {
  ADMISSION_VERSION,
  FAILURE_POLICIES,
  MATCHING_DEFAULTS,
  type NamedExpression,
  REQUEST_RULE,
  type RequestRule,
  type Selectors,
  validateMatchConditions,
  validateRequestRule,
  validateSelectors,
} from "./matching.js";
import { webhookRules } from "./webhook.js";

type MatchResources = Selectors & { resourceRules?: RequestRule[]; excludeResourceRules?: RequestRule[] };
type PolicySpec = {
  failurePolicy?: string;
  paramKind?: { apiVersion?: string; kind?: string };
  matchConstraints?: MatchResources;
  matchConditions?: NamedExpression[];
  variables?: NamedExpression[];
  validations?: { expression: string; reason?: string }[];
  auditAnnotations?: { key: string; valueExpression: string }[];
};
type BindingSpec = {
  policyName?: string;
  paramRef?: { name?: string; selector?: LabelSelector; parameterNotFoundAction?: string };
  matchResources?: MatchResources;
  validationActions?: string[];
};

const MATCH_TYPES: RulesByType = {
  "admission.MatchResources": { defaults: MATCHING_DEFAULTS },
  "admission.NamedRuleWithOperations": REQUEST_RULE,
};

export const mutatingWebhookConfiguration = webhookRules("Mutating");
export const validatingWebhookConfiguration = webhookRules("Validating");

export const validatingAdmissionPolicy = kindRules<KubeObject & { spec: PolicySpec }>({
  apiVersion: ADMISSION_VERSION,
  kind: "ValidatingAdmissionPolicy",
  hasGeneration: true,
  types: { ...MATCH_TYPES, "admission.ValidatingAdmissionPolicySpec": { defaults: { failurePolicy: "Fail" } } },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.oneOf("failurePolicy", spec.failurePolicy, FAILURE_POLICIES);
    for (const field of spec.paramKind ? (["apiVersion", "kind"] as const) : [])
      check.at("paramKind").required(field, spec.paramKind?.[field]);
    check.required("matchConstraints", spec.matchConstraints);
    if (spec.matchConstraints)
      check.at("matchConstraints").required("resourceRules", spec.matchConstraints.resourceRules);
    validateMatch(spec.matchConstraints, check.at("matchConstraints"));
    validateMatchConditions(spec.matchConditions, check);
    for (const field of spec.validations || spec.auditAnnotations ? [] : ["validations", "auditAnnotations"])
      check.at(field).missing("is required: a policy needs validations or auditAnnotations");
    check.each("variables", spec.variables, ({ name, expression }, at) => {
      at.requiredText("name", name, (text) => (/^[a-z_]\w*$/i.test(text) ? undefined : "must be a CEL identifier"));
      at.required("expression", expression.trim());
    });
    check.each("validations", spec.validations, ({ expression, reason }, at) => {
      at.required("expression", expression.trim());
      at.oneOf("reason", reason, ["Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized"]);
    });
    check.each("auditAnnotations", spec.auditAnnotations, ({ key, valueExpression }, at) => {
      at.required("key", key);
      at.required("valueExpression", valueExpression.trim());
    });
  },
});

export const validatingAdmissionPolicyBinding = kindRules<KubeObject & { spec: BindingSpec }>({
  apiVersion: ADMISSION_VERSION,
  kind: "ValidatingAdmissionPolicyBinding",
  hasGeneration: true,
  types: MATCH_TYPES,

  validate({ spec: { policyName, paramRef, matchResources, validationActions } }, root) {
    const check = root.at("spec");
    check.requiredText("policyName", policyName, dnsSubdomainProblem);
    validateMatch(matchResources, check.at("matchResources"));
    check.required("validationActions", validationActions);
    check.each("validationActions", validationActions, (action, at) => at.isOneOf(action, ["Audit", "Deny", "Warn"]));
    check.distinct("validationActions", validationActions);
    if (validationActions?.includes("Deny") && validationActions.includes("Warn"))
      check.at("validationActions").fail("may not hold both Deny and Warn");
    if (!paramRef) return;
    if (!paramRef.name === !paramRef.selector)
      check.at("paramRef").missing("must have exactly one of name and selector");
    check.at("paramRef").requiredOneOf("parameterNotFoundAction", paramRef.parameterNotFoundAction, ["Allow", "Deny"]);
  },
});

function validateMatch(match: MatchResources | undefined, check: Check): void {
  if (!match) return;
  validateSelectors(match, check);
  for (const field of ["resourceRules", "excludeResourceRules"] as const)
    check.each(field, match[field], validateRequestRule);
}
