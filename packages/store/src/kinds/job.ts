import {
  getIn,
  type KubeObject,
  type LabelSelector,
  matchesLabels,
  type PodTemplate,
  type StringMap,
} from "@deploywright/model";
import { refusal } from "../store.js";
import type { ServerRules } from "./server-rules.js";

type Job = KubeObject & { spec: { manualSelector?: boolean; selector?: LabelSelector; template: PodTemplate } };

const UID_LABEL = "batch.kubernetes.io/controller-uid";

export const job: ServerRules<Job> = {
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

function generatedLabels({ metadata: { name, uid = "" } }: Job): StringMap {
  return { "controller-uid": uid, "job-name": name, [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name };
}

function checkGenerated(object: Job): void {
  const { manualSelector, selector, template } = object.spec;
  if (manualSelector || !selector) return;
  const generated = generatedLabels(object);
  const wrong = Object.keys(generated).find((key) => template.metadata?.labels?.[key] !== generated[key]);
  if (wrong)
    throw refusal("Invalid", object, "must keep its generated value", `spec.template.metadata.labels[${wrong}]`);
  if (matchesLabels(selector, generated)) return;
  throw refusal("Invalid", object, "is generated. Remove it, or set spec.manualSelector.", "spec.selector");
}
