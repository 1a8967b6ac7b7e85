import { describe, expect, test } from "@jest/globals";
import { readinessOf } from "./readiness.js";

type Row = [state: string, parts: object];

const on = (type: string, status = "True", reason?: string) => ({ type, status, reason });
const when = (...conditions: object[]) => ({ status: { conditions } });

function holds(apiVersion: string, kind: string, base: any, rows: Row[]): void {
  describe(`${apiVersion} ${kind}`, () => {
    test.each(rows)("is %s with %j", (state, parts: any) => {
      const merged = ["metadata", "spec", "status"].map((key) => [key, { ...base[key], ...parts[key] }]);
      const readiness = readinessOf({ apiVersion, kind, ...Object.fromEntries(merged) });
      expect([readiness.state, readiness.message.length > 0]).toEqual([state, true]);
    });
  });
}

/** Each count alone keeps a workload from being ready. */
const oneShort = (...counts: string[]): Row[] => counts.map((count) => ["progressing", { status: { [count]: 1 } }]);
const two = (...counts: string[]) => Object.fromEntries(counts.map((count) => [count, 2]));

holds("example.com/v1", "Widget", { metadata: { generation: 2 } }, [
  ["ready", {}],
  ["terminating", { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" }, ...when(on("Stalled")) }],
  ["progressing", { status: { observedGeneration: 1, conditions: [on("Stalled")] } }],
  ["progressing", { status: { observedGeneration: 3 } }],
  ["ready", { metadata: { generation: undefined }, status: { observedGeneration: 1 } }],
  ["progressing", when(on("Ready"), on("Reconciling"), on("Stalled"))],
  ["failed", when(on("Ready"), on("Stalled"), on("Reconciling"))],
  ["ready", when(on("Stalled", "False"), on("Reconciling", "Unknown"), on("Ready"))],
  ["progressing", when(on("Ready", "False"))],
  ["progressing", when(on("Ready", "Unknown"))],
  ["ready", { status: { conditions: [null, 7] } }],
]);
holds("example.com/v1", "Deployment", {}, [["ready", {}]]);
holds("v1", "ConfigMap", {}, [["ready", when(on("Ready", "False"))]]);
holds("policy/v1", "PodDisruptionBudget", { metadata: { generation: 1 } }, [
  ["progressing", { status: { observedGeneration: 0 } }],
  ["ready", { status: { observedGeneration: 1 } }],
]);
holds("v1", "Service", {}, [
  ["ready", {}],
  ["progressing", { spec: { type: "LoadBalancer" } }],
  ["ready", { spec: { type: "LoadBalancer", clusterIP: "10.0.0.1" } }],
]);
holds("v1", "PersistentVolumeClaim", {}, [
  ["progressing", { status: { phase: "Lost" } }],
  ["ready", { status: { phase: "Bound" } }],
]);

const DEPLOYMENT_COUNTS = ["replicas", "updatedReplicas", "availableReplicas", "readyReplicas"];
const rolledOut = on("Progressing", "True", "NewReplicaSetAvailable");
holds(
  "apps/v1",
  "Deployment",
  {
    spec: { replicas: 2, progressDeadlineSeconds: 600 },
    status: { ...two(...DEPLOYMENT_COUNTS), conditions: [rolledOut, on("Available")] },
  },
  [
    ["ready", {}],
    ...oneShort(...DEPLOYMENT_COUNTS),
    ["progressing", { status: { replicas: 3 } }],
    ["progressing", when(rolledOut)],
    ["progressing", when(on("Available"), on("Progressing", "True", "ReplicaSetUpdated"))],
    ["ready", { spec: { progressDeadlineSeconds: 2 ** 31 - 1 }, ...when(on("Available")) }],
    ["failed", when(on("Progressing", "False", "ProgressDeadlineExceeded"))],
  ],
);
holds("extensions/v1beta1", "Deployment", {}, [["progressing", {}]]);

const SET_COUNTS = ["fullyLabeledReplicas", "availableReplicas", "readyReplicas"];
holds("apps/v1", "ReplicaSet", { spec: { replicas: 2 }, status: two(...SET_COUNTS) }, [
  ["ready", {}],
  ...oneShort(...SET_COUNTS),
  ["progressing", { status: { replicas: 3 } }],
  ["progressing", when(on("ReplicaFailure"))],
]);

const partition = (at: number) => ({ updateStrategy: { rollingUpdate: { partition: at } } });
holds(
  "apps/v1",
  "StatefulSet",
  { spec: { replicas: 2 }, status: two("replicas", "readyReplicas", "currentReplicas") },
  [
    ["ready", {}],
    ...oneShort("replicas", "readyReplicas", "currentReplicas"),
    ["progressing", { status: { replicas: 3 } }],
    ["progressing", { status: { currentRevision: "a", updateRevision: "b" } }],
    ["ready", { spec: partition(1), status: { updatedReplicas: 1, currentReplicas: 1, updateRevision: "b" } }],
    ["progressing", { spec: partition(0), status: { updatedReplicas: 1 } }],
    ["ready", { spec: { updateStrategy: { type: "OnDelete" } }, status: { readyReplicas: 0 } }],
  ],
);

const DAEMON_COUNTS = ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"];
holds(
  "apps/v1",
  "DaemonSet",
  { metadata: { generation: 2 }, status: two("observedGeneration", "desiredNumberScheduled", ...DAEMON_COUNTS) },
  [
    ["ready", {}],
    ...oneShort(...DAEMON_COUNTS),
    ["progressing", { status: { observedGeneration: undefined } }],
    ["progressing", { status: { desiredNumberScheduled: undefined } }],
  ],
);

holds("batch/v1", "Job", {}, [
  ["progressing", {}],
  ["progressing", { status: { startTime: "2030-01-01T00:00:00Z", active: 1 } }],
  ["progressing", when(on("Suspended"))],
  ["ready", when(on("Failed", "False"), on("Complete"))],
  ["failed", when(on("Failed"))],
]);

const waiting = (reason: string) => ({
  phase: "Running",
  containerStatuses: [{ name: "app", state: { waiting: { reason } } }],
});
holds("v1", "Pod", {}, [
  ["progressing", {}],
  ["progressing", { status: { phase: "Pending" } }],
  ["ready", { status: { phase: "Succeeded", conditions: [on("Ready", "False")] } }],
  ["failed", { status: { phase: "Failed" } }],
  ["ready", { status: { phase: "Running", conditions: [on("Ready")] } }],
  ["progressing", { status: waiting("ContainerCreating") }],
  ["failed", { status: waiting("CrashLoopBackOff") }],
]);

holds("apiextensions.k8s.io/v1", "CustomResourceDefinition", {}, [
  ["progressing", when(on("NamesAccepted"), on("Established", "False", "Installing"))],
  ["ready", when(on("NamesAccepted"), on("Established"))],
  ["failed", when(on("NamesAccepted", "False"), on("Established"))],
  ["failed", when(on("Established", "False", "NotAccepted"))],
]);

holds(
  "apps.openshift.io/v1",
  "DeploymentConfig",
  { spec: { replicas: 2 }, status: { latestVersion: 1, ...two(...DEPLOYMENT_COUNTS) } },
  [
    ["ready", {}],
    ...oneShort("availableReplicas"),
    ["failed", when(on("Progressing", "False", "ProgressDeadlineExceeded"))],
  ],
);

test("an unschedulable pod fails after 15 seconds, given the time", () => {
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "a", creationTimestamp: "1970-01-01T00:00:00Z" },
    status: { phase: "Pending", conditions: [on("PodScheduled", "False", "Unschedulable")] },
  };
  expect([undefined, 14_999, new Date(15_000)].map((now) => readinessOf(pod, { now }).state)).toEqual([
    "progressing",
    "progressing",
    "failed",
  ]);
});

test("a controller's message cannot forge a line", () => {
  const widget = { apiVersion: "a.b/v1", kind: "C", ...when({ ...on("Ready", "False", "Down"), message: "a\nb" }) };
  expect(readinessOf(widget).message).toBe("Down: a\\nb");
});

test("one pod is spoken of in the singular", () => {
  const one = { observedGeneration: 1, replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const set = { apiVersion: "apps/v1", kind: "ReplicaSet", metadata: { generation: 1 }, spec: { replicas: 1 } };
  expect(readinessOf({ ...set, status: one }).message).toMatch(/1 pod is available$/);
  expect(readinessOf({ ...set, status: { ...one, replicas: 2 } }).message).toMatch(/1 pod has yet to terminate$/);
});
