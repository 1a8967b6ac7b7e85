import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";

const ROLE: ServerRules = { createsOnUpdate: true, nullable: "rules" };
const BINDING: ServerRules = { createsOnUpdate: true };

export const SERVER: ByKind<ServerRules> = {
  "rbac.authorization.k8s.io/ClusterRole": ROLE,
  "rbac.authorization.k8s.io/ClusterRoleBinding": BINDING,
  "rbac.authorization.k8s.io/Role": ROLE,
  "rbac.authorization.k8s.io/RoleBinding": BINDING,
};
