import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { labelKeyProblem } from "../../selector/label-syntax.js";
import { immutableAt } from "../../validation/immutable.js";

type Topology = { matchLabelExpressions?: { key: string; values?: string[] }[] };
type StorageClass = KubeObject & {
  provisioner: string;
  parameters?: StringMap;
  reclaimPolicy: string;
  volumeBindingMode: string;
  allowedTopologies?: Topology[];
};

export const storageClass = kindRules<StorageClass>({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  stage: STAGES.policy,
  types: { "storage.StorageClass": { defaults: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" } } },

  validate({ provisioner, reclaimPolicy, volumeBindingMode, allowedTopologies }, check) {
    check.requiredText("provisioner", provisioner.toLowerCase(), labelKeyProblem);
    check.oneOf("reclaimPolicy", reclaimPolicy || undefined, ["Delete", "Retain"]);
    check.oneOf("volumeBindingMode", volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]);
    check.each("allowedTopologies", allowedTopologies, ({ matchLabelExpressions }, term) =>
      term.each("matchLabelExpressions", matchLabelExpressions, ({ key, values }, at) => {
        at.text("key", key, labelKeyProblem);
        at.required("values", values);
        at.distinct("values", values);
      }),
    );
  },

  validateUpdate: immutableAt("parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"),
});

export const volumeAttributesClass = kindRules<KubeObject & { driverName: string; parameters?: StringMap }>({
  apiVersion: "storage.k8s.io/v1",
  kind: "VolumeAttributesClass",

  validate({ driverName, parameters }, check) {
    check.requiredText("driverName", driverName.toLowerCase(), labelKeyProblem);
    check.required("parameters", parameters);
  },

  validateUpdate: immutableAt("driverName", "parameters"),
});
