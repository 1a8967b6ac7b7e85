// What the kinds that keep pods running have in common.
import { equal } from "../../object/equal.js";
import type { JsonObject } from "../../object/json.js";
import type { TypeRules } from "../../schema/schema.js";
import { matchesLabels } from "../../selector/label-selector.js";
import type { Check } from "../../validation/check.js";
import { validateLabelSelector } from "../../validation/metadata.js";
import type { PodTemplate } from "../pod-template/pod.js";
import { validatePodTemplate } from "../pod-template/validate.js";
import type { IntOrPercent, LabelSelector } from "./workload.js";

export const SPEC_TEMPLATE = ["spec", "template"];

type WorkloadSpec = {
  selector?: LabelSelector;
  template: PodTemplate;
  replicas?: number;
  minReadySeconds?: number;
};

const isRolling = (strategy: JsonObject): boolean => (strategy.type ?? "RollingUpdate") === "RollingUpdate";

/** A strategy whose `rollingUpdate` block goes with the type RollingUpdate, the default. */
export const ROLLING_STRATEGY: TypeRules = {
  defaults: { type: "RollingUpdate", rollingUpdate: (strategy) => (isRolling(strategy) ? {} : undefined) },
  onlyWhen: { rollingUpdate: isRolling },
};

export function validateWorkload(spec: WorkloadSpec, check: Check, moreVolumes?: readonly string[]): void {
  const { selector, template } = spec;
  for (const count of ["replicas", "minReadySeconds"] as const) check.atLeast(count, spec[count], 0);
  if (!selector?.matchLabels && !selector?.matchExpressions)
    check.at("selector").missing("is required, and may not be empty");
  else validateSelectsTemplate(selector, template, check);
  validatePodTemplate(template, check.at("template"), moreVolumes);
  const pod = check.at("template", "spec");
  pod.oneOf("restartPolicy", template.spec.restartPolicy, ["Always"]);
  if (template.spec.activeDeadlineSeconds !== undefined)
    pod.at("activeDeadlineSeconds").fail("is only for pods that finish, such as a Job's");
}

export function validateSelectsTemplate(selector: LabelSelector, template: PodTemplate, check: Check): void {
  if (!check.passes(() => validateLabelSelector(selector, check.at("selector")))) return;
  if (!matchesLabels(selector, template.metadata?.labels ?? {}))
    check.at("template", "metadata", "labels").fail("must match the selector");
}

export function keepSelector(
  next: { spec: { selector?: unknown } },
  current: { spec: { selector?: unknown } },
  check: Check,
): void {
  if (!equal(next.spec.selector, current.spec.selector)) check.at("spec", "selector").immutable();
}

export function validateIntOrPercent(
  field: string,
  value: IntOrPercent | undefined,
  check: Check,
  mostPercent = Infinity,
): void {
  if (typeof value !== "string") check.atLeast(field, value, 0);
  else if (!/^\d+%$/.test(value)) check.at(field).fail("must be a number without quotes, or a percentage such as 25%");
  else if (Number.parseInt(value, 10) > mostPercent) check.at(field).fail(`must be at most ${mostPercent}%`);
}

export const isNoPods = (bound: IntOrPercent | undefined): boolean => /^0+%?$/.test(String(bound));
export const STUCK_ROLLOUT = "and maxSurge are both 0, so no pod could be replaced. Raise one of them";
