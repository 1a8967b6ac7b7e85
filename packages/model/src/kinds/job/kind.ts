import { kindRules, STAGES } from "../../catalog/kind.js";
import { getIn, getOwn, type JsonObject } from "../../object/json.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { equalBySchema } from "../../schema/compare.js";
import { childSchema, type RulesByType, typeRules } from "../../schema/schema.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import type { Check } from "../../validation/check.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import type { PodTemplate } from "../pod-template/pod.js";
import { validatePodTemplate } from "../pod-template/validate.js";
import { SPEC_TEMPLATE, validateSelectsTemplate } from "../workload/rules.js";

export type JobSpec = JsonObject & {
  template: PodTemplate;
  selector?: LabelSelector;
  manualSelector?: boolean;
  completions?: number;
  parallelism?: number;
  completionMode?: string;
};
type Job = KubeObject & { spec: JobSpec; status?: { startTime?: string } };

const GENERATED_LABELS = [
  "batch.kubernetes.io/controller-uid",
  "batch.kubernetes.io/job-name",
  "controller-uid",
  "job-name",
];
const COUNTS = [
  "parallelism",
  "completions",
  "activeDeadlineSeconds",
  "backoffLimit",
  "ttlSecondsAfterFinished",
  "backoffLimitPerIndex",
  "maxFailedIndexes",
];
const IMMUTABLE = ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"];

/** The defaults that a Job and a CronJob's job template share. */
export const JOB_TEMPLATE_TYPES: RulesByType = {
  ...POD_TYPES,
  "batch.PodFailurePolicyOnPodConditionsPattern": { defaults: { status: "True" } },
};

export const job = kindRules<Job>({
  apiVersion: "batch/v1",
  kind: "Job",
  stage: STAGES.workloads,
  runsOnce: true,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  types: {
    ...JOB_TEMPLATE_TYPES,
    "batch.JobSpec": typeRules<JobSpec>({
      beforeDefaults(spec) {
        if (spec.parallelism === undefined) spec.completions ??= 1;
      },
      defaults: {
        parallelism: 1,
        backoffLimit: (spec) => (spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1),
        completionMode: "NonIndexed",
        suspend: false,
        manualSelector: false,
        podReplacementPolicy: (spec) => (spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed"),
      },
    }),
  },

  afterRead({ metadata, spec }) {
    const labels = spec?.template?.metadata?.labels;
    if (labels) metadata.labels ??= { ...labels };
  },

  carryOver(next, live, { declared }) {
    if (next.spec.manualSelector || live.spec.manualSelector) return;
    if (!declared.spec?.selector && live.spec.selector) next.spec.selector = live.spec.selector;
    carryGeneratedLabels(next.metadata, live.metadata.labels);
    carryGeneratedLabels((next.spec.template.metadata ??= {}), live.spec.template.metadata?.labels);
  },

  validate({ metadata, spec }, root) {
    const check = root.at("spec");
    if (!spec.manualSelector && metadata.name.length > 63) {
      root
        .at("metadata", "name")
        .fail("must be at most 63 characters, as it becomes a label of the pods", "spec.template.labels");
    }
    validateJobSpec(spec, check);
    if (spec.manualSelector) check.required("selector", spec.selector);
    if (spec.manualSelector && spec.selector) validateSelectsTemplate(spec.selector, spec.template, check);
  },

  validateUpdate(next, current, root, schema) {
    const check = root.at("spec");
    const same = (field: string, a = next.spec[field], b = current.spec[field]): boolean =>
      equalBySchema(a, b, childSchema(childSchema(schema, "spec"), field));
    const resizes = next.spec.completionMode === "Indexed" && next.spec.completions === next.spec.parallelism;
    if (!resizes && !same("completions")) check.at("completions").immutable();
    if (!same("selector")) check.at("selector").immutable();
    const hasNeverRun = current.spec.suspend === true && current.status?.startTime === undefined;
    const [after, before] = [next, current].map(({ spec }) =>
      hasNeverRun ? withoutScheduling(spec.template) : spec.template,
    );
    if (!same("template", after, before)) check.at("template").immutable();
    for (const field of IMMUTABLE) if (!same(field)) check.at(field).immutable();
  },
});

export function validateJobSpec(spec: JobSpec, check: Check): void {
  for (const count of COUNTS) check.atLeast(count, spec[count] as number | undefined, 0);
  check.oneOf("completionMode", spec.completionMode, ["NonIndexed", "Indexed"]);
  if (spec.completionMode !== "Indexed" && spec.backoffLimitPerIndex !== undefined) {
    check.at("backoffLimitPerIndex").fail("needs the completionMode Indexed");
  }
  validatePodTemplate(spec.template, check.at("template"));
  const allowed = spec.podFailurePolicy ? ["Never"] : ["OnFailure", "Never"];
  check.at("template", "spec").oneOf("restartPolicy", spec.template.spec.restartPolicy, allowed);
}

function carryGeneratedLabels(metadata: { labels?: StringMap }, live: StringMap | undefined): void {
  for (const key of GENERATED_LABELS) {
    const value = getOwn(live, key);
    if (value !== undefined) (metadata.labels ??= {})[key] ??= value;
  }
}

/** A suspended Job that has never run may still be told where to run. */
function withoutScheduling({ metadata, spec }: PodTemplate): JsonObject {
  const { labels, annotations, ...otherMetadata } = metadata ?? {};
  const { nodeSelector, tolerations, schedulingGates, affinity, ...otherSpec } = spec;
  const podAffinities = ["podAffinity", "podAntiAffinity"].map((field) => getIn(affinity, [field]) ?? null);
  return { metadata: otherMetadata, spec: otherSpec, podAffinities };
}
