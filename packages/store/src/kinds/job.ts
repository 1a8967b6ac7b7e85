import { getIn, type KubeObject, type LabelSelector, type PodTemplate } from "@deploywright/core";
import type { ServerRules } from "./server-rules.js";

type Job = KubeObject & { spec: { manualSelector?: boolean; selector?: LabelSelector; template: PodTemplate } };

const UID_LABEL = "batch.kubernetes.io/controller-uid";

export const job: ServerRules<Job> = {
  propagation: "Orphan",
  selectableFields: { "status.successful": (object) => `${(getIn(object, ["status", "succeeded"]) as number) ?? 0}` },

  prepareCreate({ metadata, spec }, { statesLabels }) {
    if (spec.manualSelector) return;
    const { name, uid = "" } = metadata;
    const generated = {
      [UID_LABEL]: uid,
      "batch.kubernetes.io/job-name": name,
      "controller-uid": uid,
      "job-name": name,
    };
    const template = (spec.template.metadata ??= {});
    template.labels = { ...generated, ...template.labels };
    spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: uid, ...spec.selector?.matchLabels } };
    if (!statesLabels) metadata.labels = { ...template.labels, ...metadata.labels };
  },
};
