import { kindRules, STAGES } from "../../catalog/kind.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { SPEC_TEMPLATE, validateWorkload } from "../workload/rules.js";
import type { ReplicationController } from "../workload/workload.js";

export const replicationController = kindRules<ReplicationController>({
  apiVersion: "v1",
  kind: "ReplicationController",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  types: { ...POD_TYPES, ReplicationControllerSpec: { defaults: { replicas: 1 } } },

  afterRead({ metadata, spec }) {
    const labels = spec?.template?.metadata?.labels;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.required("template", spec.template);
    if (spec.template) validateWorkload({ ...spec, selector: { matchLabels: spec.selector } }, check);
  },
});
