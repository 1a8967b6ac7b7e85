import { kindRules } from "../../catalog/kind.js";
import type { KubeObject } from "../../object/object.js";
import { immutableAt } from "../../validation/immutable.js";

export const controllerRevision = kindRules<KubeObject & { revision: number }>({
  apiVersion: "apps/v1",
  kind: "ControllerRevision",
  records: "revision",

  validate({ data, revision }, check) {
    check.required("data", data);
    check.atLeast("revision", revision, 0);
  },

  validateUpdate: immutableAt("data"),
});
