import { kindRules, STAGES } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";

export const serviceAccount = kindRules<KubeObject & { secrets?: { name?: string }[] }>({
  apiVersion: "v1",
  kind: "ServiceAccount",
  stage: STAGES.policy,
  // OpenShift and registry operators append their own.
  sharedFields: { ServiceAccount: { imagePullSecrets: "[]LocalObjectReference keys=name atomicItems" } },

  // The server keeps only the name of each reference.
  afterRead(account) {
    if (account.secrets) account.secrets = account.secrets.map(({ name }) => (name ? { name } : {}));
  },
});
