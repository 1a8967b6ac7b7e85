import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createKubernetesClient } from "deploywright/kubernetes";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createWebAppController } from "../../support/web-app/controller.js";
import { WEB_APPS } from "../../support/web-app/web-app.js";
import { serviceAccountToken } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { exampleManifests, webApp } from "./operator.js";

const namespace = "web-apps";
const ACCOUNT = "system:serviceaccount:web-apps:web-apps";
const folder = mkdtempSync(join(tmpdir(), "operator-"));
let plane: ControlPlane;
let token: string;

beforeAll(async () => {
  const rules = [{ level: "Metadata", users: [ACCOUNT] }];
  const policy = { apiVersion: "audit.k8s.io/v1", kind: "Policy", omitStages: ["RequestReceived"], rules };
  writeFileSync(join(folder, "policy.json"), JSON.stringify(policy));
  plane = await startControlPlane({
    crds: exampleManifests("crd.yaml"),
    apiServerFlags: [
      `--audit-policy-file=${join(folder, "policy.json")}`,
      `--audit-log-path=${join(folder, "audit.log")}`,
      "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    ],
  });
  for (const object of exampleManifests("rbac.yaml")) await plane.client.create(object);
  token = await serviceAccountToken(plane, namespace, "web-apps");
}, 240_000);

afterAll(async () => {
  await plane?.stop();
  rmSync(folder, { recursive: true });
});

/** Watching goes on whatever a pass does. That includes the list of one object, with which a quiet watch is probed. */
const isWatching = ({ verb, requestURI }: any): boolean =>
  verb === "watch" || (verb === "list" && requestURI.endsWith("?limit=1"));

/** The server's own account of what the operator asked of it, discovery and watching aside. */
function audited(): string[] {
  const entries = readFileSync(join(folder, "audit.log"), "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return entries
    .filter((entry) => entry.objectRef && !isWatching(entry))
    .map(
      ({ verb, objectRef: { resource, subresource } }) => `${verb} ${resource}${subresource ? `/${subresource}` : ""}`,
    );
}

function countCalls(from: number): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const call of audited().slice(from)) counts[call] = (counts[call] ?? 0) + 1;
  return counts;
}

test("an account for one namespace is told plainly that it may not watch other namespaces", async () => {
  const client = createKubernetesClient(plane.kubeConfigFor({ token }));
  const refused = createWebAppController({ client, namespace: "default" }).run(new AbortController().signal);
  await expect(refused.finally(() => client.close())).rejects.toMatchObject({
    reason: "Forbidden",
    message: expect.stringMatching(/^Cannot list and watch .* in namespace default: .*Grant/),
  });
});

test("1,000 WebApps converge with one create per child and no update, then rest", async () => {
  const names = Array.from({ length: 1000 }, (_, i) => `app-${i}`);
  await plane.client.create({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace, name: "shared" },
    data: { A: "YQ==" },
  });
  const waiting = [...names];
  const createApps = async () => {
    for (let name; (name = waiting.pop());)
      await plane.client.create(webApp(namespace, name, { secretName: "shared" }));
  };
  await Promise.all(Array.from({ length: 8 }, createApps));
  const start = audited().length;

  /** Runs a new controller to rest, and through one more pass over every app. Returns the calls of that pass. */
  async function runToRest(): Promise<Record<string, number>> {
    const client = createKubernetesClient(plane.kubeConfigFor({ token }));
    let reconciles = 0;
    const metrics = { reconcileDuration: () => reconciles++ };
    const controller = createWebAppController({ client, namespace, metrics });
    const stop = new AbortController();
    const running = controller.run(stop.signal);
    try {
      await eventually(() => controller.status().idle, { timeoutMs: 500_000 });
      const { items } = await plane.client.list({ ...WEB_APPS, namespace });
      expect(items.filter(({ status }) => status === undefined)).toEqual([]);
      const [from, before] = [audited().length, reconciles];
      for (const name of names) controller.enqueue({ namespace, name });
      await eventually(() => controller.status().idle);
      expect(reconciles - before).toBeGreaterThanOrEqual(1000);
      expect(controller.status().lastFailure).toBeUndefined();
      return countCalls(from);
    } finally {
      stop.abort();
      await running;
      await client.close();
    }
  }

  expect(await runToRest()).toEqual({});
  expect(Object.fromEntries(Object.entries(countCalls(start)).filter(([call]) => !/^(get|list)/.test(call)))).toEqual({
    "create configmaps": 1000,
    "create deployments": 1000,
    "create services": 1000,
    "update webapps/status": 1000,
  });

  const restart = audited().length;
  expect(await runToRest()).toEqual({});
  expect(Object.keys(countCalls(restart)).filter((call) => !call.startsWith("list"))).toEqual([]);
}, 900_000);
