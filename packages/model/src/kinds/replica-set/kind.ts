import { kindRules, STAGES } from "../../catalog/kind.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { keepSelector, SPEC_TEMPLATE, validateWorkload } from "../workload/rules.js";
import type { ReplicaSet } from "../workload/workload.js";

export const replicaSet = kindRules<ReplicaSet>({
  apiVersion: "apps/v1",
  kind: "ReplicaSet",
  records: "revision",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  types: { ...POD_TYPES, "apps.ReplicaSetSpec": { defaults: { replicas: 1 } } },
  validate: ({ spec }, check) => validateWorkload(spec, check.at("spec")),
  validateUpdate: keepSelector,
});
