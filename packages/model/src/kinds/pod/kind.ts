import { kindRules, STAGES } from "../../catalog/kind.js";
import { clone } from "../../object/json.js";
import { formatQuantity, quantityOf, readQuantity } from "../../quantity/quantity.js";
import { childSchema } from "../../schema/schema.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { dropGatedSettings } from "../pod-template/gated-fields.js";
import { allContainers, type Pod, type PodSpec, type ResourceList } from "../pod-template/pod.js";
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
    defaultPodRequests(spec);
  },

  onCreate({ spec }) {
    dropGatedSettings(spec);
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
  validateUpdate(next, current, check, schema) {
    validatePodUpdate(
      dropGatedSettings(clone(next.spec)),
      dropGatedSettings(clone(current.spec)),
      check.at("spec"),
      childSchema(schema, "spec"),
    );
  },
});

/** A pod with limits of its own asks for what its containers do together, or else for those limits. */
function defaultPodRequests(spec: PodSpec): void {
  const { resources } = spec;
  if (!resources?.limits) return;
  const together: ResourceList = {};
  for (const name of ["cpu", "memory"]) {
    const format = allContainers(spec)
      .map((container) => container.resources?.requests?.[name])
      .find((amount) => amount !== undefined);
    if (format !== undefined)
      together[name] = formatQuantity(quantityOf(peakRequest(spec, name), readQuantity(format).format));
  }
  resources.requests = { ...resources.limits, ...together, ...resources.requests };
}

/** Init containers run one at a time, beside the sidecars that came before them. */
function peakRequest(spec: PodSpec, name: string): bigint {
  let running = 0n;
  let peak = 0n;
  for (const container of allContainers(spec)) {
    const total = running + readQuantity(container.resources?.requests?.[name] ?? 0).nanos;
    if (total > peak) peak = total;
    if (container.restartPolicy === "Always" || !spec.initContainers?.includes(container)) running = total;
  }
  return peak;
}
