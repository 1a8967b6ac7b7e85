import { type KubeObject, type LabelSelectorInput, matchesLabels, OptionChecker } from "@deploywright/model";
import type { PolicyRule } from "@deploywright/operator";
import type { User } from "@deploywright/store";
import { grants, type Permission } from "./rules.js";

export const RBAC_GROUP = "rbac.authorization.k8s.io";

/** Names a ServiceAccount. It need not be stored. */
export type ServiceAccountRef = { readonly namespace: string; readonly name: string };

export type RoleRef = { readonly kind: string; readonly name: string };
type Subject = { readonly kind: string; readonly name: string; readonly namespace?: string };

/** A role or a binding. */
export type RbacObject = KubeObject & {
  rules?: PolicyRule[] | null;
  aggregationRule?: { clusterRoleSelectors?: LabelSelectorInput[] };
  roleRef?: RoleRef;
  subjects?: Subject[];
};

/** All of a cluster's roles and bindings. */
export type Policy = readonly RbacObject[];

/** The rules of `cluster-admin`, which every cluster has. */
export const EVERYTHING: readonly PolicyRule[] = [
  { apiGroups: ["*"], resources: ["*"], verbs: ["*"] },
  { nonResourceURLs: ["*"], verbs: ["*"] },
];

export function checkServiceAccount(account: ServiceAccountRef | undefined, caller: string): void {
  new OptionChecker(`${caller} the ServiceAccount's`).texts({ namespace: account?.namespace, name: account?.name });
}

export function userOf({ namespace, name }: ServiceAccountRef): User {
  return {
    name: `system:serviceaccount:${namespace}:${name}`,
    groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"],
  };
}

export function allows(policy: Policy, user: User, namespace: string | undefined, permission: Permission): boolean {
  return policy.some((object) =>
    rulesGivenBy(policy, object, user, namespace).some((rule) => grants(rule, permission)),
  );
}

/** All that a user may do in a namespace. */
export function rulesFor(policy: Policy, user: User, namespace: string): PolicyRule[] {
  return policy.flatMap((object) => rulesGivenBy(policy, object, user, namespace));
}

function rulesGivenBy(
  policy: Policy,
  { kind, metadata, roleRef, subjects }: RbacObject,
  user: User,
  namespace: string | undefined,
): readonly PolicyRule[] {
  const applies =
    roleRef !== undefined &&
    (kind === "ClusterRoleBinding" || metadata.namespace === namespace) &&
    subjects?.some((subject) => isSubject(subject, user, metadata.namespace));
  return (applies && rulesOf(policy, roleRef, metadata.namespace)) || [];
}

function isSubject({ kind, name, namespace }: Subject, user: User, home: string | undefined): boolean {
  if (kind === "Group") return user.groups?.includes(name) ?? false;
  return user.name === (kind === "User" ? name : userOf({ namespace: namespace || home || "", name }).name);
}

/** The rules of the role that a binding in `namespace` refers to. Undefined if there is no such role. */
export function rulesOf(
  policy: Policy,
  ref: RoleRef,
  namespace: string | undefined,
): readonly PolicyRule[] | undefined {
  const role = policy.find(
    ({ kind, metadata }) =>
      kind === ref.kind && metadata.name === ref.name && (kind === "ClusterRole" || metadata.namespace === namespace),
  );
  if (!role) return undefined;
  // The controller manager replaces an aggregated role's own rules with those of the roles that it selects.
  const reached = new Set([role]);
  for (const { aggregationRule } of reached) {
    for (const selector of aggregationRule?.clusterRoleSelectors ?? []) {
      for (const other of policy)
        if (other.kind === "ClusterRole" && matchesLabels(selector, other.metadata.labels)) reached.add(other);
    }
  }
  return [...reached].flatMap(({ aggregationRule, rules }) => (aggregationRule ? [] : (rules ?? [])));
}
