import { expect, test } from "@jest/globals";
import {
  createRegistry,
  DEPLOYMENT_ANNOTATIONS,
  type FullClient,
  makeDeployment,
  unwrap,
  type WatchEvent,
} from "deploywright";

const template = { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "app", image: "web:1" }] } };

export const configNamed = (namespace: string, name: string, labels = {}) => ({
  metadata: { namespace, name, labels },
  spec: { replicas: 1, selector: { app: "web" }, template },
});

export const inPhase = (object: any, phase: string) => ({
  ...object,
  metadata: {
    ...object.metadata,
    annotations: { ...object.metadata.annotations, [DEPLOYMENT_ANNOTATIONS.phase]: phase },
  },
});

export function deploymentOf(namespace: string, name: string, phase: string) {
  const config = {
    apiVersion: "apps.openshift.io/v1",
    kind: "DeploymentConfig",
    ...configNamed(namespace, name),
    status: { latestVersion: 1 },
  };
  const {
    metadata: { ownerReferences, ...metadata },
    ...deployment
  } = unwrap(makeDeployment(config));
  return inPhase({ ...deployment, metadata }, phase);
}

/** The first events of a watch, bookmarks aside. */
export async function take<T>(watch: AsyncIterable<WatchEvent<T>>, count: number): Promise<WatchEvent<T>[]> {
  const events = [];
  for await (const event of watch) if (event.type !== "BOOKMARK" && events.push(event) === count) break;
  return events;
}

export const summarize = (events: WatchEvent<any>[]) =>
  events.map(({ type, object: { metadata } }) =>
    [type, metadata.name, metadata.annotations?.[DEPLOYMENT_ANNOTATIONS.phase]].join(" ").trim(),
  );

const namesOf = ({ items }: { items: any[] }) => items.map(({ metadata }) => metadata.name);

