import { kindRules, STAGES } from "../../catalog/kind.js";
import { quote } from "../../error/printable.js";
import type { KubeObject } from "../../object/object.js";
import type { Check } from "../../validation/check.js";
import type { ResourceList } from "../pod-template/pod.js";
import { validateAmounts } from "../pod-template/validate-container.js";

type Expression = { scopeName: string; operator: string; values?: string[] };
type Quota = KubeObject & {
  spec: { hard?: ResourceList; scopes?: string[]; scopeSelector?: { matchExpressions?: Expression[] } };
};

const SCOPES = [
  "Terminating",
  "NotTerminating",
  "BestEffort",
  "NotBestEffort",
  "PriorityClass",
  "CrossNamespacePodAffinity",
  "VolumeAttributesClass",
];
const SCOPES_WITH_VALUES = ["PriorityClass", "VolumeAttributesClass"];
const STANDARD_RESOURCE =
  /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|(?:requests\.)?(?:storage|hugepages-.*)|services(?:\.nodeports|\.loadbalancers)?|pods|secrets|configmaps|resourcequotas|replicationcontrollers|persistentvolumeclaims)$/;

export const resourceQuota = kindRules<Quota>({
  apiVersion: "v1",
  kind: "ResourceQuota",
  stage: STAGES.policy,

  validate({ spec }, root) {
    const check = root.at("spec");
    for (const name in spec.hard) {
      if (!name.includes("/") && !STANDARD_RESOURCE.test(name))
        check.at("hard", name).fail("must be a standard resource, or have a prefix such as count/");
    }
    validateAmounts(spec.hard, check.at("hard"));
    for (const scope of spec.scopes ?? []) check.text("scopes", scope, scopeProblem);
    check.at("scopeSelector").each("matchExpressions", spec.scopeSelector?.matchExpressions, validateExpression);
  },

  validateUpdate({ spec: next }, { spec: current }, check) {
    const setOf = (scopes: string[] | undefined): string => [...new Set(scopes)].sort().join();
    if (setOf(next.scopes) !== setOf(current.scopes)) check.at("spec", "scopes").immutable();
  },
});

function scopeProblem(scope: string): string | undefined {
  return SCOPES.includes(scope) ? undefined : `must be one of ${SCOPES.join(", ")}, not ${quote(scope)}`;
}

function validateExpression({ scopeName, operator, values }: Expression, check: Check): void {
  const serverField = (field: string): string => `spec.scopeSelector.matchExpressions.${field}`;
  check.at("scopeName").fail(scopeProblem(scopeName), serverField("scopeName"));
  const operators = SCOPES_WITH_VALUES.includes(scopeName) ? ["In", "NotIn", "Exists", "DoesNotExist"] : ["Exists"];
  const needsValues = operator.endsWith("In");
  if (!operators.includes(operator))
    check.at("operator").fail(`must be one of ${operators.join(", ")}`, serverField("operator"));
  else if (needsValues && !values) check.at("values").missing(`is required with ${operator}`, serverField("values"));
  else if (!needsValues && values) check.at("values").fail(`must be empty with ${operator}`, serverField("values"));
}
