import { kindRules } from "../../catalog/kind.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { allContainers, type Pod } from "../pod-template/pod.js";
import { validatePodSpec } from "../pod-template/validate.js";

export const pod = kindRules<Pod>({
  apiVersion: "v1",
  kind: "Pod",
  hasGeneration: true,
  // Admission adds tolerations, a priority and a token volume.
  defaultsUnknown: true,
  types: POD_TYPES,

  // A pod gets these; a template does not.
  afterRead({ spec }) {
    if (!spec) return;
    spec.enableServiceLinks ??= true;
    for (const { resources, ports } of allContainers(spec)) {
      if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
      if (spec.hostNetwork) for (const port of ports ?? []) port.hostPort ||= port.containerPort;
    }
  },

  validate: ({ spec }, check) => validatePodSpec(spec, check.at("spec")),
});
