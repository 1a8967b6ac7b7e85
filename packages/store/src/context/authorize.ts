import { DeploywrightError, groupOf, type Kind, quote, serverRulesOf } from "@deploywright/model";
import type { Attributes } from "./hooks.js";
import type { Store } from "./store.js";

/** Rejects as RBAC does, unless the request has no user or the store's authorizer allows it. */
export async function authorize(
  { user, hooks }: Store,
  kind: Kind,
  request: Pick<Attributes, "verb"> & Partial<Pick<Attributes, "subresource" | "namespace" | "name">>,
): Promise<void> {
  if (!user || !hooks.authorize) return;
  const { verb, subresource } = request;
  const name = verb === "deletecollection" ? undefined : request.name;
  // A request about one Namespace is inside it.
  const isInside = serverRulesOf(kind).holdsNamespace && verb !== "list" && verb !== "watch";
  const namespace = isInside ? name : request.namespace;
  const group = groupOf(kind.apiVersion);
  if (await hooks.authorize({ user, verb, group, resource: kind.plural, subresource, namespace, name })) return;
  const subject = `${kind.plural}${group && `.${group}`}${name ? ` ${quote(name)}` : ""}`;
  const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
  const scope = namespace ? `in the namespace ${quote(namespace)}` : "at the cluster scope";
  const problem = `User ${quote(user.name)} cannot ${verb} resource ${quote(resource)} in API group ${quote(group)} ${scope}`;
  throw new DeploywrightError("Forbidden", `${subject} is forbidden: ${problem}`);
}
