import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import type { Deployment, KubeObject, Query, WatchOptions } from "deploywright";
import { createEtcdClient } from "deploywright/etcd";
import { createKubernetesClient } from "deploywright/kubernetes";
import {
  createController,
  createEventRecorder,
  createHealthChecks,
  createLeaderElector,
  setCondition,
  withFinalizer,
} from "deploywright/runtime";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createWebAppController } from "../../support/web-app/controller.js";
import { reconcileWebApp, WEB_APPS, type WebApp } from "../../support/web-app/web-app.js";
import { kubectl, serviceAccountToken } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { startProxy } from "../../support/proxy.js";
import { exampleManifests, webApp } from "./operator.js";

let plane: ControlPlane;
const cleanUps: (() => Promise<unknown>)[] = [];

beforeAll(async () => {
  plane = await startControlPlane({ crds: exampleManifests("crd.yaml") });
}, 240_000);
afterEach(async () => {
  for (let cleanUp; (cleanUp = cleanUps.pop());) await cleanUp();
});
afterAll(() => plane?.stop());

async function makeNamespace(namespace: string) {
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const deployment = (name: string) => ({ apiVersion: "apps/v1", kind: "Deployment", namespace, name });
  return {
    deployment,
    expectImage: (name: string, image: string) =>
      eventually(async () => {
        expect((await plane.client.get<Deployment>(deployment(name)))?.spec.template.spec.containers[0]?.image).toBe(
          image,
        );
      }),
    setImage: (name: string, image: string) =>
      kubectl(plane, [
        "patch",
        "webapp",
        name,
        "-n",
        namespace,
        "--type=merge",
        "-p",
        JSON.stringify({ spec: { image } }),
      ]),
  };
}

function runUntilTestEnds(controller: { run(signal: AbortSignal): Promise<void> }): void {
  const stop = new AbortController();
  const running = controller.run(stop.signal);
  cleanUps.push(() => (stop.abort(), running));
}

/** The example's controller behind a proxy, at rest with one WebApp. */
async function startOperator(namespace: string) {
  const helpers = await makeNamespace(namespace);
  const proxy = await startProxy(plane.server);
  const direct = createKubernetesClient(plane.kubeConfigFor({ server: proxy.url }), {
    watchStallMs: 5000,
    timeoutMs: 10_000,
  });
  cleanUps.push(
    () => proxy.close(),
    () => direct.close(),
  );
  const watchEndings: string[] = [];
  async function* watch(query: Query, options?: WatchOptions) {
    try {
      yield* direct.watch(query, options);
    } catch (error) {
      watchEndings.push(`${query.kind} ${(error as { reason: string }).reason}`);
      throw error;
    }
  }
  const controller = createWebAppController({ client: { ...direct, watch }, namespace });
  runUntilTestEnds(controller);
  await plane.client.create(webApp(namespace, "web"));
  await helpers.expectImage("web", "web:1");
  await eventually(() => controller.status().idle);
  return { ...helpers, proxy, controller, watchEndings };
}

test("a deleted child is made again", async () => {
  const { deployment, expectImage } = await startOperator("deleted");
  await plane.client.delete(deployment("web"));
  await expectImage("web", "web:1");
});

test("it converges after a connection stalls in silence", async () => {
  const { proxy, setImage, expectImage } = await startOperator("stalled");
  proxy.stall();
  await setImage("web", "web:2");
  // Only new connections work again. The open ones stay open and say nothing.
  proxy.restore();
  await expectImage("web", "web:2");
});

test("it converges after kube-apiserver is killed and restarted", async () => {
  const { controller, setImage, expectImage } = await startOperator("restarted");
  await plane.killApiServer();

  await plane.restartApiServer();
  await setImage("web", "web:2");
  await expectImage("web", "web:2");
  await eventually(() => expect(controller.status()).toMatchObject({ idle: true, watchErrors: [] }));
}, 300_000);

