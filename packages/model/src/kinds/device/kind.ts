// Dynamic resource allocation.
import { kindRules } from "../../catalog/kind.js";
import { clone, type JsonObject } from "../../object/json.js";
import type { KubeObject, ObjectMeta } from "../../object/object.js";
import type { Schema } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import { immutableAt } from "../../validation/immutable.js";
import { validateAnnotations, validateLabels } from "../../validation/metadata.js";
import { dnsSubdomainProblem, driverNameProblem } from "../../validation/names.js";
import { type NodeSelector, validateNodeSelector } from "../pod-template/scheduling.js";
import {
  DEVICE_CLAIM_TYPES,
  type DeviceClaim,
  type DeviceConfig,
  type DeviceSelector,
  dropGatedRequests,
  validateDeviceClaim,
  validateDeviceConfig,
  validateDeviceSelector,
  validateNamed,
} from "./claim.js";

type DeviceClass = KubeObject & {
  spec: { selectors?: DeviceSelector[]; config?: DeviceConfig[]; extendedResourceName?: string };
};
type ClaimSpec = { devices: DeviceClaim };
type Device = JsonObject & { name: string; capacity?: Record<string, JsonObject> };
type Slice = KubeObject & {
  spec: JsonObject & {
    driver: string;
    nodeName?: string;
    nodeSelector?: NodeSelector;
    pool: { name: string; generation: number; resourceSliceCount: number };
    devices?: Device[];
  };
};

const API_VERSION = "resource.k8s.io/v1";
const NODE_CHOICES = ["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"];
const GATED_DEVICE_FIELDS = [
  "allNodes",
  "allowMultipleAllocations",
  "bindingConditions",
  "bindingFailureConditions",
  "bindsToNode",
  "consumesCounters",
  "nodeName",
  "nodeSelector",
  "taints",
];

// Each `onCreate` here drops what the default feature gates turn off.

const dropFromClaim = ({ spec }: { spec: ClaimSpec }): void => dropGatedRequests(spec.devices);
const dropFromTemplate = ({ spec }: { spec: { spec: ClaimSpec } }): void => dropFromClaim(spec);

/** The spec is immutable, but for what the server drops from it. */
function keepSpec<T extends object>(dropGated: (object: T) => void) {
  return (next: T, current: T, check: Check, schema: Schema): void => {
    const copies = [clone(next), clone(current)] as const;
    copies.forEach(dropGated);
    immutableAt("spec")(...copies, check, schema);
  };
}

export const deviceClass = kindRules<DeviceClass>({
  apiVersion: API_VERSION,
  kind: "DeviceClass",
  hasGeneration: true,

  onCreate({ spec }) {
    delete spec.extendedResourceName;
  },

  validate({ spec }, check) {
    check.at("spec").each("selectors", spec.selectors, validateDeviceSelector);
    check.at("spec").each("config", spec.config, validateDeviceConfig);
  },
});

export const resourceClaim = kindRules<KubeObject & { spec: ClaimSpec }>({
  apiVersion: API_VERSION,
  kind: "ResourceClaim",
  types: DEVICE_CLAIM_TYPES,
  onCreate: dropFromClaim,
  validate: ({ spec }, check) => validateDeviceClaim(spec.devices, check.at("spec", "devices")),
  validateUpdate: keepSpec(dropFromClaim),
});

export const resourceClaimTemplate = kindRules<
  KubeObject & { spec: { metadata: Partial<ObjectMeta>; spec: ClaimSpec } }
>({
  apiVersion: API_VERSION,
  kind: "ResourceClaimTemplate",
  types: DEVICE_CLAIM_TYPES,
  onCreate: dropFromTemplate,

  validate({ spec: { metadata, spec } }, check) {
    validateLabels(metadata.labels, check.at("spec", "metadata", "labels"));
    validateAnnotations(metadata.annotations, check.at("spec", "metadata", "annotations"));
    validateDeviceClaim(spec.devices, check.at("spec", "spec", "devices"));
  },

  validateUpdate: keepSpec(dropFromTemplate),
});

export const resourceSlice = kindRules<Slice>({
  apiVersion: API_VERSION,
  kind: "ResourceSlice",
  hasGeneration: true,
  types: {
    "resource.ResourceSliceSpec": { oneOf: NODE_CHOICES },
    "resource.DeviceCapacity": { defaults: { value: "0" } },
    "resource.Counter": { defaults: { value: "0" } },
  },

  onCreate({ spec }) {
    delete spec.sharedCounters;
    delete spec.perDeviceNodeSelection;
    for (const device of spec.devices ?? []) {
      for (const field of GATED_DEVICE_FIELDS) delete device[field];
      for (const capacity of Object.values(device.capacity ?? {})) delete capacity.requestPolicy;
    }
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    check.requiredText("driver", spec.driver, driverNameProblem);
    check
      .at("pool")
      .requiredText("name", spec.pool.name, (name) => name.split("/").map(dnsSubdomainProblem).find(Boolean));
    check.at("pool").atLeast("generation", spec.pool.generation, 0);
    check.at("pool").atLeast("resourceSliceCount", spec.pool.resourceSliceCount, 1);
    // A server that has not turned on the choice by device drops it.
    const choices = NODE_CHOICES.filter((field) => spec[field] && field !== "perDeviceNodeSelection").length;
    if (choices > 1 || (choices === 0 && !spec.perDeviceNodeSelection))
      check.missing(`must have exactly one of ${NODE_CHOICES.join(", ")}`);
    check.text("nodeName", spec.nodeName, dnsSubdomainProblem);
    validateNodeSelector(spec.nodeSelector, check.at("nodeSelector"));
    validateNamed("devices", spec.devices, check);
  },

  validateUpdate: immutableAt("spec.driver", "spec.nodeName", "spec.pool.name"),
});
