import { afterEach, expect, test } from "@jest/globals";
import { DeploywrightError, reconcile, refOf, waitForReady } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import {
  buildConfigMap,
  buildDeployment,
  buildJob,
  buildObject,
  createTestCluster,
  type TestCluster,
} from "deploywright/testing";
import { around } from "../../../../test/support/deploy-tools.js";

let cluster: TestCluster;
afterEach(() => cluster?.close());

async function start(...objects: object[]) {
  cluster = createTestCluster();
  const stored = await Promise.all(objects.map(async (object) => (await reconcile(cluster.client, object)).object));
  return { client: cluster.client, stored };
}

const widget = (name: string) => buildObject("example.com/v1", "Widget", name, { spec: {} });
const conditions = (type: string, status: string, message = "") => ({
  conditions: [{ type, status, reason: "Why", message }],
});

test("it resolves with objects of any kind in the order given, and reports each change once", async () => {
  const { client, stored } = await start(buildJob("migrate"), buildConfigMap("settings"), buildDeployment("web"));
  const heard: string[] = [];
  const targets = [stored[0]!, refOf(stored[1]!), stored[2]!];
  const ready: any[] = await cluster.until(
    waitForReady(client, targets, {
      onProgress: ({ ref, state, message }, { ready }) => heard.push(`${ready} ${ref.name} ${state} ${message}`),
    }),
  );
  expect([ready[0].status.succeeded, ready[1].kind, ready[2].status.readyReplicas]).toEqual([1, "ConfigMap", 1]);
  expect(heard).toContainEqual(expect.stringMatching(/migrate progressing Job default\/migrate/));
  expect(heard.at(-1)).toMatch(/^3 \w+ ready/);
  expect(new Set(heard).size).toBe(heard.length);
});

test("the first failure ends the wait for the others, and gives the pods' reasons", async () => {
  const { client, stored } = await start(
    buildDeployment("slow", { image: "slow" }),
    buildJob("migrate", { spec: { backoffLimit: 0 } }),
  );
  cluster.setPodBehavior({ image: "slow" }, "unready");
  cluster.setPodBehavior({ labels: { "job-name": "migrate" } }, "fail");
  const since = cluster.clock.now();
  await expect(cluster.until(waitForReady(client, stored))).rejects.toMatchObject({
    reason: "RolloutFailed",
    message: expect.stringMatching(/^Job default\/migrate.* Pod migrate-\w+: container app: Error, exit code 1/),
  });
  expect(cluster.clock.now() - since).toBeLessThan(60_000);
});

test("a timeout says where each object stood, and why", async () => {
  const { client, stored } = await start(
    buildDeployment("a", { replicas: 3 }),
    buildDeployment("b"),
    buildConfigMap("fine"),
  );
  cluster.setPodBehavior({}, "imagePullError");
  await expect(cluster.until(waitForReady(client, stored, { timeoutMs: 30_000 }))).rejects.toMatchObject({
    reason: "Timeout",
    message: expect.stringMatching(
      /^2 of 3 .*Deployment default\/a.* and 2 more: container app: ImagePullBackOff.*Deployment default\/b/,
    ),
  });
});

test("custom resources of one kind share a watch, which wakes the wait at once", async () => {
  const host = createMemoryClient();
  const stored = await Promise.all(
    ["a", "b", "c"].map(async (name) =>
      host.updateStatus({ ...(await host.create(widget(name))), status: conditions("Ready", "False") }),
    ),
  );
  let watches = 0;
  const client = {
    get: host.get.bind(host),
    watch: (query: any, options: any) => (watches++, host.watch(query, options)),
  };
  let waiting = 0;
  const done = waitForReady(client, stored, {
    pollIntervalMs: 3_600_000,
    onProgress({ state }) {
      if (state !== "progressing" || ++waiting < 3) return;
      for (const object of stored) void host.updateStatus({ ...object, status: conditions("Ready", "True") });
    },
  });
  expect([(await done).length, watches]).toEqual([3, 1]);
});

test("a Job that is deleted the moment it completes was ready", async () => {
  const host = createMemoryClient();
  const job = await host.create(buildJob("brief", { spec: { ttlSecondsAfterFinished: 0 } }));
  let reads = 0;
  const client = {
    get: async () => (reads++ === 0 ? job : undefined),
    async *watch() {
      yield { type: "DELETED" as const, object: { ...job, status: conditions("Complete", "True") } };
    },
  };
  expect(await waitForReady(client, [job])).toHaveLength(1);
});

test("it waits through an outage, but not for an object that is missing, replaced or terminating", async () => {
  const host = createMemoryClient();
  const old = await host.create(buildConfigMap("a", {}, { finalizers: ["example.com/hold"] }));
  let reads = 0;
  const flaky = around(host, {
    get: (proceed) => (reads++ < 2 ? Promise.reject(new DeploywrightError("ServiceUnavailable", "down")) : proceed()),
  });
  expect(await waitForReady(flaky, [old], { pollIntervalMs: 1 })).toEqual([old]);

  await expect(waitForReady(host, [buildConfigMap("b")])).rejects.toMatchObject({ reason: "NotFound" });
  await expect(waitForReady(host, [{ ...old, metadata: { ...old.metadata, uid: "other" } }])).rejects.toThrow(
    "another object",
  );
  await host.delete(refOf(old));
  await expect(waitForReady(host, [old])).rejects.toMatchObject({ reason: "Terminating" });
});

test("an abort rejects with its reason, even on a host that never answers", async () => {
  const stop = new AbortController();
  const done = waitForReady({ get: () => new Promise(() => {}) }, [widget("a")], { signal: stop.signal });
  stop.abort("enough");
  await expect(done).rejects.toBe("enough");
});
