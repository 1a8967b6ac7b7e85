import { describe, expect, test } from "@jest/globals";
import { isLeft, peakResourceDelta, quotaFit, resourceDelta, unwrap } from "deploywright";
import fc from "fast-check";
import { configMap, workload } from "../../../../test/support/deploy-tools.js";

const cpu = (amount: string, more = {}) => ({
  name: "c",
  image: "a",
  resources: { requests: { cpu: amount } },
  ...more,
});
const sidecar = (amount: string) => cpu(amount, { restartPolicy: "Always" });
const of = (podSpec: object, spec: object = {}, kind = "Deployment") => workload(kind, "web", "a", spec, podSpec);
const sized = (amount: string, spec: object, kind?: string) => of({ containers: [cpu(amount)] }, spec, kind);
const withResources = (resources: unknown, more = {}) => of({ containers: [cpu("0", { resources })], ...more });
const errorOf = (result: any) => (isLeft(result) ? result.left : undefined);
const surge = (maxSurge: unknown) => ({ strategy: { rollingUpdate: { maxSurge } } });

describe("resourceDelta", () => {
  test.each<[string, object, string]>([
    ["containers add up", { containers: [cpu("100m"), cpu("0.25")] }, "350m"],
    ["an init container runs alone", { containers: [cpu("1")], initContainers: [cpu("3"), cpu("2")] }, "3"],
    ["a sidecar runs with the containers", { containers: [cpu("2")], initContainers: [sidecar("1")] }, "3"],
    ["and with later init containers", { containers: [cpu("1")], initContainers: [sidecar("1"), cpu("4")] }, "5"],
    ["but not with earlier ones", { containers: [cpu("1")], initContainers: [cpu("4"), sidecar("1")] }, "4"],
    ["overhead is added", { containers: [cpu("1")], overhead: { cpu: "10m" } }, "1010m"],
    ["a pod's request replaces the sum", { containers: [cpu("1")], resources: { requests: { cpu: 4 } } }, "4"],
    ["a pod's missing request is the sum", { containers: [cpu("1")], resources: { limits: { cpu: 4 } } }, "1"],
    ["or else its limit", { resources: { limits: { cpu: 4 } } }, "4"],
    ["each amount rounds up to a thousandth", { containers: [cpu("100u"), cpu("100u")] }, "2m"],
  ])("%s", (_, podSpec, expected) => {
    expect(unwrap(resourceDelta(of(podSpec), undefined)).requests.cpu).toBe(expected);
  });

  test("a missing request takes the limit, for any resource name, and overhead joins only limits that exist", () => {
    const limits = JSON.parse('{"memory": "1Gi", "example.com/gpu": "2", "__proto__": "1", "constructor": "1"}');
    const delta = unwrap(resourceDelta(withResources({ limits }, { overhead: { cpu: "1", memory: "1Gi" } })));
    expect(Object.entries(delta.limits)).toEqual(Object.entries({ ...limits, memory: "2Gi" }));
    expect(Object.entries(delta.requests)).toEqual(Object.entries({ ...limits, memory: "2Gi", cpu: "1" }));
  });

  test("it is exact beyond a double, and signed", () => {
    const [big, bigger] = ["9007199254740992", "9007199254740993"].map((memory) =>
      withResources({ limits: { memory } }),
    );
    expect(unwrap(resourceDelta(big, bigger))).toEqual({ requests: { memory: "-1" }, limits: { memory: "-1" } });
    expect(unwrap(resourceDelta(of({}), withResources({ limits: { memory: "1.5Gi" } }))).limits.memory).toBe("-1536Mi");
    expect(unwrap(resourceDelta(big, big)).limits).toEqual({ memory: "0" });
  });

  const job = (spec: object) => sized("1", spec, "Job");
  const daemons = { ...sized("1", {}, "DaemonSet"), status: { desiredNumberScheduled: 7 } };
  test.each<[string, object, object | undefined, object, string | undefined]>([
    ["an omitted count keeps the live one", sized("2", {}), sized("1", { replicas: 6 }), {}, "6"],
    [
      "so does one not enforced",
      sized("2", { replicas: 1 }),
      sized("1", { replicas: 6 }),
      { enforceReplicas: false },
      "6",
    ],
    ["0 is a count", sized("1", { replicas: 0 }), sized("1", { replicas: 6 }), {}, "-6"],
    ["a DeploymentConfig starts at 0", sized("1", {}, "DeploymentConfig"), undefined, {}, "0"],
    ["a DaemonSet runs where it reports", sized("2", {}, "DaemonSet"), daemons, {}, "7"],
    ["or where the caller says", sized("2", {}, "DaemonSet"), undefined, { nodes: 3 }, "6"],
    ["a Job runs no more than it must", job({ parallelism: 5, completions: 2 }), undefined, {}, "2"],
    ["a suspended Job runs nothing", job({ suspend: true }), undefined, {}, "0"],
    [
      "a CronJob costs one run",
      { kind: "CronJob", spec: { jobTemplate: job({ parallelism: 3 }) } },
      undefined,
      {},
      "3",
    ],
    ["a ConfigMap costs nothing", configMap("a"), undefined, {}, undefined],
  ])("%s", (_, desired, live, options, expected) => {
    expect(unwrap(resourceDelta(desired, live, options)).requests.cpu).toBe(expected);
  });

  test.each<[any, string | undefined, any?]>([
    [null, "kind"],
    [sized("lots", {}), "spec.template.spec.containers[name=c].resources.requests.cpu"],
    [sized("-1", {}), "spec.template.spec.containers[name=c].resources.requests.cpu"],
    [withResources({ limits: [] }), "spec.template.spec.containers[name=c].resources.limits"],
    [of({ containers: "app" }), "spec.template.spec.containers"],
    [{ kind: "Deployment", spec: {} }, "spec.template.spec"],
    [{ kind: "Deployment" }, "spec.template.spec"],
    [sized("1", { replicas: "2" }), "spec.replicas"],
    [sized("1", {}, "DaemonSet"), undefined],
    [sized("1", {}), "metadata.name", workload("Deployment", "other", "a")],
  ])("bad input %# names its field", (desired, ...[field, live]) => {
    const error = errorOf(resourceDelta(desired, live));
    expect([error.retryable, error.field]).toEqual([false, field]);
  });
});

