import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { immutableAt } from "../../validation/immutable.js";
import { dnsLabelProblem, dnsSubdomainProblem, domainPathProblem, pathSegmentProblem } from "../../validation/names.js";

type Parameters = { apiGroup?: string; kind: string; name: string; scope?: string; namespace?: string };

export const ingressClass = kindRules<KubeObject & { spec: { controller?: string; parameters?: Parameters } }>({
  apiVersion: "networking.k8s.io/v1",
  kind: "IngressClass",
  stage: STAGES.policy,
  hasGeneration: true,
  types: { "networking.IngressClassParametersReference": { defaults: { scope: "Cluster" } } },

  validate({ spec: { controller, parameters } }, root) {
    root.at("spec").requiredText("controller", controller, domainPathProblem);
    if (!parameters) return;
    const check = root.at("spec", "parameters");
    check.text("apiGroup", parameters.apiGroup, dnsSubdomainProblem);
    for (const field of ["kind", "name"] as const) check.requiredText(field, parameters[field], pathSegmentProblem);
    check.oneOf("scope", parameters.scope, ["Cluster", "Namespace"]);
    if (parameters.scope === "Namespace") check.requiredText("namespace", parameters.namespace, dnsLabelProblem);
    if (parameters.scope === "Cluster" && parameters.namespace !== undefined)
      check.at("namespace").forbidden("may not be set when the scope is Cluster");
  },

  validateUpdate: immutableAt("spec.controller"),
});
