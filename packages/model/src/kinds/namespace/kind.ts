import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { dnsLabelProblem } from "../../validation/names.js";

type Namespace = KubeObject & { spec: { finalizers?: string[] } };

export const namespace = kindRules<Namespace>({
  apiVersion: "v1",
  kind: "Namespace",
  stage: STAGES.scopes,
  holdsObjects: true,
  neverRecreate: true,
  nameProblem: dnsLabelProblem,

  afterRead({ metadata }) {
    if (metadata.name) (metadata.labels ??= {})["kubernetes.io/metadata.name"] = metadata.name;
  },

  onCreate({ spec }) {
    if (!spec.finalizers?.includes("kubernetes")) spec.finalizers = [...(spec.finalizers ?? []), "kubernetes"];
  },

  // An update cannot change them: they have a subresource of their own.
  carryOver(next, live) {
    next.spec = live.spec;
  },
});
