import { kindRules, STAGES } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import { getIn, getOwn, type JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import type { RulesByType } from "../../schema/schema.js";
import { FIELD_TABLE } from "../../schema/table.generated.js";
import type { Check } from "../../validation/check.js";
import { dnsSubdomainProblem, driverNameProblem } from "../../validation/names.js";
import { carryBindingAnnotations, validateAccessModes } from "../persistent-volume-claim/kind.js";
import { SOURCE_TYPES } from "../pod-template/defaults.js";
import type { ResourceList } from "../pod-template/pod.js";
import { type NodeSelector, validateNodeSelector } from "../pod-template/scheduling.js";
import { validateAmounts, validateChoice } from "../pod-template/validate-container.js";
import { HOST_PATH_TYPES } from "../pod-template/validate.js";

type Spec = JsonObject & {
  accessModes?: string[];
  capacity?: ResourceList;
  csi?: JsonObject;
  nodeAffinity?: { required?: NodeSelector };
};

const SETTINGS = [
  "accessModes",
  "capacity",
  "claimRef",
  "mountOptions",
  "nodeAffinity",
  "persistentVolumeReclaimPolicy",
  "storageClassName",
  "volumeAttributesClassName",
  "volumeMode",
];
const SOURCES = /* @__PURE__ */ Object.keys(FIELD_TABLE.PersistentVolumeSpec ?? {}).filter(
  (field) => !SETTINGS.includes(field),
);
/** The fields that each common source needs. */
const SOURCE_FIELDS: Readonly<Record<string, readonly string[]>> = {
  csi: ["driver", "volumeHandle"],
  hostPath: ["path"],
  local: ["path"],
  nfs: ["server", "path"],
};

/** The defaults of a volume's source, wherever its spec stands. */
export const PERSISTENT_SOURCE_TYPES: RulesByType = {
  ...SOURCE_TYPES,
  ISCSIPersistentVolumeSource: SOURCE_TYPES.ISCSIVolumeSource,
  RBDPersistentVolumeSource: SOURCE_TYPES.RBDVolumeSource,
  ScaleIOPersistentVolumeSource: SOURCE_TYPES.ScaleIOVolumeSource,
};

export const persistentVolume = kindRules<KubeObject & { spec: Spec }>({
  apiVersion: "v1",
  kind: "PersistentVolume",
  stage: STAGES.policy,
  neverRecreate: true,
  types: {
    ...PERSISTENT_SOURCE_TYPES,
    PersistentVolumeSpec: {
      defaults: { persistentVolumeReclaimPolicy: "Retain", volumeMode: "Filesystem" },
      oneOf: SOURCES,
    },
  },

  // Binding completes the reference to the claim. Without it, the volume could go to another claim.
  beforeMerge({ spec }, live) {
    const declared = spec?.claimRef as JsonObject | undefined;
    const bound = live.spec.claimRef as JsonObject | undefined;
    if (declared && bound && Object.keys(declared).every((field) => declared[field] === bound[field]))
      spec.claimRef = bound;
  },

  carryOver(next, live) {
    if (
      getIn(live.spec, ["claimRef", "uid"]) &&
      getIn(live.metadata, ["annotations", "pv.kubernetes.io/bound-by-controller"])
    )
      next.spec.claimRef ??= live.spec.claimRef;
    carryBindingAnnotations(next, live);
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateAccessModes(spec.accessModes, check);
    check.required("capacity", spec.capacity?.storage);
    validateAmounts(spec.capacity, check.at("capacity"));
    check.oneOf("persistentVolumeReclaimPolicy", spec.persistentVolumeReclaimPolicy as string, [
      "Delete",
      "Recycle",
      "Retain",
    ]);
    check.oneOf("volumeMode", spec.volumeMode as string, ["Block", "Filesystem"]);
    check.text("storageClassName", spec.storageClassName as string | undefined, dnsSubdomainProblem);
    if (spec.local) check.required("nodeAffinity", spec.nodeAffinity);
    if (spec.nodeAffinity) check.at("nodeAffinity").required("required", spec.nodeAffinity.required);
    validateNodeSelector(spec.nodeAffinity?.required, check.at("nodeAffinity", "required"));
    validateSource(spec, check);
  },

  validateUpdate({ spec: next }, { spec: current }, root) {
    const check = root.at("spec");
    // A volume may still be given the Secret that it takes to grow.
    const expandSecret = current.csi?.controllerExpandSecretRef ?? next.csi?.controllerExpandSecretRef;
    const before: JsonObject =
      expandSecret && current.csi
        ? { ...current, csi: { ...current.csi, controllerExpandSecretRef: expandSecret } }
        : current;
    for (const source of SOURCES)
      if (!equal(next[source], before[source]))
        check.at(source).immutable("spec.persistentvolumesource", undefined, "FieldValueForbidden");
    if (next.volumeMode !== current.volumeMode) check.at("volumeMode").immutable("volumeMode");
    if (current.nodeAffinity && withStableLabels(next.nodeAffinity) !== withStableLabels(current.nodeAffinity))
      check.at("nodeAffinity").immutable("nodeAffinity");
    if (current.volumeAttributesClassName && !next.volumeAttributesClassName)
      check.at("volumeAttributesClassName").immutable(undefined, "cannot be removed", "FieldValueForbidden");
  },
});

function validateSource(spec: Spec, check: Check): void {
  const isSource = ([field]: [string, unknown]): boolean => !SETTINGS.includes(field);
  const source = validateChoice(Object.fromEntries(Object.entries(spec).filter(isSource)), SOURCES, check);
  if (!source) return;
  for (const field of getOwn(SOURCE_FIELDS, source) ?? [])
    check.at(source).required(field, getIn(spec, [source, field]));
  check.at("csi").text("driver", (spec.csi?.driver as string | undefined) || undefined, driverNameProblem);
  const exported = getIn(spec, ["nfs", "path"]) as string | undefined;
  if (exported && !exported.startsWith("/")) check.at("nfs", "path").fail("must be an absolute path");
  check.at("hostPath").oneOf("type", getIn(spec, ["hostPath", "type"]) as string | undefined, HOST_PATH_TYPES);
}

/** An affinity as text to compare. A beta label of Kubernetes' own may be replaced by its successor. */
function withStableLabels(affinity: Spec["nodeAffinity"]): string {
  const stable = (key: string): string =>
    key
      .replace(/^failure-domain\.beta\./, "topology.")
      .replace(/^beta\.(?=kubernetes\.io\/instance-type$)/, "node.")
      .replace(/^beta\.(?=kubernetes)/, "");
  const terms = affinity?.required?.nodeSelectorTerms ?? [];
  return JSON.stringify(
    terms.map(({ matchExpressions, matchFields }) =>
      [matchExpressions, matchFields].map((list) =>
        list?.map(({ key, operator, values }) => [stable(key), operator, values]),
      ),
    ),
  );
}
