import { DeploywrightError, rolloutStatus } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import {
  buildDaemonSet,
  buildDeployment,
  buildJob,
  buildNode,
  buildPod,
  buildReplicationController,
  buildStatefulSet,
  type BuiltWorkload,
  createTestClock,
  createTestCluster,
  type PodOutcome,
  simulateWorkloads,
  type TestCluster,
} from "deploywright/testing";

const refTo = ({ apiVersion, kind, metadata }: Pick<BuiltWorkload, "apiVersion" | "kind" | "metadata">) => ({
  apiVersion,
  kind,
  namespace: "default",
  name: metadata.name,
});
const read = (cluster: TestCluster, object: Parameters<typeof refTo>[0]): Promise<any> =>
  cluster.admin.get(refTo(object));
const all = async (cluster: TestCluster, kind: string): Promise<any[]> =>
  (await cluster.objects()).filter((object) => object.kind === kind);
const names = async (cluster: TestCluster, kind: string) =>
  (await all(cluster, kind)).map(({ metadata }) => metadata.name);
const images = async (cluster: TestCluster) =>
  (await all(cluster, "Pod")).map((pod): string => pod.spec.containers[0].image).sort();
const isReady = (pod: any): boolean =>
  pod.status.conditions?.some(({ type, status }: any) => type === "Ready" && status === "True");

async function settled(...objects: object[]): Promise<TestCluster> {
  const cluster = createTestCluster({ objects });
  await cluster.settle();
  return cluster;
}

/** The fewest ready pods and the most pods at any step on the way to a complete rollout. */
async function rollOut(cluster: TestCluster, next: BuiltWorkload): Promise<{ fewestReady: number; most: number }> {
  const seen = { fewestReady: Infinity, most: 0 };
  cluster.setPodBehavior({ image: "v2" }, { outcome: "ready", afterMs: 5000 });
  await cluster.admin.update(next);
  await cluster.until(async () => {
    const pods = await all(cluster, "Pod");
    seen.fewestReady = Math.min(seen.fewestReady, pods.filter(isReady).length);
    seen.most = Math.max(seen.most, pods.length);
    return rolloutStatus(await read(cluster, next)).state === "complete";
  });
  expect(new Set(await images(cluster))).toEqual(new Set(["v2"]));
  return seen;
}

describe("a rollout keeps to its bounds", () => {
  const rolling = (maxSurge: unknown, maxUnavailable: unknown) => ({ rollingUpdate: { maxSurge, maxUnavailable } });
  test.each([
    ["a Deployment by default", buildDeployment, { replicas: 4 }, 3, 5],
    ["a Deployment that may not lose a pod", buildDeployment, { replicas: 3, strategy: rolling(2, 0) }, 3, 5],
    ["a Deployment that may not surge", buildDeployment, { replicas: 3, strategy: rolling(0, 1) }, 2, 3],
    ["a Deployment that recreates", buildDeployment, { replicas: 3, strategy: { type: "Recreate" } }, 0, 3],
    ["a StatefulSet", buildStatefulSet, { replicas: 3 }, 2, 3],
    ["a DaemonSet", buildDaemonSet, {}, 2, 3],
    ["a DaemonSet with a percentage", buildDaemonSet, { updateStrategy: rolling(0, "34%") }, 1, 3],
    ["a DaemonSet that surges", buildDaemonSet, { updateStrategy: rolling(1, 0) }, 3, 4],
  ])("%s", async (_, build, spec, fewestReady, most) => {
    const cluster = await settled(build("web", { image: "v1", spec }));
    expect(await rollOut(cluster, build("web", { image: "v2", spec }))).toEqual({ fewestReady, most });
  });
});