/** Declares the tests that the registry must pass on every client. */
export function testRegistry(clientOf: () => FullClient): void {
  let count = 0;
  async function setUp() {
    const namespace = `registry-${count++}`;
    await clientOf().create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    return { namespace, ...createRegistry(clientOf()) };
  }

  test("a config is created, read, updated and deleted", async () => {
    const { namespace, deploymentConfigs: configs } = await setUp();
    const web = { namespace, name: "web" };
    const created = await configs.create(configNamed(namespace, "web"));
    expect(created.kind).toBe("DeploymentConfig");
    expect(await configs.get(web)).toEqual(created);
    const updated = await configs.update({ ...created, spec: { ...created.spec, replicas: 2 } });
    expect([updated.spec.replicas, updated.metadata.generation]).toEqual([2, 2]);
    await expect(configs.update(created)).rejects.toMatchObject({ reason: "Conflict" });
    await expect(configs.create(configNamed(namespace, "web"))).rejects.toMatchObject({ reason: "AlreadyExists" });
    await configs.delete(web);
    expect(await configs.get(web)).toBeUndefined();
    await expect(configs.delete(web)).rejects.toMatchObject({ reason: "NotFound" });
  });

  test("a config is stored as it was sent, valid or not, as its CRD has it", async () => {
    const { namespace, deploymentConfigs: configs } = await setUp();
    const manifest = { metadata: { namespace, name: "web" }, spec: { unheardOf: 1 } };
    const created = await configs.create(manifest);
    expect([created.spec, created.status]).toEqual([manifest.spec, undefined]);
    expect(created.metadata.managedFields?.[0]?.fieldsV1).toEqual({ "f:spec": { ".": {}, "f:unheardOf": {} } });
    await expect(configs.update(manifest)).rejects.toMatchObject({ field: "metadata.resourceVersion" });
  });

  test("configs are listed and watched by namespace, label and name", async () => {
    const [{ namespace, deploymentConfigs: configs }, other] = [await setUp(), await setUp()];
    const { resourceVersion } = await configs.list({ namespace });
    await configs.create(configNamed(other.namespace, "api"));
    await configs.create(configNamed(namespace, "web", { tier: "front" }));
    await configs.create(configNamed(namespace, "api"));
    expect(namesOf(await configs.list({ namespace }))).toEqual(["api", "web"]);
    expect(namesOf(await configs.list({ namespace, labelSelector: "tier=front" }))).toEqual(["web"]);
    expect(namesOf(await configs.list({ namespace, fieldSelector: "name!=web" }))).toEqual(["api"]);
    expect(namesOf(await configs.list({ fieldSelector: `name=api,metadata.namespace=${other.namespace}` }))).toEqual([
      "api",
    ]);
    expect(namesOf(await configs.list({ namespace, fieldSelector: "name=api\\,metadata.name\\=api" }))).toEqual([]);
    const [event] = await take(configs.watch({ namespace, fieldSelector: "name=api", resourceVersion }), 1);
    expect(event).toMatchObject({ type: "ADDED", object: { metadata: { namespace, name: "api" } } });
  });

  test("deployments are listed by phase, in full pages", async () => {
    const { namespace, deployments } = await setUp();
    for (const [name, phase] of Object.entries({ a: "Failed", b: "Running", c: "New", d: "Running", e: "Running" })) {
      await deployments.create(deploymentOf(namespace, name, phase));
    }
    await deployments.create(configNamed(namespace, "unrelated"));
    const running = { namespace, fieldSelector: "status=Running", limit: 2 };
    const first = await deployments.list(running);
    expect(namesOf(first)).toEqual(["b-1", "d-1"]);
    expect(namesOf(await deployments.list({ ...running, continue: first.continue }))).toEqual(["e-1"]);
    expect(namesOf(await deployments.list({ namespace, fieldSelector: "status=New" }))).toEqual(["c-1"]);
    expect(namesOf(await deployments.list({ namespace, fieldSelector: "status!=Running,status!=,name!=c-1" }))).toEqual(
      ["a-1"],
    );
  });

  test("a watch from a past version sees deployments enter and leave a phase", async () => {
    const { namespace, deployments } = await setUp();
    const inside = await deployments.create(deploymentOf(namespace, "inside", "Running"));
    const outside = await deployments.create(deploymentOf(namespace, "outside", "New"));
    const { resourceVersion } = await deployments.list({ namespace });
    const pending = await deployments.update(inPhase(outside, "Pending"));
    const left = await deployments.update(inPhase(inside, "Complete"));
    const entered = await deployments.update(inPhase(pending, "Running"));
    await deployments.update({ ...entered, spec: { ...entered.spec, replicas: 1 } });
    await deployments.delete({ namespace, name: "inside-1" });
    await deployments.delete({ namespace, name: "outside-1" });

    const events = await take(deployments.watch({ namespace, fieldSelector: "status=Running", resourceVersion }), 4);
    expect(summarize(events)).toEqual([
      "DELETED inside-1 Running",
      "ADDED outside-1 Running",
      "MODIFIED outside-1 Running",
      "DELETED outside-1 Running",
    ]);
    expect(events[0]!.object.metadata.resourceVersion).toBe(left.metadata.resourceVersion);
  });

  test("a watch from now starts with the deployments in the phase", async () => {
    const { namespace, deployments } = await setUp();
    await deployments.create(deploymentOf(namespace, "a", "New"));
    const running = await deployments.create(deploymentOf(namespace, "b", "Running"));
    const events: string[] = [];
    for await (const event of deployments.watch({ namespace, fieldSelector: "status=Running" })) {
      if (event.type === "BOOKMARK") continue;
      if (events.push(...summarize([event])) === 2) break;
      event.object.metadata.annotations = {};
      await deployments.update(inPhase(running, "Failed"));
    }
    expect(events).toEqual(["ADDED b-1 Running", "DELETED b-1 Running"]);
  });

  test("an unknown field, a bad selector and another kind are refused", async () => {
    const { namespace, deploymentConfigs: configs, deployments } = await setUp();
    await expect(configs.list({ fieldSelector: "status=New" })).rejects.toThrow(
      '"status" is not one of the registry\'s fields',
    );
    await expect(deployments.list({ labelSelector: "a in" })).rejects.toMatchObject({ code: 400 });
    await expect(take(deployments.watch({ fieldSelector: "status" }), 1)).rejects.toMatchObject({ code: 400 });
    await expect(configs.create(deploymentOf(namespace, "a", "New"))).rejects.toThrow("expected a DeploymentConfig");
  });
}
