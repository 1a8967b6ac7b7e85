import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { dropCoordinatedElection } from "./kind.js";

export const SERVER: ByKind<ServerRules> = {
  "coordination.k8s.io/Lease": {
    createsOnUpdate: true,
    needsResourceVersion: true,
    dropDisabledFields: dropCoordinatedElection,
  },
};