describe("a Deployment", () => {
  test("fails at its progress deadline, not before, and recovers when its pods do", async () => {
    const web = buildDeployment("web");
    const cluster = createTestCluster({ objects: [web] });
    const heal = cluster.setPodBehavior({ labels: { app: "web" } }, "stall");
    await cluster.advance(599_000);
    expect(rolloutStatus(await read(cluster, web)).state).toBe("progressing");
    await cluster.advance(1000);
    expect(rolloutStatus(await read(cluster, web)).state).toBe("failed");
    heal();
    await cluster.settle();
    expect(rolloutStatus(await read(cluster, web)).state).toBe("complete");
  });

  test("is available only after minReadySeconds, which settle waits out", async () => {
    const web = buildDeployment("web", { spec: { minReadySeconds: 30 } });
    const cluster = createTestCluster({ objects: [web] });
    const start = cluster.clock.now();
    await cluster.advance(29_000);
    expect((await read(cluster, web)).status).toMatchObject({ readyReplicas: 1, unavailableReplicas: 1 });
    await cluster.settle();
    expect([(await read(cluster, web)).status.availableReplicas, cluster.clock.now() - start]).toEqual([1, 30_000]);
  });

  test("reports pods that admission refuses, until it no longer does", async () => {
    const web = buildDeployment("web");
    const cluster = createTestCluster({ objects: [web] });
    const lift = cluster.admit(({ kind }) => {
      if (kind === "Pod") throw new DeploywrightError("Forbidden", "exceeded quota");
    });
    const failures = async () =>
      (await read(cluster, web)).status.conditions.filter(({ type }: any) => type === "ReplicaFailure");
    await cluster.settle();
    expect(await failures()).toMatchObject([{ reason: "FailedCreate", message: "exceeded quota" }]);
    expect(await all(cluster, "Event")).toMatchObject([
      { reason: "FailedCreate", involvedObject: { kind: "ReplicaSet" } },
    ]);
    lift();
    await cluster.settle();
    expect(await failures()).toEqual([]);
  });

  test("reports a ReplicaSet that admission refuses", async () => {
    const web = buildDeployment("web");
    const cluster = createTestCluster({ objects: [web] });
    cluster.admit(({ kind }) => {
      if (kind === "ReplicaSet") throw new DeploywrightError("Forbidden", "not here");
    });
    await cluster.settle();
    expect((await read(cluster, web)).status.conditions).toMatchObject([
      { status: "False", reason: "ReplicaSetCreateError" },
    ]);
  });

  test("takes another name when a stranger has its ReplicaSet's", async () => {
    const web = buildDeployment("web");
    const [taken] = await names(await settled(web), "ReplicaSet");
    const cluster = await settled({ ...buildDeployment(taken, { replicas: 0 }), kind: "ReplicaSet" }, web);
    expect((await read(cluster, web)).status).toMatchObject({ collisionCount: 1, availableReplicas: 1 });
  });

  test("adopts what an orphaning delete left, and takes it along when it is deleted", async () => {
    const web = buildDeployment("web", { replicas: 2 });
    const cluster = await settled(web);
    const pods = await names(cluster, "Pod");
    await cluster.admin.delete(refTo(web), { propagation: "Orphan" });
    await cluster.admin.create(web);
    await cluster.settle();
    expect(await names(cluster, "Pod")).toEqual(pods);
    await cluster.admin.delete(refTo(web));
    await cluster.settle();
    expect(await cluster.objects()).toEqual([]);
  });
});

describe("a ReplicationController", () => {
  test("replaces a pod that is deleted or relabelled", async () => {
    const cluster = await settled(buildReplicationController("web", { replicas: 2 }));
    const [deleted, relabelled] = await all(cluster, "Pod");
    await cluster.admin.delete(refTo(deleted));
    await cluster.admin.update({ ...relabelled, metadata: { ...relabelled.metadata, labels: { app: "debug" } } });
    await cluster.settle();
    expect((await read(cluster, relabelled)).metadata.ownerReferences).toBeUndefined();
    expect(await all(cluster, "Pod")).toHaveLength(3);
  });

  test("gives up unready pods first", async () => {
    const cluster = await settled(buildReplicationController("web", { replicas: 3 }));
    const [first, second, third] = await names(cluster, "Pod");
    cluster.setPodBehavior({ name: second }, "unready");
    await cluster.settle();
    await cluster.admin.update(buildReplicationController("web", { replicas: 2 }));
    await cluster.settle();
    expect(await names(cluster, "Pod")).toEqual([first, third]);
  });
});

