import { kindRules } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import type { JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import { labelKeyProblem, labelValueProblem } from "../../selector/label-syntax.js";
import { validateDualStack } from "../../validation/addresses.js";
import { TAINT_EFFECTS } from "../pod-template/scheduling.js";

type Taint = { key: string; value?: string; effect: string };
type Node = KubeObject & { spec: JsonObject & { podCIDR?: string; podCIDRs?: string[]; taints?: Taint[] } };

/** The cluster fills these in when they are left out, and then they cannot change. */
const SET_ONCE = ["podCIDR", "podCIDRs", "providerID"];
/** The cluster keeps pods off a node that is unwell with these. */
const CLUSTER_TAINT = /^node\.(?:cloudprovider\.)?kubernetes\.io\//;

export const node = kindRules<Node>({
  apiVersion: "v1",
  kind: "Node",
  // Admission and the controllers add taints.
  defaultsUnknown: true,
  // Deleting it deletes its pods.
  neverRecreate: true,

  afterRead({ spec }) {
    if (spec?.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    if (spec?.podCIDRs?.[0]) spec.podCIDR = spec.podCIDRs[0];
  },

  onCreate({ spec }) {
    delete spec.configSource;
  },

  carryOver(next, live) {
    for (const field of SET_ONCE) if (live.spec[field] !== undefined) next.spec[field] ??= live.spec[field];
    const ours = next.spec.taints ?? [];
    const conditions = live.spec.taints?.filter(
      ({ key }) => CLUSTER_TAINT.test(key) && !ours.some((taint) => taint.key === key),
    );
    if (conditions?.length) next.spec.taints = [...ours, ...conditions];
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateDualStack("podCIDRs", spec.podCIDRs, check);
    const seen = new Set<string>();
    for (const [index, { key, value = "", effect }] of (spec.taints ?? []).entries()) {
      const at = check.at("taints", index);
      const serverField = `metadata.taints[${index}]`;
      at.at("key").fail(labelKeyProblem(key), `${serverField}.key`);
      at.at("value").fail(labelValueProblem(value), `${serverField}.value`);
      if (!TAINT_EFFECTS.includes(effect))
        at.at("effect").report(
          "FieldValueNotSupported",
          `must be one of ${TAINT_EFFECTS.join(", ")}`,
          `${serverField}.effect`,
        );
      if (seen.has(`${key} ${effect}`))
        at.report("FieldValueDuplicate", "repeats another taint's key and effect", serverField);
      seen.add(`${key} ${effect}`);
    }
  },

  validateUpdate({ spec: next }, { spec: current }, check) {
    for (const field of ["podCIDRs", "providerID", "externalID"]) {
      const isBeingSet = current[field] === undefined && SET_ONCE.includes(field);
      if (!isBeingSet && !equal(next[field], current[field]))
        check.at("spec", field).immutable(undefined, "cannot change once it is set", "FieldValueForbidden");
    }
  },
});
