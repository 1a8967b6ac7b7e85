import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

const PROTECTION = "kubernetes.io/pv-protection";

export const SERVER: ByKind<ServerRules> = {
  "/PersistentVolume": {
    protection: PROTECTION,
    prepareCreate(volume) {
      volume.metadata.finalizers = [...new Set([...(volume.metadata.finalizers ?? []), PROTECTION])];
      volume.status = { phase: "Pending", lastPhaseTransitionTime: volume.metadata.creationTimestamp };
    },
  },
};
