import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { typeRules } from "../../schema/schema.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import type { Check } from "../../validation/check.js";
import { validateLabelSelector } from "../../validation/metadata.js";
import { portProblem } from "../../validation/names.js";
import { PROTOCOLS } from "../pod-template/validate-container.js";

type Peer = { podSelector?: LabelSelector; namespaceSelector?: LabelSelector; ipBlock?: object };
type Rule = { ports?: { port?: number | string; protocol?: string }[]; from?: Peer[]; to?: Peer[] };
type Spec = { podSelector: LabelSelector; ingress?: Rule[]; egress?: Rule[]; policyTypes?: string[] };

export const networkPolicy = kindRules<KubeObject & { spec: Spec }>({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  stage: STAGES.policy,
  hasGeneration: true,
  types: {
    "networking.NetworkPolicySpec": typeRules<Spec>({
      defaults: { policyTypes: (spec) => (spec.egress ? ["Ingress", "Egress"] : ["Ingress"]) },
    }),
    "networking.NetworkPolicyPort": { defaults: { protocol: "TCP" } },
  },

  validate({ spec }, root) {
    const check = root.at("spec");
    validateLabelSelector(spec.podSelector, check.at("podSelector"));
    check.each("ingress", spec.ingress, validateRule);
    check.each("egress", spec.egress, validateRule);
    check.each("policyTypes", spec.policyTypes, (type, at) => {
      if (type !== "Ingress" && type !== "Egress") at.fail("must be Ingress or Egress");
    });
  },
});

function validateRule(rule: Rule, check: Check): void {
  check.each("ports", rule.ports, ({ port, protocol }, at) => {
    at.oneOf("protocol", protocol, PROTOCOLS);
    if (port !== undefined) at.at("port").fail(portProblem(port));
  });
  for (const direction of ["from", "to"] as const) {
    check.each(direction, rule[direction], ({ podSelector, namespaceSelector, ipBlock }, at) => {
      validateLabelSelector(podSelector, at.at("podSelector"));
      validateLabelSelector(namespaceSelector, at.at("namespaceSelector"));
      if (!ipBlock === !(podSelector ?? namespaceSelector)) at.fail("must have either selectors or an ipBlock");
    });
  }
}
