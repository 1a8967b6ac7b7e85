import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

const FIELDS = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"]
  .map((field) => `involvedObject.${field}`)
  .concat("reason", "reportingComponent", "type");

export const SERVER: ByKind<ServerRules> = {
  "/Event": { createsOnUpdate: true, selectableFields: Object.fromEntries(FIELDS.map((field) => [field, ""])) },
};
