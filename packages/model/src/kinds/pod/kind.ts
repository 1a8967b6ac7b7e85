import { kindRules, STAGES } from "../../catalog/kind.js";
import { childSchema } from "../../schema/schema.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { allContainers, type Pod } from "../pod-template/pod.js";
import { validatePodSpec } from "../pod-template/validate.js";
import { carryAdmitted, validatePodUpdate } from "./update.js";

export const pod = kindRules<Pod>({
  apiVersion: "v1",
  kind: "Pod",
  stage: STAGES.workloads,
  hasGeneration: true,
  // Admission adds tolerations, a priority and a token volume.
  defaultsUnknown: true,
  types: POD_TYPES,

  // A pod gets these; a template does not.
  afterRead({ spec }) {
    if (!spec) return;
    spec.enableServiceLinks ??= true;
    if ((spec.terminationGracePeriodSeconds as number) < 0) spec.terminationGracePeriodSeconds = 1;
    for (const { resources, ports } of allContainers(spec)) {
      if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
      if (spec.hostNetwork) for (const port of ports ?? []) port.hostPort ||= port.containerPort;
    }
  },

  // The pull policy's default follows the image, but it cannot change with it.
  carryOver({ spec }, live, { declared }) {
    carryAdmitted(spec, live.spec);
    for (const container of allContainers(spec)) {
      const [stated, running] = [declared.spec, live.spec].map((of) =>
        allContainers(of).find(({ name }) => name === container.name),
      );
      if (running?.imagePullPolicy && !stated?.imagePullPolicy) container.imagePullPolicy = running.imagePullPolicy;
    }
  },

  validate: ({ spec }, check) => validatePodSpec(spec, check.at("spec")),
  validateUpdate: (next, current, check, schema) =>
    validatePodUpdate(next.spec, current.spec, check.at("spec"), childSchema(schema, "spec")),
});
