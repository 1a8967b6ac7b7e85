import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { dnsSubdomainProblem, identifierProblem, pathSegmentProblem } from "../../validation/names.js";
import {
  type ClientConfig,
  dropPlaceholderBundle,
  SERVICE_REFERENCE,
  validateServiceReference,
} from "../admission/client-config.js";

type Spec = ClientConfig & {
  group?: string;
  version?: string;
  groupPriorityMinimum: number;
  versionPriority: number;
  insecureSkipTLSVerify?: boolean;
};

export const apiService = kindRules<KubeObject & { spec: Spec }>({
  apiVersion: "apiregistration.k8s.io/v1",
  kind: "APIService",
  stage: STAGES.interceptors,
  nameProblem: pathSegmentProblem,
  types: { "apiregistration.ServiceReference": SERVICE_REFERENCE },
  beforeMerge: (declared, live) => dropPlaceholderBundle(declared.spec, live.spec),

  validate({ metadata, spec }, root) {
    const check = root.at("spec");
    const { group = "", version = "" } = spec;
    if (metadata.name !== `${version}.${group}`)
      root.at("metadata", "name").fail("must be spec.version, a dot, and spec.group");
    if (group || version !== "v1") check.requiredText("group", group, dnsSubdomainProblem);
    check.text("version", version, identifierProblem);
    check.between("groupPriorityMinimum", spec.groupPriorityMinimum, 1, 20_000);
    check.between("versionPriority", spec.versionPriority, 1, 1000);
    if (spec.service) validateServiceReference(spec.service, check.at("service"));
    else if (spec.caBundle) check.at("caBundle").fail("may not be set without a service");
    if (spec.insecureSkipTLSVerify && (spec.caBundle || !spec.service))
      check.at("insecureSkipTLSVerify").fail("may be true only with a service and no caBundle");
  },
});
