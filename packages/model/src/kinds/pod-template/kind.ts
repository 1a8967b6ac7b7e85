import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { POD_TYPES } from "./defaults.js";
import { dropGatedSettings } from "./gated-fields.js";
import type { PodTemplate } from "./pod.js";
import { validatePodTemplate } from "./validate.js";

export const podTemplate = kindRules<KubeObject & { template: PodTemplate }>({
  apiVersion: "v1",
  kind: "PodTemplate",
  hasGeneration: true,
  types: POD_TYPES,
  onCreate({ template }) {
    dropGatedSettings(template.spec);
  },
  validate: ({ template }, check) => validatePodTemplate(template, check.at("template")),
});
