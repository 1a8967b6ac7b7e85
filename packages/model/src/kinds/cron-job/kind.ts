import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { dnsSubdomainProblem } from "../../validation/names.js";
import { JOB_TEMPLATE_TYPES, type JobSpec, validateJobSpec } from "../job/kind.js";
import { scheduleProblem } from "./schedule.js";

type CronJob = KubeObject & {
  spec: {
    schedule: string;
    concurrencyPolicy: string;
    startingDeadlineSeconds?: number;
    successfulJobsHistoryLimit: number;
    failedJobsHistoryLimit: number;
    jobTemplate: { spec: JobSpec };
  };
};

export const cronJob = kindRules<CronJob>({
  apiVersion: "batch/v1",
  kind: "CronJob",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: ["spec", "jobTemplate", "spec", "template"],
  nameProblem: (name) =>
    name.length > 52 ? "must be at most 52 characters, to leave room in its Jobs' names" : dnsSubdomainProblem(name),
  types: {
    ...JOB_TEMPLATE_TYPES,
    "batch.CronJobSpec": {
      defaults: {
        concurrencyPolicy: "Allow",
        suspend: false,
        successfulJobsHistoryLimit: 3,
        failedJobsHistoryLimit: 1,
      },
    },
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.text("schedule", spec.schedule, scheduleProblem);
    check.oneOf("concurrencyPolicy", spec.concurrencyPolicy, ["Allow", "Forbid", "Replace"]);
    for (const count of ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] as const) {
      check.atLeast(count, spec[count], 0);
    }
    const template = check.at("jobTemplate", "spec");
    validateJobSpec(spec.jobTemplate.spec, template);
    if (spec.jobTemplate.spec.selector) template.at("selector").fail("may not be set: each Job gets its own");
  },
});
