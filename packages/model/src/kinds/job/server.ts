import type { ByKind } from "../../catalog/by-kind.js";
import { fieldError } from "../../catalog/read.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { getIn } from "../../object/json.js";
import type { KubeObject, StringMap } from "../../object/object.js";
import { type LabelSelector, matchesLabels } from "../../selector/label-selector.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import type { PodTemplate } from "../pod-template/pod.js";
import { SPEC_TEMPLATE } from "../workload/rules.js";

type Job = KubeObject & { spec: { manualSelector?: boolean; selector?: LabelSelector; template: PodTemplate } };

const UID_LABEL = "batch.kubernetes.io/controller-uid";

const rules: ServerRules<Job> = {
  ...podFeatureGates(SPEC_TEMPLATE),
  propagation: "Orphan",
  selectableFields: { "status.successful": (object) => `${(getIn(object, ["status", "succeeded"]) as number) ?? 0}` },

  prepareCreate(object, { statesLabels }) {
    const { metadata, spec } = object;
    if (spec.manualSelector) return;
    const template = (spec.template.metadata ??= {});
    template.labels = { ...generatedLabels(object), ...template.labels };
    spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid!, ...spec.selector?.matchLabels } };
    if (!statesLabels) metadata.labels = { ...template.labels, ...metadata.labels };
    checkGenerated(object);
  },

  prepareUpdate: checkGenerated,
};

export const SERVER: ByKind<ServerRules> = { "batch/Job": rules };

function generatedLabels({ metadata: { name, uid = "" } }: Job): StringMap {
  return { "controller-uid": uid, "job-name": name, [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name };
}

function checkGenerated(object: Job): void {
  const { manualSelector, selector, template } = object.spec;
  if (manualSelector || !selector) return;
  const generated = generatedLabels(object);
  const wrong = Object.keys(generated).find((key) => template.metadata?.labels?.[key] !== generated[key]);
  if (wrong)
    throw fieldError("Invalid", object, `spec.template.metadata.labels[${wrong}]`, "must keep its generated value");
  if (matchesLabels(selector, generated)) return;
  throw fieldError("Invalid", object, "spec.selector", "is generated. Remove it, or set spec.manualSelector.");
}
