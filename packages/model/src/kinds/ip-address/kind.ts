import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { ipProblem, validateDualStack } from "../../validation/addresses.js";
import { immutableAt } from "../../validation/immutable.js";
import { dnsSubdomainProblem, pathSegmentProblem } from "../../validation/names.js";

type Parent = { group?: string; resource?: string; namespace?: string; name?: string };

export const ipAddress = kindRules<KubeObject & { spec: { parentRef?: Parent } }>({
  apiVersion: "networking.k8s.io/v1",
  kind: "IPAddress",
  nameProblem: ipProblem,

  validate({ spec: { parentRef } }, root) {
    root.at("spec").required("parentRef", parentRef);
    if (!parentRef) return;
    const check = root.at("spec", "parentRef");
    check.text("group", parentRef.group, dnsSubdomainProblem);
    for (const field of ["resource", "name"] as const) check.requiredText(field, parentRef[field], pathSegmentProblem);
  },

  validateUpdate: immutableAt("spec.parentRef"),
});

export const serviceCidr = kindRules<KubeObject & { spec: { cidrs?: string[] } }>({
  apiVersion: "networking.k8s.io/v1",
  kind: "ServiceCIDR",

  validate({ spec }, check) {
    check.at("spec").required("cidrs", spec.cidrs);
    validateDualStack("cidrs", spec.cidrs, check.at("spec"));
  },

  // It may gain a range of the other family.
  validateUpdate({ spec: { cidrs: next = [] } }, { spec: { cidrs: current = [] } }, root) {
    const check = root.at("spec");
    if (next.length < current.length) check.at("cidrs").immutable();
    else
      for (const [index, range] of current.entries()) if (next[index] !== range) check.at("cidrs", index).immutable();
  },
});
