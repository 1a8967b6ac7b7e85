import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  checkQuota,
  describeDeployment,
  parseQuantity,
  peakResourceDelta,
  refOf,
  resourceDelta,
  type ResourceDelta,
  rolloutStatus,
  toMilli,
  unwrap,
} from "deploywright";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import fc from "fast-check";
import { rawRequest } from "../support/cluster.js";
import { inNamespace, markPodsReady, namespaceNamed, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";

const TRACKED = [
  ...["cpu", "memory", "ephemeral-storage"].flatMap((name) => [`requests.${name}`, `limits.${name}`]),
  "requests.example.com/gpu",
  "requests.hugepages-2Mi",
];
const ROOMY = Object.fromEntries(TRACKED.map((name) => [name, "1Pi"]));
let plane: ControlPlane;
let namespaces = 0;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: ["deployment", "replicaset", "resourcequota"] });
  const overhead = { podFixed: { cpu: "25m", memory: "10Mi", "ephemeral-storage": "1Mi" } };
  const metadata = { name: "heavy" };
  await plane.client.create({ apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata, handler: "vm", overhead });
}, 240_000);
afterAll(() => plane?.stop());

const milli = (text = "0") => toMilli(unwrap(parseQuantity(text)));
const tracked = (amountOf: (name: string) => bigint) => Object.fromEntries(TRACKED.map((n) => [n, `${amountOf(n)}`]));
const flat = (delta: ResourceDelta) =>
  tracked((name) => milli(delta[name.split(".")[0] as "requests" | "limits"][name.slice(name.indexOf(".") + 1)]));

async function withQuota(spec: object): Promise<string> {
  const namespace = `quota-${++namespaces}`;
  await plane.client.create(namespaceNamed(namespace));
  await plane.client.create({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "team", namespace }, spec });
  await eventually(async () => (await usedIn(namespace)) !== undefined);
  return namespace;
}

/**
 * Admission reads quotas from a cache, and what it lets in before it sees their status goes uncounted for minutes.
 * Once it has charged a quota, it keeps that version or a later one.
 */
async function withChargedQuota(hard: object): Promise<string> {
  const namespace = await withQuota({ hard: { ...hard, "count/configmaps": "1M" } });
  await eventually(async () => {
    await plane.client.create({ apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "probe-", namespace } });
    return (await usedIn(namespace))["count/configmaps"] !== "0";
  });
  return namespace;
}

async function usedIn(namespace: string): Promise<Record<string, string>> {
  return (await plane.client.get<any>({ apiVersion: "v1", kind: "ResourceQuota", namespace, name: "team" }))!.status
    .used;
}

async function expectUsageToChange(namespace: string, before: Record<string, string>, delta: ResourceDelta) {
  await eventually(async () => {
    const used = await usedIn(namespace);
    expect(tracked((name) => milli(used[name]) - milli(before[name]))).toEqual(flat(delta));
  });
}

const container = (name: string, requests: object | undefined, limits: object, more = {}) => ({
  name,
  image: "web:1",
  resources: { requests, limits },
  ...more,
});
const sized = (name: string, cpu: string, memory: string, more = {}) =>
  container(name, { cpu, memory }, { cpu: "2", memory: "2Gi" }, more);
const SIDECAR = { restartPolicy: "Always" };
const pod = (namespace: string, name: string, spec: object) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, namespace },
  spec,
});

