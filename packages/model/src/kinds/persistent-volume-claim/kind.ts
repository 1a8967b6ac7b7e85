import { kindRules, STAGES } from "../../catalog/kind.js";
import { getIn, type JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import { readQuantity } from "../../quantity/quantity.js";
import { equalBySchema } from "../../schema/compare.js";
import { childSchema, typeRules } from "../../schema/schema.js";
import type { Check } from "../../validation/check.js";
import type { ResourceRequirements } from "../pod-template/pod.js";

type Spec = JsonObject & {
  accessModes?: string[];
  resources?: ResourceRequirements;
  dataSource?: JsonObject;
  dataSourceRef?: JsonObject;
};
type Claim = KubeObject & { spec: Spec; status?: { phase?: string; capacity?: { storage?: string } } };

const PROTECTION = "kubernetes.io/pvc-protection";
const BINDING_ANNOTATION = /^(?:pv|volume|volume\.beta)\.kubernetes\.io\//;
/** The cluster fills these in when they are left out, and then they cannot change. */
const SET_ONCE = ["volumeName", "storageClassName"];
const CHANGEABLE_WHEN_BOUND = ["resources", "volumeAttributesClassName"];
const SIZE = ["spec", "resources", "requests", "storage"];
const ACCESS_MODES = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];

const storageOf = (spec: Spec): bigint => readQuantity(spec.resources?.requests?.storage ?? 0).nanos;

export const persistentVolumeClaim = kindRules<Claim>({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  stage: STAGES.configuration,
  neverRecreate: true,
  types: {
    PersistentVolumeClaimSpec: typeRules<Spec>({
      beforeDefaults(spec) {
        // The server ignores any other source unless dataSourceRef names it.
        if (
          !spec.dataSourceRef &&
          !["PersistentVolumeClaim", "VolumeSnapshot"].includes(spec.dataSource?.kind as string)
        )
          delete spec.dataSource;
      },
      defaults: {
        volumeMode: "Filesystem",
        dataSourceRef: (spec) => spec.dataSource,
        dataSource: (spec) => (spec.dataSourceRef?.namespace ? undefined : spec.dataSourceRef),
      },
    }),
  },

  afterRead({ spec }) {
    if (spec?.volumeName === "") delete spec.volumeName;
  },

  onCreate({ metadata }) {
    if (!metadata.finalizers?.includes(PROTECTION)) metadata.finalizers = [...(metadata.finalizers ?? []), PROTECTION];
  },

  // Someone has grown it, and it cannot shrink back. A smaller size that is newly asked for is still refused.
  beforeMerge({ spec }, live, { isAsRecorded }) {
    const requests = spec?.resources?.requests;
    const grown = live.spec.resources?.requests?.storage;
    if (!requests?.storage || !grown || storageOf(spec) >= storageOf(live.spec) || !isAsRecorded(SIZE)) return [];
    requests.storage = grown;
    return [SIZE];
  },

  carryOver(next, live) {
    for (const field of SET_ONCE) if (live.spec[field] !== undefined) next.spec[field] ??= live.spec[field];
    carryBindingAnnotations(next, live);
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateAccessModes(spec.accessModes, check);
    if (storageOf(spec) <= 0n)
      check
        .at("resources", "requests", "storage")
        .missing("is required, and must be above zero", "spec.resources[storage]");
    check.oneOf("volumeMode", spec.volumeMode as string, ["Filesystem", "Block"]);
  },

  validateUpdate({ spec: next }, { spec: current, status }, root, schema) {
    const check = root.at("spec");
    // A host that reports no status may well have bound the claim.
    const bound = (status?.phase ?? "Bound") === "Bound";
    for (const field of new Set([...Object.keys(next), ...Object.keys(current)])) {
      const fieldSchema = childSchema(childSchema(schema, "spec"), field);
      if (fieldSchema.type === "any" || equalBySchema(next[field], current[field], fieldSchema)) continue;
      if (SET_ONCE.includes(field) && current[field] === undefined) continue;
      if (!CHANGEABLE_WHEN_BOUND.includes(field)) check.at(field).immutable("spec");
      else if (!bound) check.at(field).immutable("spec", "cannot change until the claim is bound");
    }
    const capacity = getIn(status, ["capacity", "storage"]) as string | undefined;
    const floor = capacity === undefined ? storageOf(current) : readQuantity(capacity).nanos;
    if (storageOf(next) < storageOf(current) && storageOf(next) <= floor) {
      check.at("resources", "requests", "storage").immutable("spec.resources.requests.storage", "cannot shrink");
    }
  },
});

/** Copies into `next`, in place, the notes that provisioning and binding left on a claim or a volume. */
export function carryBindingAnnotations(next: KubeObject, live: KubeObject): void {
  for (const [key, value] of Object.entries(live.metadata.annotations ?? {})) {
    if (BINDING_ANNOTATION.test(key)) (next.metadata.annotations ??= {})[key] ??= value;
  }
}

export function validateAccessModes(modes: string[] | undefined, check: Check): void {
  check.required("accessModes", modes);
  for (const mode of modes ?? []) check.oneOf("accessModes", mode, ACCESS_MODES);
  if (modes?.includes("ReadWriteOncePod") && modes.some((mode) => mode !== "ReadWriteOncePod"))
    check.at("accessModes").forbidden("may hold no other mode beside ReadWriteOncePod");
}
