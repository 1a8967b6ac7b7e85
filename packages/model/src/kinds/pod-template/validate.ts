import { getIn } from "../../object/json.js";
import type { Check } from "../../validation/check.js";
import { validateAnnotations, validateLabels } from "../../validation/metadata.js";
import { dnsLabelProblem, dnsSubdomainProblem } from "../../validation/names.js";
import { VOLUME_SOURCES } from "./defaults.js";
import type { PodSpec, PodTemplate, Volume } from "./pod.js";
import {
  type NodeSelector,
  type Spread,
  type Toleration,
  validateNodeSelector,
  validateSpread,
  validateToleration,
} from "./scheduling.js";
import { validateChoice, validateContainer } from "./validate-container.js";

export const HOST_PATH_TYPES = [
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];
const SOURCE_NAMES: Readonly<Record<string, string>> = {
  configMap: "name",
  secret: "secretName",
  persistentVolumeClaim: "claimName",
  hostPath: "path",
};

/** The mistakes that people commonly make in a pod template. `moreVolumes` are those that the workload adds. */
export function validatePodTemplate(template: PodTemplate, check: Check, moreVolumes: readonly string[] = []): void {
  validateLabels(template.metadata?.labels, check.at("metadata", "labels"));
  validateAnnotations(template.metadata?.annotations, check.at("metadata", "annotations"));
  validatePodSpec(template.spec, check.at("spec"), moreVolumes);
  if (template.spec.ephemeralContainers) check.at("spec", "ephemeralContainers").fail("may not be set in a template");
}

export function validatePodSpec(spec: PodSpec, check: Check, moreVolumes: readonly string[] = []): void {
  const volumes = new Set<string>();
  check.each("volumes", spec.volumes, (volume, at) => {
    validateVolume(volume, at);
    at.unique("name", volume.name, volumes);
  });
  for (const name of moreVolumes) volumes.add(name);

  const names = new Set<string>();
  check.required("containers", spec.containers);
  for (const field of ["containers", "initContainers"] as const) {
    const gracePeriod = Math.max(0, (spec.terminationGracePeriodSeconds as number | undefined) ?? Infinity);
    const pod = { volumes, gracePeriod, hostNetwork: spec.hostNetwork === true, init: field === "initContainers" };
    check.each(field, spec[field], (container, at) => {
      validateContainer(container, pod, at);
      at.unique("name", container.name, names);
    });
  }

  check.oneOf("restartPolicy", spec.restartPolicy, ["Always", "OnFailure", "Never"]);
  check.oneOf("dnsPolicy", spec.dnsPolicy as string, ["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
  if (spec.dnsPolicy === "None" && !spec.dnsConfig) check.at("dnsConfig").missing("is required when dnsPolicy is None");
  else if (spec.dnsPolicy === "None")
    check.at("dnsConfig").required("nameservers", getIn(spec, ["dnsConfig", "nameservers"]));
  validateLabels(spec.nodeSelector, check.at("nodeSelector"));
  check.text("serviceAccountName", spec.serviceAccountName, dnsSubdomainProblem);
  check.text("hostname", spec.hostname as string | undefined, dnsLabelProblem);
  check.text("subdomain", spec.subdomain as string | undefined, dnsLabelProblem);
  check.atLeast("activeDeadlineSeconds", spec.activeDeadlineSeconds, 1);
  check.each("tolerations", spec.tolerations as Toleration[] | undefined, validateToleration);
  check.each("topologySpreadConstraints", spec.topologySpreadConstraints as Spread[] | undefined, validateSpread);
  const required = ["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];
  validateNodeSelector(getIn(spec, required) as NodeSelector | undefined, check.at(...required));
}

function validateVolume(volume: Volume, check: Check): void {
  const source = validateChoice(volume, VOLUME_SOURCES, check);
  const nameField = source && SOURCE_NAMES[source];
  if (nameField) check.at(source).required(nameField, getIn(volume, [source, nameField]));
  const mode = source && (getIn(volume, [source, "defaultMode"]) as number | undefined);
  if (mode && (mode < 0 || mode > 0o777))
    check.at(source, "defaultMode").fail("must be between 0 and 0777 in octal, which is 511");
  check.at("hostPath").oneOf("type", getIn(volume, ["hostPath", "type"]) as string | undefined, HOST_PATH_TYPES);
  check.text("name", volume.name, dnsLabelProblem);
}