test("resourceDelta equals the change in status.used as a Deployment is created, edited and scaled", async () => {
  const namespace = await withChargedQuota(ROOMY);
  const first = {
    initContainers: [
      sized("early", "700m", "64Mi"),
      sized("proxy", "100m", "128Mi", SIDECAR),
      sized("migrate", "650m", "32Mi"),
      container("logs", undefined, { cpu: "50m", memory: "100M", "example.com/gpu": "1" }, SIDECAR),
    ],
    containers: [sized("app", "0.25", "1Gi"), container("cache", { cpu: "100u" }, { cpu: "1", memory: "0.5Gi" })],
  };
  const second = { ...first, initContainers: first.initContainers.slice(1).reverse() };
  const steps = [
    workload("Deployment", "web", "", { replicas: 3 }, first),
    workload("Deployment", "web", "", {}, second),
    workload("Deployment", "web", "", { replicas: 1 }, first),
    workload("Deployment", "web", "", { replicas: 0 }, first),
  ].map((step) => inNamespace(namespace, step));

  for (const desired of steps) {
    const [before, live] = [await usedIn(namespace), await plane.client.get<any>(refOf(desired))];
    const delta = unwrap(resourceDelta(desired, live));
    const body = { ...desired, spec: { replicas: live?.spec.replicas, ...desired.spec } };
    await (live ? plane.client.update(body) : plane.client.create(body));
    await eventually(async () => {
      await markPodsReady(plane.client, namespace);
      return rolloutStatus((await plane.client.get(refOf(desired)))!).state === "complete";
    });
    await expectUsageToChange(namespace, before, delta);
  }
});

test("resourceDelta equals status.used for 60 generated pods, with overhead and pod-level resources", async () => {
  const namespace = await withChargedQuota(ROOMY);
  const amount = (unit: string) => fc.integer({ min: 1, max: 400 }).map((count) => `${count}${unit}`);
  const resources = fc.record({
    requests: fc.record({ cpu: amount("m"), memory: amount("M") }, { requiredKeys: [] }),
    limits: fc.record(
      {
        cpu: fc.constantFrom("0.4", "1", "1500m"),
        memory: fc.constantFrom("400Mi", "1Gi", "1e9"),
        "ephemeral-storage": amount("Ki"),
        "example.com/gpu": fc.constantFrom("1", "2"),
        "hugepages-2Mi": fc.constantFrom("2Mi", "8Mi"),
      },
      { requiredKeys: ["cpu", "memory"] },
    ),
  });
  const specs = fc.record({
    containers: fc.array(fc.record({ resources }), { minLength: 1, maxLength: 3 }),
    initContainers: fc.array(fc.record({ resources, restartPolicy: fc.constantFrom("Always", undefined) }), {
      maxLength: 4,
    }),
    resources: fc.constantFrom<object | undefined>(
      undefined,
      undefined,
      { limits: { cpu: "20" } },
      { requests: { memory: "9Gi" } },
      { requests: { cpu: "12" }, limits: { memory: "20Gi", "hugepages-2Mi": "64Mi" } },
    ),
    heavy: fc.boolean(),
  });
  const named = (prefix: string) => (item: object, index: number) => ({ name: prefix + index, image: "a", ...item });
  for (const [index, { heavy, ...spec }] of fc.sample(specs, { seed: 6, numRuns: 60 }).entries()) {
    const overhead = { cpu: "25m", memory: "10Mi", "ephemeral-storage": "1Mi" };
    const desired = pod(namespace, `pod-${index}`, {
      ...spec,
      containers: spec.containers.map(named("c")),
      initContainers: spec.initContainers.map(named("i")),
      ...(heavy && { runtimeClassName: "heavy", overhead }),
    });
    const before = await usedIn(namespace);
    await plane.client.create(desired);
    await expectUsageToChange(namespace, before, unwrap(resourceDelta(desired)));
  }
}, 300_000);

test("peakResourceDelta is what a rollout takes while its new pods are not ready", async () => {
  const namespace = await withChargedQuota(ROOMY);
  const version = (cpu: string) =>
    inNamespace(
      namespace,
      workload("Deployment", "web", "", { replicas: 3 }, { containers: [sized("a", cpu, "1Mi")] }),
    );
  const empty = await usedIn(namespace);
  const live = await plane.client.create(version("300m"));
  await expectUsageToChange(namespace, empty, unwrap(resourceDelta(live)));
  const before = await usedIn(namespace);
  await plane.client.update(version("200m"));
  const peak = unwrap(peakResourceDelta(version("200m"), live));
  expect(peak.requests.cpu).toBe("200m");
  await expectUsageToChange(namespace, before, peak);
});

