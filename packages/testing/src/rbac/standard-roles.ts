// The roles and bindings that Kubernetes 1.34 starts with, less those of its own components.
import type { PolicyRule } from "@deploywright/operator";
import { EVERYTHING, type Policy, RBAC_GROUP, type RbacObject } from "./policy.js";

const apiVersion = `${RBAC_GROUP}/v1`;
const READ = "get list watch";
const WRITE = "create delete deletecollection patch update";

/** One rule for each API group. */
const may = (verbs: string, byGroup: Readonly<Record<string, string>>): PolicyRule[] =>
  Object.entries(byGroup).map(([group, resources]) => ({
    apiGroups: [group],
    resources: resources.split(" "),
    verbs: verbs.split(" "),
  }));

const mayGet = (urls: string): PolicyRule[] => [{ nonResourceURLs: urls.split(" "), verbs: ["get"] }];

const VIEW = may(READ, {
  "": "bindings configmaps endpoints events limitranges namespaces namespaces/status persistentvolumeclaims persistentvolumeclaims/status pods pods/log pods/status replicationcontrollers replicationcontrollers/scale replicationcontrollers/status resourcequotas resourcequotas/status serviceaccounts services services/status",
  apps: "controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status replicasets replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status",
  autoscaling: "horizontalpodautoscalers horizontalpodautoscalers/status",
  batch: "cronjobs cronjobs/status jobs jobs/status",
  "discovery.k8s.io": "endpointslices",
  extensions:
    "daemonsets daemonsets/status deployments deployments/scale deployments/status ingresses ingresses/status networkpolicies replicasets replicasets/scale replicasets/status replicationcontrollers/scale",
  "networking.k8s.io": "ingresses ingresses/status networkpolicies",
  policy: "poddisruptionbudgets poddisruptionbudgets/status",
  "resource.k8s.io": "resourceclaims resourceclaims/status resourceclaimtemplates",
});

const EDIT = [
  ...may(`${READ} ${WRITE}`, {
    "": "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy",
    "coordination.k8s.io": "leases",
  }),
  ...may(WRITE, {
    "": "configmaps events persistentvolumeclaims pods replicationcontrollers replicationcontrollers/scale serviceaccounts services",
    apps: "daemonsets deployments deployments/rollback deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale",
    autoscaling: "horizontalpodautoscalers",
    batch: "cronjobs jobs",
    extensions:
      "daemonsets deployments deployments/rollback deployments/scale ingresses networkpolicies replicasets replicasets/scale replicationcontrollers/scale",
    "networking.k8s.io": "ingresses networkpolicies",
    policy: "poddisruptionbudgets",
    "resource.k8s.io": "resourceclaims resourceclaimtemplates",
  }),
  ...may("create", { "": "pods/eviction serviceaccounts/token" }),
  ...may("impersonate", { "": "serviceaccounts" }),
];

const ADMIN = [
  ...may(`${READ} ${WRITE}`, { [RBAC_GROUP]: "rolebindings roles" }),
  ...may("create", { "authorization.k8s.io": "localsubjectaccessreviews" }),
];

const partOf = (name: string): Record<string, string> => ({ [`${RBAC_GROUP}/aggregate-to-${name}`]: "true" });

function role(name: string, rules: readonly PolicyRule[], parent?: string): RbacObject {
  const metadata = { name, ...(parent && { labels: partOf(parent) }) };
  return { apiVersion, kind: "ClusterRole", metadata, rules: [...rules] };
}

/** A role that any other can add to, by a label. */
const aggregated = (name: string, rules: readonly PolicyRule[], parent?: string): RbacObject[] => [
  { ...role(name, [], parent), aggregationRule: { clusterRoleSelectors: [{ matchLabels: partOf(name) }] } },
  role(`system:aggregate-to-${name}`, rules, name),
];

const bound = (name: string, groups: readonly string[], rules: readonly PolicyRule[]): RbacObject[] => [
  role(name, rules),
  {
    apiVersion,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { kind: "ClusterRole", name },
    subjects: groups.map((group) => ({ kind: "Group", name: `system:${group}` })),
  },
];

const STANDARD: Policy = [
  ...aggregated("view", VIEW, "edit"),
  ...aggregated("edit", EDIT, "admin"),
  ...aggregated("admin", ADMIN),
  ...bound("cluster-admin", ["masters"], EVERYTHING),
  ...bound(
    "system:basic-user",
    ["authenticated"],
    may("create", {
      "authentication.k8s.io": "selfsubjectreviews",
      "authorization.k8s.io": "selfsubjectaccessreviews selfsubjectrulesreviews",
    }),
  ),
  ...bound("system:discovery", ["authenticated"], mayGet("/api /api/* /apis /apis/* /openapi /openapi/*")),
  ...bound(
    "system:public-info-viewer",
    ["authenticated", "unauthenticated"],
    mayGet("/healthz /livez /readyz /version /version/"),
  ),
  ...bound(
    "system:service-account-issuer-discovery",
    ["serviceaccounts"],
    mayGet("/.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks /openid/v1/jwks/"),
  ),
  role(
    "system:auth-delegator",
    may("create", { "authentication.k8s.io": "tokenreviews", "authorization.k8s.io": "subjectaccessreviews" }),
  ),
];

/** A policy, and those of the standard roles and bindings that it does not replace. */
export function withStandardRoles(policy: Policy): Policy {
  const isReplaced = ({ kind, metadata }: RbacObject): boolean =>
    policy.some((other) => other.kind === kind && other.metadata.name === metadata.name);
  return [...policy, ...STANDARD.filter((object) => !isReplaced(object))];
}
