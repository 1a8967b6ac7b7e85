import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

export const SERVER: ByKind<ServerRules> = {
  "certificates.k8s.io/CertificateSigningRequest": {
    selectableFields: { "spec.signerName": "" },
    prepareUpdate(next, current) {
      next.spec = current.spec;
    },
  },
};