test("it converges after its watches expire, and mends a deletion that it missed", async () => {
  const { proxy, deployment, expectImage, watchEndings } = await startOperator("expired");
  proxy.refuse();
  await plane.client.delete(deployment("web"));
  await plane.client.create(webApp("expired", "late"));
  // A server that has just started holds no history from before.
  await plane.restartApiServer();
  proxy.restore();
  await expectImage("web", "web:1");
  await expectImage("late", "web:1");
  expect(watchEndings).toContain("Deployment Expired");
}, 300_000);

test("a reconcile that throws for one key holds up no other, and converges once it stops", async () => {
  const { deployment, expectImage } = await makeNamespace("throws");
  let broken = true;
  let failures = 0;
  const controller = createController<WebApp>({
    client: plane.client,
    name: "throws",
    for: { ...WEB_APPS, namespace: "throws" },
    onError: () => failures++,
    async reconcile(app, { client }) {
      if (broken && app.metadata.name === "bad") throw new Error("broken");
      await reconcileWebApp(client, app);
    },
  });
  runUntilTestEnds(controller);
  for (const name of ["bad", "good-1", "good-2"]) await plane.client.create(webApp("throws", name));
  for (const name of ["good-1", "good-2"]) await expectImage(name, "web:1");
  await eventually(() => failures >= 3);
  expect(await plane.client.get(deployment("bad"))).toBeUndefined();
  broken = false;
  await expectImage("bad", "web:1");
});

test("the same operator leads and converges on the etcd client, through a cut connection", async () => {
  const proxy = await startProxy(plane.etcdEndpoint);
  const connect = (url: string) => createEtcdClient({ endpoints: [url], prefix: "/operator" });
  const [client, other] = [connect(proxy.url), connect(plane.etcdEndpoint)];
  cleanUps.push(
    () => proxy.close(),
    () => client.close(),
    () => other.close(),
  );
  const controller = createWebAppController({ client });
  const elector = createLeaderElector({ client, namespace: "etcd", name: "web-apps" });
  runUntilTestEnds({ run: (shutdown) => elector.run(shutdown, (signal) => controller.run(signal)) });
  const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace: "etcd", name: "web" };
  await other.create(webApp("etcd", "web"));
  const first = await eventually(async () => (await other.get(ref)) ?? false);
  proxy.cut();
  await other.delete(ref);
  const second = await eventually(async () => (await other.get(ref)) ?? false);
  expect(second.spec).toEqual(first.spec);
  expect(second.metadata.uid).not.toBe(first.metadata.uid);
});

test("an unknown kind ends the run with an error that names it", async () => {
  const controller = createController({
    client: plane.client,
    name: "lost",
    for: { ...WEB_APPS, kind: "WebAp" },
    reconcile() {},
  });
  await expect(controller.run(new AbortController().signal)).rejects.toThrow(
    /WebAp \(example.com\/v1\).*install its CustomResourceDefinition\.$/,
  );
});

test("with a Role in each of two namespaces, it follows an optional kind whose CRD comes, goes and comes back", async () => {
  const namespaces = ["left", "right"];
  const extras = { apiVersion: "optional.example.com/v1", kind: "Extra" };
  for (const namespace of namespaces) {
    await makeNamespace(namespace);
    const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { namespace, name: "watcher" } };
    await plane.client.create({
      ...rbac,
      kind: "Role",
      rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["list", "watch"] }],
    });
    const subjects = [{ kind: "ServiceAccount", namespace: "left", name: "watcher" }];
    await plane.client.create({ ...rbac, kind: "RoleBinding", roleRef: { kind: "Role", name: "watcher" }, subjects });
    await plane.client.create(webApp(namespace, "web"));
  }
  await plane.client.create({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { namespace: "left", name: "watcher" },
  });
  const client = createKubernetesClient(
    plane.kubeConfigFor({ token: await serviceAccountToken(plane, "left", "watcher") }),
  );
  cleanUps.push(() => client.close());
  await eventually(() => client.list({ ...WEB_APPS, namespace: "right" }));

  const seen: Record<string, number | "missing"> = {};
  const controller = createController({
    client,
    name: "optional",
    for: { ...WEB_APPS, namespaces },
    watches: [{ query: { ...extras, namespaces, optional: true }, map: () => [{ name: "web" }] }],
    async reconcile({ metadata: { namespace = "" } }, context) {
      seen[namespace] = context.missingKinds
        ? "missing"
        : (await context.client.list({ ...extras, namespace })).items.length;
    },
  });
  runUntilTestEnds(controller);
  const health = createHealthChecks({ controllers: [controller] });
  const schema = { openAPIV3Schema: { type: "object" } };
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "extras.optional.example.com" },
    spec: {
      group: "optional.example.com",
      scope: "Namespaced",
      names: { kind: "Extra", plural: "extras" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
  for (const isLast of [false, true]) {
    await eventually(() =>
      expect([seen, health.readiness().ok]).toEqual([{ left: "missing", right: "missing" }, true]),
    );
    await eventually(() => plane.client.create(crd));
    await eventually(() => plane.client.create({ ...extras, metadata: { namespace: "right", name: "one" } }));
    await eventually(() => expect([seen, health.readiness().ok]).toEqual([{ left: 0, right: 1 }, true]));
    if (!isLast) await plane.client.delete({ apiVersion: crd.apiVersion, kind: crd.kind, name: crd.metadata.name });
  }
}, 300_000);

