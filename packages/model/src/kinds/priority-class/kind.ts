import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { immutableAt } from "../../validation/immutable.js";

const HIGHEST_FOR_USERS = 1_000_000_000;

export const priorityClass = kindRules<KubeObject & { value: number; preemptionPolicy: string }>({
  apiVersion: "scheduling.k8s.io/v1",
  kind: "PriorityClass",
  stage: STAGES.policy,
  hasGeneration: true,
  types: { "scheduling.PriorityClass": { defaults: { preemptionPolicy: "PreemptLowerPriority" } } },

  validate({ metadata, value, preemptionPolicy }, check) {
    check.requiredOneOf("preemptionPolicy", preemptionPolicy, ["PreemptLowerPriority", "Never"]);
    if (/^system-(?:node|cluster)-critical$/.test(metadata.name)) return;
    if (metadata.name?.startsWith("system-")) check.at("metadata", "name").forbidden("may not start with system-");
    else if (value > HIGHEST_FOR_USERS) check.at("value").forbidden(`must be at most ${HIGHEST_FOR_USERS}`);
  },

  validateUpdate: immutableAt("value", "preemptionPolicy"),
});
