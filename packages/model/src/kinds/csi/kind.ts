import { kindRules } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import type { JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import { labelKeyProblem } from "../../selector/label-syntax.js";
import { immutableAt } from "../../validation/immutable.js";
import { validateLabelSelector } from "../../validation/metadata.js";
import { dnsSubdomainProblem, driverNameProblem } from "../../validation/names.js";
import { PERSISTENT_SOURCE_TYPES } from "../persistent-volume/kind.js";

type Driver = KubeObject & {
  spec: JsonObject & {
    fsGroupPolicy: string;
    volumeLifecycleModes: string[];
    tokenRequests?: { audience: string; expirationSeconds?: number }[];
  };
};
type NodeDriver = { name: string; nodeID: string; topologyKeys?: string[]; allocatable?: { count?: number } };
type Capacity = KubeObject & { storageClassName: string; nodeTopology?: LabelSelector; capacity?: string };
type AttachmentSpec = {
  attacher: string;
  nodeName: string;
  source: { persistentVolumeName?: string; inlineVolumeSpec?: JsonObject };
};

const API_VERSION = "storage.k8s.io/v1";

export const csiDriver = kindRules<Driver>({
  apiVersion: API_VERSION,
  kind: "CSIDriver",
  types: {
    "storage.CSIDriverSpec": {
      defaults: {
        attachRequired: true,
        podInfoOnMount: false,
        storageCapacity: false,
        requiresRepublish: false,
        seLinuxMount: false,
        fsGroupPolicy: "ReadWriteOnceWithFSType",
        volumeLifecycleModes: ["Persistent"],
      },
    },
  },
  onCreate: dropAllocatableUpdates,

  validate({ spec }, root) {
    const check = root.at("spec");
    check.oneOf("fsGroupPolicy", spec.fsGroupPolicy, ["File", "None", "ReadWriteOnceWithFSType"]);
    for (const mode of spec.volumeLifecycleModes)
      check.oneOf("volumeLifecycleModes", mode, ["Persistent", "Ephemeral"]);
    const audiences = new Set<string>();
    check.each("tokenRequests", spec.tokenRequests, ({ audience, expirationSeconds }, at) => {
      at.unique("audience", audience, audiences);
      at.between("expirationSeconds", expirationSeconds, 600, 2 ** 32);
    });
  },

  validateUpdate: immutableAt(["spec.attachRequired", "spec.attachedRequired"], "spec.volumeLifecycleModes"),
});

/** Its feature gate is off by default. */
export function dropAllocatableUpdates({ spec }: Driver): void {
  delete spec.nodeAllocatableUpdatePeriodSeconds;
}

export const csiNode = kindRules<KubeObject & { spec: { drivers?: NodeDriver[] } }>({
  apiVersion: API_VERSION,
  kind: "CSINode",

  validate({ spec }, check) {
    const names = new Set<string>();
    check.at("spec").each("drivers", spec.drivers, ({ name, nodeID, topologyKeys = [], allocatable }, at) => {
      at.requiredText("name", name, driverNameProblem);
      at.unique("name", name, names);
      at.required("nodeID", nodeID);
      at.at("allocatable").atLeast("count", allocatable?.count, 0);
      if (topologyKeys.some((key) => labelKeyProblem(key))) at.fail("has a topology key that is no label key");
      if (new Set(topologyKeys).size < topologyKeys.length)
        at.report("FieldValueDuplicate", "has a topology key twice");
    });
  },

  // Drivers come and go, but one that stays cannot change.
  validateUpdate(next, current, check) {
    const before = new Map(current.spec.drivers?.map((driver) => [driver.name, driver]));
    check.at("spec").each("drivers", next.spec.drivers, (driver, at) => {
      if (!equal(driver, before.get(driver.name) ?? driver)) at.immutable("spec.drivers");
    });
  },
});

export const csiStorageCapacity = kindRules<Capacity>({
  apiVersion: API_VERSION,
  kind: "CSIStorageCapacity",

  validate({ storageClassName, nodeTopology, capacity }, check) {
    check.text("storageClassName", storageClassName, dnsSubdomainProblem);
    validateLabelSelector(nodeTopology, check.at("nodeTopology"));
    if (capacity?.startsWith("-")) check.at("capacity").fail("must not be negative");
  },

  validateUpdate: immutableAt("nodeTopology", "storageClassName"),
});

export const volumeAttachment = kindRules<KubeObject & { spec: AttachmentSpec }>({
  apiVersion: API_VERSION,
  kind: "VolumeAttachment",
  types: PERSISTENT_SOURCE_TYPES,

  validate({ spec: { attacher, nodeName, source } }, root) {
    const check = root.at("spec");
    check.requiredText("attacher", attacher, driverNameProblem);
    check.text("nodeName", nodeName, dnsSubdomainProblem);
    if ((source.persistentVolumeName === undefined) === (source.inlineVolumeSpec === undefined))
      check.at("source").missing("must have exactly one of persistentVolumeName and inlineVolumeSpec");
    check.at("source").text("persistentVolumeName", source.persistentVolumeName, dnsSubdomainProblem);
  },

  validateUpdate: immutableAt("spec"),
});
