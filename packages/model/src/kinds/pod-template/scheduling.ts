// Where a pod may run. Volumes, devices and runtime classes say it in the same words.
import { quote } from "../../error/printable.js";
import { labelKeyProblem, labelValueProblem } from "../../selector/label-syntax.js";
import type { Check } from "../../validation/check.js";

type Requirement = { key: string; operator: string; values?: string[] };
export type NodeSelector = { nodeSelectorTerms?: { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[] };
export type Toleration = {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
};
export type Spread = { maxSkew?: number; topologyKey?: string; whenUnsatisfiable?: string };

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

export function validateNodeSelector(selector: NodeSelector | undefined, check: Check): void {
  if (!selector) return;
  check.required("nodeSelectorTerms", selector.nodeSelectorTerms);
  check.each("nodeSelectorTerms", selector.nodeSelectorTerms, (term, at) =>
    at.each("matchExpressions", term.matchExpressions, validateRequirement),
  );
}

function validateRequirement({ key, operator, values }: Requirement, check: Check): void {
  check.text("key", key, labelKeyProblem);
  if (!OPERATORS.includes(operator))
    check.at("operator").fail(`must be one of ${OPERATORS.join(", ")}, not ${quote(operator)}`);
  else if (!operator.includes("Exist")) check.required("values", values);
  else if (values) check.at("values").forbidden(`must be empty with ${operator}`);
}

export function validateToleration(
  { key, operator, value, effect, tolerationSeconds }: Toleration,
  check: Check,
): void {
  check.text("key", key, labelKeyProblem);
  if (!key && operator !== "Exists") check.at("operator").fail("must be Exists when there is no key");
  if (value && operator === "Exists") check.at("operator").fail("may not be Exists when there is a value");
  else if (value && labelValueProblem(value)) check.at("operator").fail("compares with a value that no taint can have");
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    check.at("effect").fail("must be NoExecute when tolerationSeconds is set");
  check.oneOf("effect", effect, TAINT_EFFECTS);
}

export function validateSpread({ maxSkew = 0, topologyKey, whenUnsatisfiable = "" }: Spread, check: Check): void {
  check.atLeast("maxSkew", maxSkew, 1);
  check.required("topologyKey", topologyKey);
  check.oneOf("whenUnsatisfiable", whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"]);
}