describe("a StatefulSet", () => {
  test.each([
    ["OrderedReady", ["db-0", "db-1"]],
    ["Parallel", ["db-0", "db-1", "db-2"]],
  ])("under %s, with db-1 stalled, has %j", async (podManagementPolicy, pods) => {
    const cluster = createTestCluster({
      objects: [buildStatefulSet("db", { replicas: 3, spec: { podManagementPolicy } })],
    });
    cluster.setPodBehavior({ name: "db-1" }, "stall");
    await cluster.settle();
    expect(await names(cluster, "Pod")).toEqual(pods);
  });

  test("under OnDelete, updates only a pod that is deleted", async () => {
    const db = (image: string) =>
      buildStatefulSet("db", { image, replicas: 2, spec: { updateStrategy: { type: "OnDelete" } } });
    const cluster = await settled(db("v1"));
    await cluster.admin.update(db("v2"));
    await cluster.admin.delete(refTo(buildPod("db-0")));
    await cluster.settle();
    expect(await images(cluster)).toEqual(["v1", "v2"]);
  });

  test.each([
    ["Retain", ["data-db-0", "data-db-1"]],
    ["Delete", ["data-db-0"]],
  ])("with whenScaled %s, keeps the claims %j", async (whenScaled, claims) => {
    const volumeClaimTemplates = [
      {
        metadata: { name: "data" },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      },
    ];
    const db = (replicas: number) =>
      buildStatefulSet("db", {
        replicas,
        spec: { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy: { whenScaled } },
      });
    const cluster = await settled(db(2));
    await cluster.admin.update(db(1));
    await cluster.settle();
    expect(await names(cluster, "PersistentVolumeClaim")).toEqual(claims);
  });
});

test("a DaemonSet follows the nodes that it selects and tolerates", async () => {
  const labels = { pool: "web" };
  const tainted = (name: string, key: string) =>
    buildNode(name, { labels, spec: { taints: [{ key, effect: "NoSchedule" }] } });
  const agent = buildDaemonSet("agent", {
    podSpec: { nodeSelector: labels, tolerations: [{ key: "spot", operator: "Exists" }] },
  });
  const cluster = await settled(
    buildNode("a", { labels }),
    buildNode("b"),
    tainted("c", "gpu"),
    tainted("d", "spot"),
    agent,
  );
  const nodes = async () => (await all(cluster, "Pod")).map((pod): string => pod.spec.nodeName).sort();
  expect(await nodes()).toEqual(["a", "d"]);
  await cluster.admin.delete({ apiVersion: "v1", kind: "Node", name: "a" });
  await cluster.settle();
  expect(await nodes()).toEqual(["d"]);
});

test("a Job retries up to its limit, and fails at its deadline", async () => {
  const [failing, slow] = [
    buildJob("failing", { spec: { backoffLimit: 2 } }),
    buildJob("slow", { spec: { activeDeadlineSeconds: 60 } }),
  ];
  const cluster = createTestCluster({
    objects: [failing, slow],
    pods: ({ metadata }) => (metadata.labels?.app === "slow" ? "ready" : "fail"),
  });
  await cluster.advance(60_000);
  expect((await read(cluster, failing)).status).toMatchObject({
    failed: 3,
    conditions: [{}, { type: "Failed", reason: "BackoffLimitExceeded" }],
  });
  expect((await read(cluster, slow)).status.conditions[1]).toMatchObject({
    type: "Failed",
    reason: "DeadlineExceeded",
  });
});

