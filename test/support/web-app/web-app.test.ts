import { expect, test } from "@jest/globals";
import type { Deployment } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { eventually } from "../eventually.js";
import { createWebAppController } from "./controller.js";
import { reconcileWebApp, WEB_APPS, type WebApp } from "./web-app.js";

const metadata = { namespace: "shop", name: "web" };
const secret = (token: string) => ({ apiVersion: "v1", kind: "Secret", metadata, stringData: { TOKEN: token } });

async function setUp() {
  const client = createMemoryClient();
  await client.create(secret("one"));
  const spec = { image: "web:1", initialReplicas: 2, config: { MODE: "fast" }, secretName: "web" };
  const app: WebApp = await client.create({ ...WEB_APPS, metadata, spec });
  const deployment = async () =>
    (await client.get<Deployment>({ apiVersion: "apps/v1", kind: "Deployment", ...metadata }))!;
  return { client, app, deployment };
}

test("a WebApp gets a ConfigMap, a Service and a Deployment that it owns", async () => {
  const { client, app } = await setUp();
  await reconcileWebApp(client, app);
  for (const [apiVersion, kind] of [
    ["v1", "ConfigMap"],
    ["v1", "Service"],
    ["apps/v1", "Deployment"],
  ] as const) {
    const child = await client.get({ apiVersion, kind, ...metadata });
    expect(child?.metadata.ownerReferences).toMatchObject([{ uid: app.metadata.uid, controller: true }]);
  }
});

test("a second pass writes nothing", async () => {
  const { client, app } = await setUp();
  await reconcileWebApp(client, app);
  const refuse = () => Promise.reject(new Error("a write"));
  const readOnly = { ...client, create: refuse, update: refuse, updateStatus: refuse };
  expect(await reconcileWebApp(readOnly, app)).toEqual({ rolled: false });
});

test("a new config rolls the pods, and keeps the autoscaler's count", async () => {
  const { client, app, deployment } = await setUp();
  await reconcileWebApp(client, app);
  const live = await deployment();
  await client.update({ ...live, spec: { ...live.spec, replicas: 9 } });
  expect(await reconcileWebApp(client, { ...app, spec: { ...app.spec, config: { MODE: "safe" } } })).toEqual({
    rolled: true,
  });
  expect((await deployment()).spec.replicas).toBe(9);
});

test("Ready follows the rollout", async () => {
  const { client, app, deployment } = await setUp();
  const passAndRead = async () => (
    await reconcileWebApp(client, app),
    (await client.get({ ...WEB_APPS, ...metadata }))?.status
  );
  expect(await passAndRead()).toMatchObject({ conditions: [{ type: "Ready", status: "False", reason: "RollingOut" }] });
  const status = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
  await client.updateStatus({ ...(await deployment()), status });
  expect(await passAndRead()).toMatchObject({ conditions: [{ type: "Ready", status: "True" }] });
});

test("the running controller rolls the pods when the Secret changes", async () => {
  const { client, deployment } = await setUp();
  const controller = createWebAppController({ client });
  const stop = new AbortController();
  const running = controller.run(stop.signal);
  await eventually(() => controller.status().idle);
  const before = (await deployment()).spec.template;
  await client.update(secret("two"));
  await eventually(async () => expect((await deployment()).spec.template).not.toEqual(before));
  stop.abort();
  await running;
});
