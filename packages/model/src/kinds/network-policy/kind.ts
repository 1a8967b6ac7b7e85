import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { typeRules } from "../../schema/schema.js";
import type { LabelSelector } from "../../selector/label-selector.js";
import { cidrProblem } from "../../validation/addresses.js";
import type { Check } from "../../validation/check.js";
import { validateLabelSelector } from "../../validation/metadata.js";
import { portProblem } from "../../validation/names.js";
import { PROTOCOLS } from "../pod-template/validate-container.js";

type Peer = {
  podSelector?: LabelSelector;
  namespaceSelector?: LabelSelector;
  ipBlock?: { cidr?: string; except?: string[] };
};
type Rule = { ports?: { port?: number | string; endPort?: number; protocol?: string }[]; from?: Peer[]; to?: Peer[] };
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
  check.each("ports", rule.ports, ({ port, endPort, protocol }, at) => {
    at.oneOf("protocol", protocol, PROTOCOLS);
    if (port !== undefined) at.at("port").fail(portProblem(port));
    if (typeof port === "number") at.between("endPort", endPort, port, 65535);
    else if (endPort !== undefined) at.at("endPort").fail("needs a port that is a number");
  });
  for (const direction of ["from", "to"] as const) {
    check.each(direction, rule[direction], ({ podSelector, namespaceSelector, ipBlock }, at) => {
      validateLabelSelector(podSelector, at.at("podSelector"));
      validateLabelSelector(namespaceSelector, at.at("namespaceSelector"));
      const hasSelector = podSelector !== undefined || namespaceSelector !== undefined;
      if (!ipBlock && !hasSelector) at.missing("must have selectors or an ipBlock");
      if (!ipBlock) return;
      if (hasSelector) at.forbidden("may not have selectors beside an ipBlock");
      at.at("ipBlock").requiredText("cidr", ipBlock.cidr, cidrProblem);
      at.at("ipBlock").each("except", ipBlock.except, (range, item) => item.fail(cidrProblem(range)));
    });
  }
}
