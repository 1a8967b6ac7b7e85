import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

export const SERVER: ByKind<ServerRules> = {
  "/Namespace": {
    holdsNamespace: true,
    selectableFields: { "status.phase": "" },
    prepareCreate(object) {
      object.status = { phase: "Active" };
      // A generated name was not known when the request was decoded.
      (object.metadata.labels ??= {})["kubernetes.io/metadata.name"] = object.metadata.name;
    },
    // Its finalizers have a subresource of their own.
    prepareUpdate(next, current) {
      next.spec = current.spec;
    },
  },
};
