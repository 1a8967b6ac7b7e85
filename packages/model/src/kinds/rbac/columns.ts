import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, listAt, NAME, text, wide } from "../../catalog/columns.js";

function subjects(name: string, kind: string): Column {
  return text(name, (binding) =>
    listAt<{ kind: string; name: string; namespace?: string }>(binding, "subjects")
      .filter((subject) => subject.kind === kind)
      .map((subject) => (kind === "ServiceAccount" ? `${subject.namespace ?? ""}/${subject.name}` : subject.name))
      .join(", "),
  );
}

const BINDING = [
  NAME,
  text("Role", (binding) => `${at(binding, "roleRef.kind")}/${at(binding, "roleRef.name")}`),
  AGE,
  ...wide(subjects("Users", "User"), subjects("Groups", "Group"), subjects("ServiceAccounts", "ServiceAccount")),
];

export const COLUMNS: ByKind<readonly Column[]> = {
  "rbac.authorization.k8s.io/RoleBinding": BINDING,
  "rbac.authorization.k8s.io/ClusterRoleBinding": BINDING,
};
