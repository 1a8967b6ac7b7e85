import { afterEach, describe, expect, test } from "@jest/globals";
import { DeploywrightError, tagImage } from "deploywright";
import { createMemoryClient, type MemoryClientOptions } from "deploywright/memory";
import {
  createDeploymentConfigControllers,
  createTriggerController,
  runDeploymentConfigControllers,
} from "deploywright/runtime";
import { createTestClock, simulateWorkloads } from "deploywright/testing";
import { execHook, imageTrigger, manifest, template } from "../../../../test/support/deployment-configs.js";
import { App, type Stage, testRolloutScenarios } from "../../../../test/support/rollout-scenarios.js";

const cleanUps: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

type Options = Pick<MemoryClientOptions, "admission"> & {
  /** Whether the controllers' process dies at this write of theirs, which is then lost. A new one takes over. */
  diesAt?: (write: number) => boolean;
};

function memoryStage({ admission, diesAt }: Options = {}): Stage & { failures: any[]; writes: () => number } {
  const clock = createTestClock();
  const client = createMemoryClient({ clock, admission });
  const workloads = simulateWorkloads(client, { clock, pods: () => "manual" });
  const failures: any[] = [];
  let writes = 0;

  function start() {
    const life = new AbortController();
    const mortal = (method: "create" | "update" | "updateStatus" | "delete") => async (subject: any, options: any) => {
      if (!life.signal.aborted && diesAt?.(++writes)) life.abort();
      life.signal.throwIfAborted();
      return (client[method] as any)(subject, options);
    };
    const ports = {
      ...client,
      create: mortal("create"),
      update: mortal("update"),
      updateStatus: mortal("updateStatus"),
      delete: mortal("delete"),
    };
    const onError = ({ error }: any) => failures.push(error);
    return {
      life,
      ended: runDeploymentConfigControllers({ client: ports, clock, namespace: "prod", signal: life.signal, onError }),
    };
  }
  let process = start();
  cleanUps.push(() => (process.life.abort(), process.ended.then(() => client.close())));

  async function until(check: () => Promise<void>): Promise<void> {
    for (let turn = 0; ; turn++) {
      if (process.life.signal.aborted) process = await process.ended.then(start);
      await clock.advance(500);
      await workloads.step();
      try {
        return await check();
      } catch (error) {
        if (turn === 400) throw error;
      }
    }
  }
  return { client, namespace: "prod", now: () => clock.now(), until, failures, writes: () => writes };
}

describe("on the memory client", () => {
  testRolloutScenarios(async () => memoryStage(), 5);
});

describe("when the controllers die at every third write", () => {
  testRolloutScenarios(async () => memoryStage({ diesAt: (write) => write % 3 === 0 }), 20);
});

test.each([
  ["web", { triggers: "all" }],
  ["n".repeat(70), {}],
])("an invalid config is left alone until it changes: %#", async (name, spec) => {
  const stage = memoryStage({ diesAt: () => false });
  const app = new App(stage);
  await stage.client.create(manifest(spec, { name }));
  await app.until(async () =>
    expect(await app.list("Event")).toMatchObject([{ reason: "InvalidConfig", involvedObject: { name } }]),
  );
  const end = stage.now() + 120_000;
  await app.until(async () => expect(stage.now()).toBeGreaterThan(end));
  expect([stage.writes(), stage.failures]).toEqual([2, []]);
});

describe("when a server refuses to create", () => {
  function refusing(kind: string) {
    const quota = { full: true };
    const refuse = (object: any) => {
      if (quota.full && object.kind === kind && !object.metadata.labels?.deployment)
        throw new DeploywrightError("Forbidden", "over quota");
    };
    return { quota, app: new App(memoryStage({ admission: [refuse] })) };
  }

  test("a deployment, the status says so until it succeeds", async () => {
    const { quota, app } = refusing("ReplicationController");
    await app.create();
    const condition = { reason: "ReplicationControllerCreateError", message: expect.stringContaining("over quota") };
    await app.until(async () => expect(await app.condition("Progressing")).toMatchObject(condition));
    quota.full = false;
    await app.expectVersions("web-1 Complete 2 web:1");
  });

  test("a hook's pod, the rollout fails after its timeout", async () => {
    const { app } = refusing("Pod");
    await app.create({ strategy: { rollingParams: { timeoutSeconds: 5, pre: execHook("Abort") } } });
    await app.expectVersions("web-1 Failed 0 web:1");
    expect((await app.condition("Progressing")).message).toContain("over quota");
  });

  test("Events, rollouts go on", async () => {
    const { app } = refusing("Event");
    await app.create();
    await app.expectVersions("web-1 Complete 2 web:1");
    expect(await app.list("Event")).toEqual([]);
  });
});

test("with a namespace, they follow streams elsewhere but leave other configs alone", async () => {
  const app = new App(memoryStage());
  const { client } = app.stage;
  const other = await client.create(manifest({}, { namespace: "other" }));
  await app.create({ template: template(" "), triggers: [imageTrigger("db:15", {}, { namespace: "shared" })] });
  await app.until(async () => expect(await app.condition("ImagesResolved")).toBeDefined());
  await tagImage(client, { namespace: "shared", name: "db:15" }, "db:15.1");
  await app.expectVersions("web-1 Complete 2 db:15.1");
  expect(await client.get({ ...other, ...other.metadata })).toEqual(other);
});

test("a controller runs alone", async () => {
  const [client, clock, stop] = [createMemoryClient(), createTestClock(), new AbortController()];
  const config = await client.create(manifest());
  const controller = createTriggerController({ client, clock });
  const running = controller.run(stop.signal);
  while (!controller.status().idle) await clock.advance(1);
  stop.abort();
  await running;
  expect(await client.get({ ...config, ...config.metadata })).toMatchObject({ status: { latestVersion: 1 } });
  expect((await client.list({ apiVersion: "v1", kind: "ReplicationController" })).items).toEqual([]);
  expect(createDeploymentConfigControllers({ client }).map(({ name }) => name)).toContain(controller.name);
});

test.each([
  ["is no failure if the config has been deleted", true, []],
  ["is reported if the config exists", false, [404]],
])("a 404 on a write %s", async (_, isDeleted, expected) => {
  const [client, clock, stop] = [createMemoryClient(), createTestClock(), new AbortController()];
  const config = await client.create(manifest());
  const codes: number[] = [];
  let writes = 0;
  async function updateStatus(): Promise<never> {
    writes++;
    if (isDeleted) await client.delete({ ...config, ...config.metadata });
    throw new DeploywrightError("NotFound", "not found");
  }
  const controller = createTriggerController({
    client: { ...client, updateStatus },
    clock,
    onError: ({ error }: any) => codes.push(error.code),
  });
  const running = controller.run(stop.signal);
  while (writes === 0 || !controller.status().idle) await clock.advance(0);
  stop.abort();
  await running;
  expect(codes).toEqual(expected);
});

test("if one controller may not watch, they all stop", async () => {
  const client = createMemoryClient();
  const list = (query: any, options: any) =>
    query.kind === "Pod" ? Promise.reject({ code: 403 }) : client.list(query, options);
  const running = runDeploymentConfigControllers({ client: { ...client, list }, signal: new AbortController().signal });
  await expect(running).rejects.toMatchObject({ code: 403 });
});