const bare = { containers: [{ name: "app", image: "web:1" }] };
const small = { containers: [sized("app", "500m", "1Mi")] };
const byClass = (operator: string, values?: string[]) => ({
  matchExpressions: [{ scopeName: "PriorityClass", operator, values }],
});
const elsewhere = { topologyKey: "zone", namespaces: ["other"] };
const PODS = [
  bare,
  small,
  { containers: [sized("app", "501m", "1Mi")] },
  { ...small, initContainers: [{ name: "init", image: "web:1" }] },
  { ...bare, resources: { limits: { cpu: "400m" } } },
  { ...bare, resources: { limits: { memory: "1Gi" } } },
  { ...small, activeDeadlineSeconds: 5 },
  { ...small, priorityClassName: "system-cluster-critical" },
  { ...small, affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [elsewhere] } } },
];

test.each<[string, object, object?]>([
  ["cpu", { hard: { cpu: "500m" } }],
  ["limits", { hard: { "limits.memory": "1Gi" } }],
  ["a LimitRange", { hard: { "requests.cpu": "500m" } }, { type: "Container", default: { cpu: "300m" } }],
  ["BestEffort", { hard: { pods: "0" }, scopes: ["BestEffort"] }],
  ["NotBestEffort and NotTerminating", { hard: { pods: "0" }, scopes: ["NotBestEffort", "NotTerminating"] }],
  ["Terminating", { hard: { "count/pods": "0" }, scopes: ["Terminating"] }],
  ["a priority class", { hard: { pods: "0" }, scopeSelector: byClass("In", ["system-cluster-critical"]) }],
  ["other priority classes", { hard: { pods: "0" }, scopeSelector: byClass("NotIn", ["system-cluster-critical"]) }],
  ["affinity", { hard: { pods: "0" }, scopes: ["CrossNamespacePodAffinity"] }],
])("checkQuota agrees with admission on %s", async (_, spec, ...[limit]) => {
  const namespace = await withQuota(spec);
  const metadata = { name: "defaults", namespace };
  if (limit) await plane.client.create({ apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits: [limit] } });
  await eventually(async () => {
    const ours = [];
    const theirs = [];
    for (const podSpec of PODS) {
      const desired = pod(namespace, "probe", podSpec);
      const reply = await rawRequest(plane, "POST", `/api/v1/namespaces/${namespace}/pods?dryRun=All`, desired);
      // A LimitRange's default can make a pod invalid, which is not a matter of quota.
      if (reply.status === 422 && limit) continue;
      expect([201, 403]).toContain(reply.status);
      theirs.push(reply.status === 201);
      ours.push((await checkQuota(plane.client, desired)).fits);
    }
    expect(ours).toEqual(theirs);
    expect(new Set(theirs).size).toBe(2);
  });
});

test("a quota that blocks pods is foreseen by checkQuota and named by describeDeployment", async () => {
  const namespace = await withChargedQuota({ "requests.cpu": "1", "count/deployments.apps": "1" });
  const desired = inNamespace(namespace, workload("Deployment", "web", "", { replicas: 3 }, small));
  expect((await checkQuota(plane.client, desired)).shortfalls).toMatchObject([
    { quota: "team", resource: "requests.cpu", problem: "exceeded", needed: "1500m", available: "1" },
  ]);
  await plane.client.create(desired);
  await eventually(async () => {
    const { pods, warnings } = await describeDeployment(plane.client, desired);
    expect(pods.pending).toBe(2);
    expect(warnings).toMatchObject([
      { reason: "FailedCreate", message: expect.stringMatching(/exceeded quota: team/) },
    ]);
  });

  const second = inNamespace(namespace, workload("Deployment", "second", "web:1", { replicas: 0 }));
  expect((await checkQuota(plane.client, second)).shortfalls).toMatchObject([{ resource: "count/deployments.apps" }]);
  await expect(plane.client.create(second)).rejects.toThrow(/exceeded quota/);
});
