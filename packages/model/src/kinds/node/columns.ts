import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, field, NAME, NONE, text } from "../../catalog/columns.js";
import { conditionOf } from "../../object/conditions.js";
import type { KubeObject } from "../../object/object.js";

const ROLE = "node-role.kubernetes.io/";

function statusOf(node: KubeObject): string {
  const ready = conditionOf(node, "Ready");
  const status = ready ? (ready.status === "True" ? "Ready" : "NotReady") : "Unknown";
  return at(node, "spec.unschedulable") ? `${status},SchedulingDisabled` : status;
}

function rolesOf({ metadata }: KubeObject): string {
  const roles = Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(ROLE));
  return (
    roles
      .map((key) => key.slice(ROLE.length))
      .sort()
      .join(",") || NONE
  );
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "/Node": [
    NAME,
    text("Status", statusOf),
    text("Roles", rolesOf),
    AGE,
    field("Version", "status.nodeInfo.kubeletVersion"),
  ],
};
