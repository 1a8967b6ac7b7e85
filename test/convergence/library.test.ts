import { type KubeObject, reconcile, reconcileAll } from "deploywright";
import {
  buildConfigMap,
  buildDeployment,
  buildObject,
  buildSecret,
  buildService,
  type ConvergenceScenario,
  matchers,
  type TestClient,
} from "deploywright/testing";
import { reconcileWebApp, WEB_APPS, type WebApp } from "../support/web-app/web-app.js";

expect.extend(matchers);

const at = (apiVersion: string, kind: string, name: string) => ({ apiVersion, kind, namespace: "default", name });
const APP = at(WEB_APPS.apiVersion, WEB_APPS.kind, "shop");
const SECRET = at("v1", "Secret", "keys");
const DEPLOYMENT = at("apps/v1", "Deployment", "shop");
const app = (spec: object) => buildObject(APP.apiVersion, APP.kind, APP.name, { spec });

const edit = (ref: typeof APP, change: (object: any) => unknown) => async (client: TestClient) => {
  const object = await client.get(ref);
  change(object);
  await client.update(object!, { fieldManager: "someone-else" });
};
const setSpec = (fields: object) => edit(APP, (object) => Object.assign(object.spec, fields));

/** A pass that is given the App as it is stored, so that steps can change what is wanted. */
const forApp =
  (pass: (client: TestClient, app: any) => Promise<unknown>): ConvergenceScenario["reconcile"] =>
  async (client) => {
    const live = await client.get(APP);
    if (live) await pass(client, live);
  };

describe("reconcile", () => {
  test.each(["shared", "exclusive"] as const)("creates, updates, repairs and deletes in %s mode", async (mode) => {
    await expect({
      objects: [app({ image: "shop:1", enabled: true })],
      steps: [
        setSpec({ image: "shop:2" }),
        edit(DEPLOYMENT, (object) => (object.spec.replicas = 0)),
        setSpec({ enabled: false }),
      ],
      reconcile: forApp((client, { spec }) =>
        reconcile(client, buildDeployment("shop", { image: spec.image, replicas: 1 }), {
          mode,
          enabled: spec.enabled,
          force: true,
        }),
      ),
      workloads: false,
    }).toConverge();
  });

  test("keeps what a webhook and a neighbour add", async () => {
    const addProxy = (object: any): void => {
      const containers = object.spec?.template?.spec.containers;
      if (containers?.length === 1) containers.push({ name: "proxy", image: "proxy:1" });
    };
    await expect({
      objects: [app({ image: "shop:1" })],
      admission: [addProxy],
      steps: [edit(DEPLOYMENT, (object) => (object.metadata.labels = { team: "a" })), setSpec({ image: "shop:2" })],
      reconcile: forApp((client, owner) =>
        reconcile(client, buildDeployment("shop", { image: owner.spec.image }), { owner }),
      ),
      workloads: false,
    }).toConverge();
  });

  test("recreates an object whose immutable field changes", async () => {
    const frozen = (value: string): KubeObject => ({ ...buildConfigMap("frozen", { value }), immutable: true });
    await expect({
      objects: [app({ value: "1" })],
      steps: [setSpec({ value: "2" })],
      reconcile: forApp((client, { spec }) => reconcile(client, frozen(spec.value), { onImmutable: "recreate" })),
    }).toConverge();
  });

  test("survives pairs of faults", async () => {
    await expect({
      objects: [buildService("shop", { spec: { selector: { app: "old" } } })],
      reconcile: (client: TestClient) => reconcile(client, buildService("shop")),
      pairs: true,
    }).toConverge();
  });
});

test("reconcileAll applies a set, rolls on a Secret's change, and prunes a kind that has left it", async () => {
  const setFor = ({ token, withService }: any): KubeObject[] => [
    buildDeployment("shop", { container: { envFrom: [{ secretRef: { name: "keys" } }] } }),
    buildSecret("keys", { token }),
    ...(withService ? [buildService("shop")] : []),
  ];
  await expect({
    objects: [app({ token: "a", withService: true })],
    steps: [setSpec({ token: "b", withService: false })],
    reconcile: forApp(async (client, { spec }) => {
      const { error } = await reconcileAll(client, setFor(spec), {
        namespace: "default",
        set: "shop",
        prune: true,
        rolloutTriggers: "auto",
      });
      if (error) throw error;
    }),
    workloads: false,
  }).toConverge();
});

test("the example operator creates its children, rolls on a Secret's change, and reports", async () => {
  await expect({
    objects: [
      app({ image: "shop:1", config: { GREETING: "hello" }, secretName: "keys" }),
      buildSecret("keys", { token: "a" }),
    ],
    steps: [edit(SECRET, (object) => (object.stringData = { token: "b" }))],
    reconcile: forApp((client, live: WebApp) => reconcileWebApp(client, live)),
  }).toConverge();
});
