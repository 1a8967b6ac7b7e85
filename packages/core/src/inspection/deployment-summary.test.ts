import { expect, test } from "@jest/globals";
import { summarizeDeployment, unwrap } from "deploywright";
import { workload } from "../../../../test/support/deploy-tools.js";

const metadata = (name: string, owner?: string) => ({
  name,
  namespace: "shop",
  uid: `${name}-uid`,
  labels: { app: "web" },
  ownerReferences: owner ? [{ name: owner, uid: `${owner}-uid`, controller: true }] : [],
});
const deployment = { ...workload("Deployment", "web", "web:2", { replicas: 3 }), metadata: metadata("web") };
const replicaSet = (name: string, owner: string, status: object = { replicas: 1 }) => ({
  metadata: metadata(name, owner),
  spec: { replicas: 1 },
  status,
});
const replicaSets = [replicaSet("old", "web"), replicaSet("new", "web"), replicaSet("theirs", "rival")];
const pod = (name: string, owner: string | undefined, phase?: string, ready = "False", more = {}) => ({
  metadata: metadata(name, owner),
  status: phase && { phase, conditions: [{ type: "Ready", status: ready }], ...more },
});
const event = (name: string, reason: string, more: object = {}) => ({
  involvedObject: { kind: "Pod", name, uid: `${name}-uid` },
  reason,
  ...more,
});
const summarize = (pods: object[], events: object[] = [], sets: object[] = replicaSets) =>
  unwrap(summarizeDeployment(deployment, { replicaSets: sets, pods, events }));
const sick = [pod("a", "new", "Pending"), pod("b", "new", "Running", "Unknown")];

test("a Deployment without status or pods gives zeros", () => {
  expect(summarize([])).toEqual({
    metadata: { name: "web", namespace: "shop", uid: "web-uid", labels: { app: "web" }, annotations: {} },
    images: ["web:2"],
    replicas: { desired: 3, updated: 0, ready: 0, available: 0 },
    pods: { pending: 0, running: 0, succeeded: 0, failed: 0, unknown: 0 },
    unhealthyPods: [],
    warnings: [],
    rollout: { state: "progressing", message: expect.any(String) },
  });
});

test("pods of every revision count, and strangers with the same labels do not", () => {
  const crashing = { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] };
  const released = { ...pod("released", "new", "Running"), metadata: { ...metadata("released", "new"), labels: {} } };
  const { pods, unhealthyPods } = summarize([
    pod("well", "old", "Running", "True"),
    pod("crashing", "new", "Running", "False", crashing),
    pod("evicted", "old", "Failed", "False", { reason: "Evicted" }),
    pod("fresh", "new"),
    pod("bare", undefined, "Running"),
    pod("rivals", "theirs", "Running"),
    released,
  ]);
  expect(pods).toEqual({ pending: 1, running: 2, succeeded: 0, failed: 1, unknown: 0 });
  expect(unhealthyPods).toEqual([
    { name: "crashing", phase: "Running", reason: "CrashLoopBackOff" },
    { name: "evicted", phase: "Failed", reason: "Evicted" },
    { name: "fresh", phase: "Pending" },
  ]);
});

test("the newest warning per reason wins, in any order, whichever field holds its time", () => {
  const events = [
    event("a", "BackOff", { type: "Warning", message: "no time" }),
    event("a", "BackOff", { type: "Warning", message: "old", lastTimestamp: new Date("2030-01-01T00:00:01Z") }),
    {
      regarding: { kind: "Pod", name: "b", uid: "b-uid" },
      type: "Warning",
      reason: "BackOff",
      note: "new",
      lastTimestamp: null,
      eventTime: "2030-01-01T00:00:00.000000Z",
      series: { count: 4, lastObservedTime: "2030-01-01T00:00:01.500000Z" },
      reportingController: "kubelet",
    },
  ];
  for (const ordered of [events, [...events].reverse()]) {
    expect(summarize(sick, ordered).warnings).toMatchObject([
      { message: "new", name: "b", count: 4, source: "kubelet" },
    ]);
  }
});

test("an event without a type is judged by its own reason, and retypes no other", () => {
  const events = [
    event("a", "FailedMount"),
    event("a", "Pulling"),
    event("a", "BackOff", { type: "Normal" }),
    event("a", "Odd", { type: "Warning" }),
    {},
  ];
  expect(summarize(sick, events).warnings).toEqual([
    { reason: "FailedMount", message: "", kind: "Pod", name: "a", count: 1 },
    { reason: "Odd", message: "", kind: "Pod", name: "a", count: 1 },
  ]);
});

test("events of well pods, and of an earlier pod of the same name, are left out", () => {
  const earlier = { ...event("a", "Failed"), involvedObject: { kind: "Pod", name: "a", uid: "earlier" } };
  const pods = [...sick, pod("well", "new", "Running", "True")];
  expect(summarize(pods, [earlier, event("well", "Unhealthy")]).warnings).toEqual([]);
});

test("a quota shows while it blocks pods, even after its events have expired", () => {
  const failure = { type: "ReplicaFailure", status: "True", reason: "FailedCreate", message: "exceeded quota" };
  const blocked = [replicaSet("new", "web", { replicas: 0, conditions: [failure] })];
  const events = [event("new", "FailedCreate", { message: "exceeded quota: team", count: 9 })];
  expect(summarize([], events, blocked).warnings).toMatchObject([{ kind: "ReplicaSet", count: 9 }]);
  expect(summarize([], [], blocked).warnings).toMatchObject([{ reason: "FailedCreate", message: "exceeded quota" }]);
  expect(summarize([], events).warnings).toEqual([]);
});
