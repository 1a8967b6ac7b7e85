import { kindRules } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import type { JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";
import { domainPathProblem, pathSegmentProblem } from "../../validation/names.js";

type Spec = JsonObject & { request?: string; signerName: string; usages?: string[]; expirationSeconds?: number };

const USAGES =
  "any,cert sign,client auth,code signing,content commitment,crl sign,data encipherment,decipher only,digital signature,email protection,encipher only,ipsec end system,ipsec tunnel,ipsec user,key agreement,key encipherment,microsoft sgc,netscape sgc,ocsp signing,s/mime,server auth,signing,timestamping".split(
    ",",
  );

export const certificateSigningRequest = kindRules<KubeObject & { spec: Spec }>({
  apiVersion: "certificates.k8s.io/v1",
  kind: "CertificateSigningRequest",
  nameProblem: pathSegmentProblem,

  // The server adds the requester to the spec, and then ignores every change to it.
  carryOver(next, live) {
    next.spec = live.spec;
  },
  beforeMerge: ({ spec }, live) =>
    Object.keys(spec ?? {})
      .filter((field) => !equal(spec[field], live.spec[field]))
      .map((field) => ["spec", field]),

  validate({ spec }, root, previous) {
    if (previous) return;
    const check = root.at("spec");
    if (!spec.request) check.at("request").fail("must be a certificate request in PEM, and then in base64");
    check.requiredText("signerName", spec.signerName, domainPathProblem);
    check.atLeast("expirationSeconds", spec.expirationSeconds, 600);
    check.required("usages", spec.usages);
    check.each("usages", spec.usages, (usage, at) => at.isOneOf(usage, USAGES));
    check.distinct("usages", spec.usages);
  },
});