describe("peakResourceDelta", () => {
  const four = { replicas: 4 };
  test.each<[string, object, object | undefined, string]>([
    ["a create has no surge", sized("1", four), undefined, "4"],
    ["nor has scaling", sized("1", { replicas: 6 }), sized("1000m", four), "2"],
    ["scaling down never adds", sized("1", { replicas: 1 }), sized("1", four), "0"],
    ["the last old pod outlives the new ones' start", sized("2", four), sized("1", four), "5"],
    ["smaller pods still surge", sized("1", four), sized("2", four), "1"],
    ["Recreate has no surge", sized("2", { ...four, strategy: { type: "Recreate" } }), sized("1", four), "4"],
    ["nor has a StatefulSet", sized("2", four, "StatefulSet"), sized("1", four, "StatefulSet"), "4"],
    ["a DeploymentConfig has", sized("2", four, "DeploymentConfig"), sized("1", four, "DeploymentConfig"), "5"],
  ])("%s", (_, desired, live, expected) => {
    expect(unwrap(peakResourceDelta(desired, live)).requests.cpu).toBe(expected);
  });

  test("it is the costliest mix of old and new pods that the surge allows", () => {
    const small = fc.integer({ min: 1, max: 6 });
    const property = fc.property(small, small, small, small, fc.nat(8), (from, to, oldCpu, newCpu, maxSurge) => {
      fc.pre(oldCpu !== newCpu);
      let most = from * oldCpu;
      for (let old = 0; old <= to; old++) {
        most = Math.max(most, old * oldCpu + Math.min(to, to + maxSurge - old) * newCpu);
      }
      const desired = sized(`${newCpu}`, { replicas: to, ...surge(maxSurge) });
      const peak = unwrap(peakResourceDelta(desired, sized(`${oldCpu}`, { replicas: from })));
      expect(peak.requests.cpu).toBe(`${most - from * oldCpu}`);
    });
    fc.assert(property, { seed: 6, numRuns: 300 });
  });

  test("a surge that is no count is refused", () => {
    const error = errorOf(peakResourceDelta(sized("2", surge("lots")), sized("1", {})));
    expect(error.field).toBe("spec.strategy.rollingUpdate.maxSurge");
  });
});

describe("quotaFit", () => {
  const quota = (hard: object, used?: object, spec = {}) => ({
    metadata: { name: "team" },
    spec: { hard, ...spec },
    status: { used },
  });
  const live = sized("1", { replicas: 4 });

  test("tells a change that does not fit from one whose surge does not", () => {
    const desired = sized("1500m", { replicas: 4 });
    const fit = (hard: string) => unwrap(quotaFit(desired, live, [quota({ cpu: hard }, { cpu: "4" })]));
    expect(fit("7")).toEqual({ fits: true, fitsAtPeak: true, shortfalls: [] });
    expect(fit("6")).toMatchObject({ fits: true, fitsAtPeak: false, shortfalls: [{ problem: "surge", needed: "3" }] });
    expect(fit("5999m")).toMatchObject({ fits: false, shortfalls: [{ needed: "2", available: "1999m" }] });
  });

  test("using less fits an overdrawn quota", () => {
    const quotas = [quota({ pods: "1", "limits.cpu": "1" }, { pods: "4" })];
    expect(unwrap(quotaFit(sized("1", { replicas: 3 }), live, quotas)).fitsAtPeak).toBe(true);
  });

  test("pods that enter a scope are charged in full", () => {
    const scopeSelector = { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: ["high"] }] };
    const desired = of({ containers: [cpu("1")], priorityClassName: "high" });
    const { shortfalls } = unwrap(quotaFit(desired, live, [quota({ pods: "3" }, undefined, { scopeSelector })]));
    expect(shortfalls).toMatchObject([{ resource: "pods", problem: "exceeded", needed: "4" }]);
  });

  test("a container must state what the quota tracks, unless a LimitRange does", () => {
    const quotas = [quota({ "limits.memory": "1Gi" })];
    expect(unwrap(quotaFit(live, undefined, quotas)).shortfalls).toMatchObject([{ problem: "unspecified" }]);
    const limitRanges = [{ metadata: {}, spec: { limits: [{ type: "Container", default: { memory: "256Mi" } }] } }];
    expect(unwrap(quotaFit(live, undefined, quotas, { limitRanges })).fits).toBe(true);
  });
});