test("an object that left the selector while no controller ran is still released", async () => {
  const namespace = "strays";
  await makeNamespace(namespace);
  const ref = { ...WEB_APPS, namespace, name: "web" };
  const app = webApp(namespace, "web");
  await plane.client.create({ ...app, metadata: { ...app.metadata, labels: { ours: "yes" } } });
  const steps = new Set<string>();
  const handlers = { apply: () => void steps.add("apply"), cleanUp: () => void steps.add("cleanUp") };
  const start = () => {
    const controller = createController({
      client: plane.client,
      name: "strays",
      for: { ...WEB_APPS, namespace, labelSelector: "ours" },
      reconcile: (object, { client }) => withFinalizer(client, object, "example.com/guard", handlers),
    });
    runUntilTestEnds(controller);
    return eventually(() => controller.status().idle);
  };
  await start();
  await cleanUps.pop()?.();
  await kubectl(plane, ["label", "-n", namespace, "webapp/web", "ours-"]);
  await start();
  expect([...steps]).toEqual(["apply"]);
  await plane.client.delete(ref);
  await eventually(async () => (await plane.client.get(ref)) === undefined);
  expect([...steps]).toEqual(["apply", "cleanUp"]);
});

test("finalizers, conditions and Events work as the server expects", async () => {
  const namespace = "helpers";
  await makeNamespace(namespace);
  const ref = { ...WEB_APPS, namespace, name: "web" };
  const app = await plane.client.create(webApp(namespace, "web"));

  const ready = { type: "Ready", status: true, reason: "Up" };
  const written = await setCondition(plane.client, app, ready);
  const readOnly = { ...plane.client, updateStatus: () => Promise.reject(new Error("nothing changed")) };
  expect(await setCondition(readOnly, app, ready)).toEqual(written);
  await kubectl(plane, ["wait", "-n", namespace, "--for=condition=Ready", "webapp/web"]);

  // Two recorders, as before and after a restart.
  for (let restarts = 0; restarts < 2; restarts++) {
    const { record } = createEventRecorder({ client: plane.client, component: "tester" });
    await Promise.all([1, 2, 3].map(() => record(app, { reason: "Poked", message: "again" })));
  }
  expect(await kubectl(plane, ["describe", "-n", namespace, "webapp/web"])).toMatch(
    /Poked .*\(x6 over .*tester +again/,
  );

  const steps: string[] = [];
  const handlers = { apply: () => void steps.push("apply"), cleanUp: () => void steps.push("cleanUp") };
  runUntilTestEnds(
    createController({
      client: plane.client,
      name: "guard",
      for: { ...WEB_APPS, namespace },
      reconcile: (object: KubeObject, { client }) => withFinalizer(client, object, "example.com/guard", handlers),
    }),
  );
  await eventually(() => steps.includes("apply"));
  await plane.client.delete(ref);
  await eventually(async () => (await plane.client.get(ref)) === undefined);
  expect(steps.filter((step) => step === "cleanUp")).toEqual(["cleanUp"]);
});
