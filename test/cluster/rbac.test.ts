// The test cluster's RBAC beside the real server's, on seeded roles, bindings and requests.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createKubernetesClient } from "deploywright/kubernetes";
import { type ControlPlane, createTestCluster, startControlPlane } from "deploywright/testing";
import { serviceAccountToken } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";

const RBAC = "rbac.authorization.k8s.io";
const NAMESPACES = ["east", "west"];
const ACCOUNTS = NAMESPACES.flatMap((namespace) => ["a", "b"].map((name) => ({ namespace, name })));
const REQUESTS = Number(process.env.RBAC_REQUESTS ?? 400);

let state = 7;
const below = (bound: number): number => (state = (state * 48_271) % 2_147_483_647) % bound;
const pick = <T>(items: readonly T[]): T => items[below(items.length)]!;
const some = <T>(items: readonly T[]): T[] => [...new Set([pick(items), pick(items), pick(items)].slice(below(3)))];

const rule = () => ({
  ...pick([
    { apiGroups: [""], resources: some(["configmaps", "namespaces", "*/status"]) },
    { apiGroups: ["apps"], resources: some(["deployments", "deployments/status", "deployments/*", "*/scale"]) },
    { apiGroups: [RBAC], resources: some(["roles", "rolebindings", "clusterroles"]) },
    { apiGroups: some(["*", "", "apps"]), resources: some(["*", "configmaps"]) },
  ]),
  verbs:
    below(8) === 0 ? ["*"] : some(["get", "list", "create", "create", "update", "patch", "delete", "bind", "escalate"]),
  ...(below(4) === 0 && { resourceNames: some(["one", "east", "role-0"]) }),
});
const subject = () => {
  const { namespace, name } = pick(ACCOUNTS);
  return pick([
    { kind: "ServiceAccount", namespace, name },
    { kind: "User", name: `system:serviceaccount:${namespace}:${name}` },
    { kind: "Group", name: `system:serviceaccounts:${namespace}` },
  ]);
};
const rbac = (kind: string, metadata: object, fields: object): any => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata,
  ...fields,
});
const roleRef = (kind: string) => ({ apiGroup: RBAC, kind, name: `role-${below(5)}` });
const gathering = (part: string) => ({ aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part } }] } });

const objects: any[] = [
  ...NAMESPACES.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
  ...ACCOUNTS.map((metadata) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata })),
  rbac("ClusterRole", { name: "role-0", labels: { part: "inner" } }, { rules: [rule(), rule()] }),
  rbac("ClusterRole", { name: "role-1", labels: { part: "outer" } }, { rules: [rule(), rule()] }),
  rbac("ClusterRole", { name: "role-2", labels: { part: "outer" } }, gathering("inner")),
  rbac("ClusterRole", { name: "role-3" }, { ...gathering("outer"), rules: [rule()] }),
  rbac(
    "ClusterRoleBinding",
    { name: "all" },
    { roleRef: { ...roleRef("ClusterRole"), name: "role-3" }, subjects: [subject()] },
  ),
  ...NAMESPACES.flatMap((namespace) => [
    ...[0, 1, 2, 3].map((i) => rbac("Role", { namespace, name: `role-${i}` }, { rules: [rule(), rule(), rule()] })),
    ...[0, 1, 2, 3, 4].map((i) =>
      rbac(
        "RoleBinding",
        { namespace, name: `binding-${i}` },
        { roleRef: roleRef(pick(["Role", "ClusterRole"])), subjects: [subject()] },
      ),
    ),
    rbac(
      "Role",
      { namespace, name: "maker" },
      { rules: [{ apiGroups: [RBAC], resources: ["*"], verbs: ["create", "update"] }] },
    ),
    rbac(
      "RoleBinding",
      { namespace, name: "maker" },
      { roleRef: { apiGroup: RBAC, kind: "Role", name: "maker" }, subjects: [{ kind: "ServiceAccount", name: "a" }] },
    ),
  ]),
];

/** A request that changes nothing: its object does not exist, or it is a dry run. */
function request(): (client: any) => Promise<unknown> {
  const namespace = pick(NAMESPACES);
  const name = pick(["one", "two"]);
  const map = { apiVersion: "v1", kind: "ConfigMap" };
  const deployment = { apiVersion: "apps/v1", kind: "Deployment", namespace, name };
  const ref = pick([{ ...map, namespace, name }, deployment]);
  const body = { ...map, metadata: { namespace, name } };
  const role = rbac("Role", { namespace, name }, { rules: [rule()] });
  const binding = rbac(
    "RoleBinding",
    { namespace, name },
    { roleRef: roleRef(pick(["Role", "ClusterRole"])), subjects: [subject()] },
  );
  const subresource = pick(["status", "scale"]);
  const standard = { ...binding, roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: pick(["view", "admin"]) } };
  const storedRole = { ...role, metadata: { namespace, name: "role-0" } };
  return pick<(client: any) => Promise<unknown>>([
    (client) => client.get(ref),
    (client) => client.get({ apiVersion: "v1", kind: "Namespace", name: namespace }),
    (client) => client.list(map),
    (client) => client.list({ ...map, namespace }),
    (client) => client.list({ ...map, namespace, fieldSelector: `metadata.name=${name}` }),
    (client) => client.delete(ref),
    (client) => client.update(body),
    (client) => client.patch(ref, {}, { type: "merge" }),
    (client) => client.patch(deployment, {}, { type: "merge", subresource }),
    (client) => client.dryRun("create", body),
    (client) => client.dryRun("create", role),
    (client) => client.dryRun("create", binding),
    (client) => client.dryRun("create", standard),
    (client) => client.dryRun("update", storedRole),
    (client) => client.dryRun("update", role),
    (client) => client.updateStatus({ apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name } }),
  ]);
}

/** The server's words for a refusal, up to what depends on the cluster. */
const verdictOn = (work: Promise<unknown>): Promise<string> =>
  work.then(
    () => "allowed",
    ({ reason, message }) =>
      reason === "Forbidden"
        ? (/User ".*?(?:namespace "\w+"|cluster scope)|attempting to grant/.exec(message)?.[0] ?? message)
        : reason,
  );

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControlPlane({ controllers: ["clusterrole-aggregation"] })), 300_000);
afterAll(() => plane?.stop());

test("a ServiceAccount is allowed and refused as on the real server", async () => {
  for (const object of objects) await plane.client.create(object);
  await eventually(async () => {
    const gathered = await plane.client.get({ apiVersion: `${RBAC}/v1`, kind: "ClusterRole", name: "role-3" });
    expect(gathered?.rules).toHaveLength(4);
  });
  const cluster = createTestCluster({ objects });
  const verdicts: string[] = [];
  for (const account of ACCOUNTS) {
    const token = await serviceAccountToken(plane, account.namespace, account.name);
    const real = createKubernetesClient(plane.kubeConfigFor({ token }));
    const ours = cluster.clientFor(account);
    for (let count = 0; count < REQUESTS / ACCOUNTS.length; count++) {
      const send = request();
      const verdict = await verdictOn(send(real));
      expect([String(send), await verdictOn(send(ours))]).toEqual([String(send), verdict]);
      verdicts.push(verdict.startsWith("User") ? "refused" : verdict);
    }
    await real.close();
  }
  for (const verdict of ["allowed", "refused", "attempting to grant"])
    expect(verdicts.filter((each) => each === verdict).length).toBeGreaterThan(REQUESTS / 100);
}, 300_000);
