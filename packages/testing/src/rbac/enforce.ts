import { DeploywrightError, equal, groupOf, type KubeObject, quote } from "@deploywright/model";
import type { PolicyRule } from "@deploywright/operator";
import type { User } from "@deploywright/store";
import type { TestStore } from "../store/test-store.js";
import { allows, EVERYTHING, type Policy, RBAC_GROUP, type RbacObject, rulesOf } from "./policy.js";
import { describePermission, permissionsOf } from "./rules.js";
import { withStandardRoles } from "./standard-roles.js";

const KINDS = ["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"];
/** The roles of Kubernetes' own components are not known here, so they grant nothing, and anyone may bind them. */
const COMPONENT_ROLE = /^system:/;
const SHOWN_PERMISSIONS = 10;

export const isRbacObject = ({ apiVersion, kind }: KubeObject): boolean =>
  groupOf(apiVersion) === RBAC_GROUP && KINDS.includes(kind);

/**
 * Has a store judge each request that has a user by its stored roles and bindings, by `more`, and by the standard ones.
 * Returns the function that gives all of those, as they then are.
 */
export function enforceRbac(store: TestStore, more: Policy = []): () => Promise<Policy> {
  const reader = store.insideClient();
  let known: { revision: number; policy: Promise<Policy> } | undefined;

  async function read(): Promise<Policy> {
    const pages = await Promise.all(KINDS.map((kind) => reader.list({ apiVersion: `${RBAC_GROUP}/v1`, kind })));
    return withStandardRoles([...more, ...pages.flatMap(({ items }) => items)]);
  }

  function policy(): Promise<Policy> {
    if (known?.revision !== store.revision) known = { revision: store.revision, policy: read() };
    return known.policy;
  }

  store.authorize = async ({ user, verb, group, resource, subresource, namespace, name }) => {
    const permission = { verb, group, resource: subresource ? `${resource}/${subresource}` : resource, name };
    return allows(await policy(), user, namespace, permission);
  };
  store.validating.push(async ({ user, object, oldObject }) => {
    if (!user || !object || !isRbacObject(object)) return;
    if (oldObject && equal(withoutOwnership(object), withoutOwnership(oldObject))) return;
    assertNoEscalation(await policy(), user, object, oldObject);
  });
  return policy;
}

function withoutOwnership(object: KubeObject): KubeObject {
  const { ownerReferences: _owners, finalizers: _finalizers, managedFields: _managers, ...metadata } = object.metadata;
  return { ...object, metadata };
}

const pluralOf = (kind: string): string => `${kind.toLowerCase()}s`;

/** Nobody may grant what they do not hold, unless they have the verb `escalate` or `bind`. */
function assertNoEscalation(policy: Policy, user: User, object: RbacObject, previous: RbacObject | undefined): void {
  const { kind, metadata, roleRef } = object;
  const exemption = roleRef
    ? { verb: "bind", resource: pluralOf(roleRef.kind), name: roleRef.name }
    : { verb: "escalate", resource: pluralOf(kind), name: previous?.metadata.name };
  if (allows(policy, user, metadata.namespace, { ...exemption, group: RBAC_GROUP })) return;
  const lacking = rulesGrantedBy(policy, object, previous)
    .flatMap(permissionsOf)
    .filter((permission) => !allows(policy, user, metadata.namespace, permission));
  if (lacking.length === 0) return;
  const who = `user ${quote(user.name)} (groups=[${(user.groups ?? []).map((group) => quote(group)).join(" ")}])`;
  const what = lacking.slice(0, SHOWN_PERMISSIONS).map(describePermission).join(" ");
  throw new DeploywrightError(
    "Forbidden",
    `${pluralOf(kind)}.${RBAC_GROUP} ${quote(metadata.name)} is forbidden: ${who} is attempting to grant RBAC permissions not currently held: ${what}`,
  );
}

function rulesGrantedBy(policy: Policy, object: RbacObject, previous: RbacObject | undefined): readonly PolicyRule[] {
  const { roleRef, metadata } = object;
  // A selector can gather any rule.
  if (!roleRef) return (object.aggregationRule ?? previous?.aggregationRule) ? EVERYTHING : (object.rules ?? []);
  const rules = rulesOf(policy, roleRef, metadata.namespace);
  if (rules || (roleRef.kind === "ClusterRole" && COMPONENT_ROLE.test(roleRef.name))) return rules ?? [];
  throw new DeploywrightError("NotFound", `${pluralOf(roleRef.kind)}.${RBAC_GROUP} ${quote(roleRef.name)} not found`);
}
