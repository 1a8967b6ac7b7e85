import { allContainers, type PodSpec } from "./pod.js";

/** Drops, in place, the settings that a server with the default feature gates accepts and does not store. */
export function dropGatedSettings(spec: PodSpec): PodSpec {
  delete spec.hostnameOverride;
  // Only a sidecar may have one.
  for (const container of spec.containers ?? []) delete container.restartPolicy;
  for (const container of allContainers(spec)) {
    if (container.restartPolicy !== "Always") delete container.restartPolicy;
    delete container.restartPolicyRules;
  }
  return spec;
}
