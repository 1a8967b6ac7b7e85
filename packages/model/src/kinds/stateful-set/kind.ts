import { kindRules, STAGES } from "../../catalog/kind.js";
import { equalBySchema } from "../../schema/compare.js";
import { childSchema } from "../../schema/schema.js";
import { dnsLabelProblem } from "../../validation/names.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { ROLLING_STRATEGY, SPEC_TEMPLATE, validateWorkload } from "../workload/rules.js";
import type { StatefulSet } from "../workload/workload.js";

const IMMUTABLE = ["selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"] as const;

export const statefulSet = kindRules<StatefulSet>({
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  stage: STAGES.workloads,
  hasGeneration: true,
  templatePath: SPEC_TEMPLATE,
  nameProblem: dnsLabelProblem,
  types: {
    ...POD_TYPES,
    "apps.StatefulSetSpec": {
      defaults: {
        replicas: 1,
        revisionHistoryLimit: 10,
        podManagementPolicy: "OrderedReady",
        persistentVolumeClaimRetentionPolicy: {},
      },
    },
    "apps.StatefulSetUpdateStrategy": {
      ...ROLLING_STRATEGY,
      // A strategy that states its type gets no block.
      defaults: { rollingUpdate: (strategy) => (strategy.type === undefined ? {} : undefined), type: "RollingUpdate" },
    },
    "apps.RollingUpdateStatefulSetStrategy": { defaults: { partition: 0 } },
    "apps.StatefulSetPersistentVolumeClaimRetentionPolicy": {
      defaults: { whenDeleted: "Retain", whenScaled: "Retain" },
    },
    PersistentVolumeClaim: {
      beforeDefaults(claim) {
        claim.apiVersion = "v1";
        claim.kind = "PersistentVolumeClaim";
      },
    },
    PersistentVolumeClaimStatus: { defaults: { phase: "Pending" } },
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.oneOf("podManagementPolicy", spec.podManagementPolicy, ["OrderedReady", "Parallel"]);
    const { type, rollingUpdate } = spec.updateStrategy ?? {};
    check.at("updateStrategy").oneOf("type", type, ["RollingUpdate", "OnDelete"]);
    const rolling = check.at("updateStrategy", "rollingUpdate");
    if (type === "OnDelete" && rollingUpdate) rolling.fail("may not be set when the type is OnDelete");
    rolling.atLeast("partition", rollingUpdate?.partition, 0);
    check.at("ordinals").atLeast("start", spec.ordinals?.start, 0);
    validateWorkload(
      spec,
      check,
      spec.volumeClaimTemplates?.map((claim) => claim.metadata?.name ?? ""),
    );
  },

  validateUpdate(next, current, check, schema) {
    for (const field of IMMUTABLE) {
      const fieldSchema = childSchema(childSchema(schema, "spec"), field);
      if (!equalBySchema(next.spec[field], current.spec[field], fieldSchema)) check.at("spec", field).immutable("spec");
    }
  },
});
