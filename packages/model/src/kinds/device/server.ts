import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { deviceClass, resourceClaim, resourceClaimTemplate, resourceSlice } from "./kind.js";

export const SERVER: ByKind<ServerRules> = {
  "resource.k8s.io/DeviceClass": { dropDisabledFields: (object) => deviceClass.onCreate?.(object) },
  "resource.k8s.io/ResourceClaim": { dropDisabledFields: (object) => resourceClaim.onCreate?.(object) },
  "resource.k8s.io/ResourceClaimTemplate": { dropDisabledFields: (object) => resourceClaimTemplate.onCreate?.(object) },
  "resource.k8s.io/ResourceSlice": {
    dropDisabledFields: (object) => resourceSlice.onCreate?.(object),
    selectableFields: { "spec.driver": "", "spec.nodeName": "" },
  },
};
