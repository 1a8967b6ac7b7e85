import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { ensureIn, getIn } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";

export const SERVER: ByKind<ServerRules> = {
  "apiextensions.k8s.io/CustomResourceDefinition": {
    needsResourceVersion: true,
    prepareCreate: noteStorageVersion,
    prepareUpdate: noteStorageVersion,
  },
};

/** `status.storedVersions` has every version that objects may be stored in. */
function noteStorageVersion(crd: KubeObject): void {
  const versions = getIn(crd, ["spec", "versions"]);
  const name = getIn(Array.isArray(versions) && versions.find((version) => getIn(version, ["storage"])), ["name"]);
  const status = ensureIn(crd, ["status"]);
  const stored: unknown[] = Array.isArray(status.storedVersions) ? status.storedVersions : [];
  if (name !== undefined && !stored.includes(name)) status.storedVersions = [...stored, name];
}
