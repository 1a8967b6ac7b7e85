import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { dropAllocatableUpdates } from "./kind.js";

export const SERVER: ByKind<ServerRules> = {
  "storage.k8s.io/CSIDriver": { dropDisabledFields: dropAllocatableUpdates },
};
