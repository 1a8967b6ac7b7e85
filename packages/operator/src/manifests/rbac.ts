import { type Catalog, groupOf, kindIn, kindsIn, type KubeObject, type Query } from "@deploywright/model";
import type { WatchQuery } from "@deploywright/runtime";
import type { PolicyRule } from "../controller/define-controller.js";
import type { ControllerSettings } from "../controller/settings.js";

/** A rule, and where it must hold: in some namespaces, in those that are watched, or across the cluster. */
type Need = { readonly rule: PolicyRule; readonly where: readonly string[] | "watched" | "cluster" };

const RBAC = "rbac.authorization.k8s.io";
const READ = ["get", "list", "watch"];
const EVENTS: PolicyRule = { apiGroups: [""], resources: ["events"], verbs: ["get", "create", "update"] };

function needsOf({ definition, ownsStatus }: ControllerSettings, catalog: Catalog): Need[] {
  const { for: primary, owns = [], watches = [], permissions = [] } = definition;
  const isClusterScoped = ({ apiVersion, kind }: Query): boolean =>
    kindIn(catalog, apiVersion, kind).namespaced === false;
  const need = (query: WatchQuery, verbs: string[], subresource = ""): Need => {
    const resource = kindIn(catalog, query.apiVersion, query.kind).plural + subresource;
    const rule = { apiGroups: [groupOf(query.apiVersion)], resources: [resource], verbs };
    if (isClusterScoped(query)) return { rule, where: "cluster" };
    return { rule, where: query.namespace ? [query.namespace] : (query.namespaces ?? "watched") };
  };
  const needs = [need(primary, definition.finalize || definition.finalizer ? [...READ, "update"] : READ)];
  if (ownsStatus) needs.push(need(primary, ["update"], "/status"));
  // Clusters that enforce it, as OpenShift does, ask for this before a child may block its owner's deletion.
  if (owns.length > 0) needs.push(need(primary, ["update"], "/finalizers"));
  return [
    ...needs,
    ...owns.map((query) => need(query, [...READ, "create", "update", "delete"])),
    ...watches.map(({ query }) => need(query, READ)),
    // Events about what has no namespace go to `default`.
    { rule: EVENTS, where: isClusterScoped(primary) ? ["default"] : need(primary, []).where },
    ...permissions.flatMap((rule) => placed(rule, catalog)),
  ];
}

/** A Role cannot grant a URL, or a resource that has no namespace, so a rule that names both sorts is split. */
function placed(rule: PolicyRule, catalog: Catalog): Need[] {
  if (rule.nonResourceURLs !== undefined) return [{ rule, where: "cluster" }];
  const inGroups = kindsIn(catalog).filter(({ apiVersion }) => rule.apiGroups?.includes(groupOf(apiVersion)));
  const placeOf = (resource: string): Need["where"] => {
    const named = inGroups.filter(({ plural }) => plural === resource.split("/")[0]);
    return named.length > 0 && named.every((entry) => entry.load().namespaced === false) ? "cluster" : "watched";
  };
  const { resources = [] } = rule;
  const places = new Set(resources.map(placeOf));
  if (places.size === 0) return [{ rule, where: "watched" }];
  return [...places].map((where) => ({
    rule: { ...rule, resources: resources.filter((resource) => placeOf(resource) === where) },
    where,
  }));
}

/** Joins the rules that differ only in their verbs. */
function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  const byTarget = new Map<string, PolicyRule>();
  for (const { verbs, ...target } of rules) {
    const key = JSON.stringify(target);
    byTarget.set(key, { ...target, verbs: [...new Set([...(byTarget.get(key)?.verbs ?? []), ...verbs])] });
  }
  return [...byTarget.values()];
}

export type Account = { readonly name: string; readonly namespace: string };

/** For what lies outside the account's namespace, where another installation of the operator has its own. */
export const installationName = ({ name, namespace }: Account): string => `${name}.${namespace}`;

/** The least Roles and bindings that let an account run these controllers, in `watched` or everywhere, and lead. */
export function rbacFor(
  account: Account,
  controllers: readonly ControllerSettings[],
  watched: readonly string[] | undefined,
  catalog: Catalog,
): KubeObject[] {
  const { name, namespace } = account;
  const leases = { apiGroups: ["coordination.k8s.io"], resources: ["leases"] };
  const needs: Need[] = [
    ...controllers.flatMap((controller) => needsOf(controller, catalog)),
    // RBAC cannot limit a create to one name.
    { rule: { ...leases, verbs: ["create"] }, where: [namespace] },
    { rule: { ...leases, resourceNames: [name], verbs: ["get", "update"] }, where: [namespace] },
  ];
  const rulesIn = new Map<string | undefined, PolicyRule[]>();
  for (const { rule, where } of needs) {
    const places = typeof where === "object" ? where : where === "watched" && watched ? watched : [undefined];
    for (const place of places) rulesIn.set(place, [...(rulesIn.get(place) ?? []), rule]);
  }
  return [...rulesIn].flatMap(([place, rules]) => {
    const kind = place === undefined ? "ClusterRole" : "Role";
    const role = place === namespace ? name : installationName(account);
    const metadata = place === undefined ? { name: role } : { name: role, namespace: place };
    const apiVersion = `${RBAC}/v1`;
    const binding = {
      roleRef: { apiGroup: RBAC, kind, name: role },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    };
    return [
      { apiVersion, kind, metadata, rules: merged(rules) },
      { apiVersion, kind: `${kind}Binding`, metadata, ...binding },
    ];
  });
}