describe("the kubelet", () => {
  test.each<[string | undefined, string, string, string | undefined, string | undefined]>([
    [undefined, "Always", "Running", "running", undefined],
    [undefined, "Never", "Succeeded", "Completed", undefined],
    [undefined, "OnFailure", "Succeeded", "Completed", undefined],
    ["succeed", "Always", "Running", "CrashLoopBackOff", "BackOff"],
    ["fail", "Never", "Failed", "Error", "Failed"],
    ["fail", "OnFailure", "Running", "CrashLoopBackOff", "BackOff"],
    ["unready", "Always", "Running", "running", "Unhealthy"],
    ["stall", "Always", "Pending", "ContainerCreating", "FailedCreatePodSandBox"],
    ["imagePullError", "Always", "Pending", "ImagePullBackOff", "Failed"],
    ["unschedulable", "Always", "Pending", undefined, "FailedScheduling"],
    ["manual", "Always", "Pending", undefined, undefined],
  ])(
    "told %s, leaves a pod that restarts %s %s (%s) with the Event %s",
    async (outcome, restartPolicy, phase, state, reason) => {
      const cluster = createTestCluster({
        objects: [buildPod("hook", { podSpec: { restartPolicy } })],
        pods: () => outcome as PodOutcome,
      });
      await cluster.advance(5000);
      const [pod] = await all(cluster, "Pod");
      const { waiting, terminated, running } = pod.status.containerStatuses?.[0].state ?? {};
      expect([pod.status.phase, (waiting ?? terminated)?.reason ?? (running && "running")]).toEqual([phase, state]);
      expect(Boolean(isReady(pod))).toBe(state === "running" && outcome === undefined);
      const event = {
        type: "Warning",
        reason,
        count: 1,
        involvedObject: { kind: "Pod", name: "hook", uid: pod.metadata.uid },
      };
      expect(await all(cluster, "Event")).toMatchObject(reason ? [event] : []);
    },
  );

  test("runs a pod for afterMs, unless its activeDeadlineSeconds come first", async () => {
    const hook = (name: string, activeDeadlineSeconds: number) =>
      buildPod(name, { podSpec: { restartPolicy: "Never", activeDeadlineSeconds } });
    const cluster = createTestCluster({
      objects: [hook("a", 5), hook("b", 50)],
      pods: () => ({ outcome: "succeed", afterMs: 10_000 }),
    });
    const phases = async () => (await all(cluster, "Pod")).map(({ status }) => status.reason ?? status.phase);
    await cluster.advance(9000);
    expect(await phases()).toEqual(["DeadlineExceeded", "Running"]);
    await cluster.settle();
    expect(await phases()).toEqual(["DeadlineExceeded", "Succeeded"]);
  });

  test("holds a pod back until its readiness gate opens", async () => {
    const cluster = await settled(
      buildPod("web", { podSpec: { readinessGates: [{ conditionType: "example.com/routed" }] } }),
    );
    const [pod] = await all(cluster, "Pod");
    expect(isReady(pod)).toBe(false);
    pod.status.conditions.push({ type: "example.com/routed", status: "True" });
    await cluster.admin.updateStatus(pod);
    await cluster.settle();
    expect(isReady(await read(cluster, pod))).toBe(true);
  });

  test("refuses an outcome that it does not know", async () => {
    const cluster = createTestCluster({ objects: [buildPod("web")], pods: () => "crash" as PodOutcome });
    await expect(cluster.settle()).rejects.toThrow(/"crash" is not a pod's outcome. Use one of ready, /);
  });
});

test("run follows any client by its watches and clock, and ends on abort", async () => {
  const clock = createTestClock();
  const client = createMemoryClient({ clock });
  const stop = new AbortController();
  const running = simulateWorkloads(client, { clock }).run(stop.signal);
  const web = await client.create(buildDeployment("web", { spec: { minReadySeconds: 10 } }));
  await clock.advance(9000);
  expect(rolloutStatus((await client.get(refTo(web)))!).state).toBe("progressing");
  await clock.advance(1000);
  expect(rolloutStatus((await client.get(refTo(web)))!).state).toBe("complete");
  stop.abort();
  await running;
  expect(clock.nextTimerInMs()).toBeUndefined();
});

test("a workload past the limit on pods is told so", async () => {
  const crowd = Array.from({ length: 2000 }, (_, index) => ({
    ...buildPod(`p${index}`),
    status: { phase: "Succeeded" },
  }));
  const client = createMemoryClient();
  const list: typeof client.list = async (query): Promise<any> =>
    query.kind === "Pod" ? { items: crowd } : client.list(query);
  const web = await client.create(buildReplicationController("web", { replicas: 1e9 }));
  await simulateWorkloads({ ...client, list }).step();
  expect((await client.get(refTo(web)))!.status).toMatchObject({
    conditions: [{ message: expect.stringContaining("at most 2000 pods") }],
  });
});

test("a test cluster's short way to the store leaves what the ports would", async () => {
  const objects = [
    buildDeployment("a"),
    buildStatefulSet("b"),
    buildDaemonSet("c"),
    buildReplicationController("d"),
    buildJob("e"),
  ];
  const cluster = await settled(...objects);
  const client = createMemoryClient({ clock: cluster.clock });
  for (const object of objects) await client.create(object);
  for (const simulation = simulateWorkloads(client, { clock: cluster.clock }); (await simulation.step()).changed;);
  const essence = ({ metadata, status }: any) => [metadata.annotations, metadata.generation, status];
  for (const object of [...objects, buildPod("b-0")]) {
    expect(essence(await read(cluster, object))).toEqual(essence(await client.get(refTo(object))));
  }
});
