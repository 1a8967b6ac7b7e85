import { describe, expect, test } from "@jest/globals";
import {
  isLeft,
  planPause,
  planRestart,
  planResume,
  planScale,
  planUndo,
  revisionsOf,
  rolloutStatus,
  unwrap,
} from "deploywright";
import { workload } from "../../../../test/support/deploy-tools.js";

function live(kind: string, spec: object, status?: object): any {
  const metadata = { name: "web", namespace: "shop", uid: "w", generation: 2, resourceVersion: "7" };
  return { ...workload(kind, "web", "web:2", spec), metadata, status: status && { observedGeneration: 2, ...status } };
}
const errorOf = (result: any) => (isLeft(result) ? result.left : undefined);
const progress = (status: string, reason: string) => ({ conditions: [{ type: "Progressing", status, reason }] });
const three = { replicas: 3 };
const all = { replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
const timedOut = progress("False", "ProgressDeadlineExceeded");
const available = { ...all, latestVersion: 2, ...progress("True", "NewReplicationControllerAvailable") };
const nodes = { desiredNumberScheduled: 3, currentNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 };
const partition = (at: number) => ({ ...three, updateStrategy: { rollingUpdate: { partition: at } } });
const onDelete = { ...three, updateStrategy: { type: "OnDelete" } };
const imageTrigger = { triggers: [{ type: "ImageChange", imageChangeParams: { from: { name: "web:latest" } } }] };

describe("rolloutStatus", () => {
  test.each<[string, object, object | undefined, string, string]>([
    ["Deployment", three, all, "complete", "successfully"],
    ["Deployment", three, undefined, "progressing", "observe"],
    ["Deployment", three, { ...all, observedGeneration: 1 }, "progressing", "observe"],
    ["Deployment", three, { ...timedOut, observedGeneration: 1 }, "progressing", "observe"],
    [
      "Deployment",
      { strategy: { rollingUpdate: { maxUnavailable: 1 } } },
      { replicas: 1, updatedReplicas: 1 },
      "progressing",
      "0 of 1",
    ],
    ["Deployment", three, { ...all, updatedReplicas: 1 }, "progressing", "1 out of 3"],
    ["Deployment", three, { ...all, replicas: 4 }, "progressing", "1 old"],
    ["Deployment", { replicas: 0 }, {}, "complete", "successfully"],
    ["Deployment", three, timedOut, "failed", "deadline"],
    ["Deployment", { ...three, paused: true }, { ...all, updatedReplicas: 0 }, "paused", "0 out of 3"],
    ["Deployment", { ...three, paused: true }, all, "complete", "successfully"],
    ["StatefulSet", partition(0), { ...all, readyReplicas: 1 }, "progressing", "2 pods"],
    ["StatefulSet", partition(0), { ...all, updatedReplicas: 2 }, "progressing", "2 out of 3"],
    ["StatefulSet", partition(1), { ...all, updatedReplicas: 2 }, "complete", "partition 1"],
    ["StatefulSet", three, { ...all, currentRevision: "a", updateRevision: "b" }, "progressing", "revision b"],
    ["StatefulSet", three, { ...all, currentRevision: "b", updateRevision: "b" }, "complete", "successfully"],
    ["StatefulSet", onDelete, { ...all, updatedReplicas: 1 }, "paused", "OnDelete"],
    ["StatefulSet", onDelete, { replicas: 1, updatedReplicas: 1 }, "progressing", "3 pods"],
    ["StatefulSet", onDelete, all, "complete", "up to date"],
    ["DaemonSet", {}, { ...nodes, updatedNumberScheduled: 1 }, "progressing", "1 out of 3"],
    ["DaemonSet", {}, { ...nodes, numberAvailable: 2 }, "progressing", "2 of 3"],
    ["DaemonSet", {}, nodes, "complete", "successfully"],
    ["DaemonSet", {}, undefined, "progressing", "observe"],
    ["DeploymentConfig", three, available, "complete", "version 2"],
    ["DeploymentConfig", three, { ...available, observedGeneration: 1 }, "progressing", "observe"],
    ["DeploymentConfig", three, { ...available, availableReplicas: 0 }, "progressing", "0 of 3"],
    [
      "DeploymentConfig",
      three,
      { ...available, ...progress("True", "ReplicationControllerUpdated") },
      "progressing",
      "finish",
    ],
    [
      "DeploymentConfig",
      three,
      { ...available, conditions: [{ type: "Available", status: "True" }] },
      "progressing",
      "version 2",
    ],
    [
      "DeploymentConfig",
      three,
      {
        ...available,
        conditions: [{ ...available.conditions[0], message: 'replication controller "web-1" successfully rolled out' }],
      },
      "progressing",
      "version 2 to start",
    ],
    ["DeploymentConfig", { replicas: 0 }, { latestVersion: 3 }, "progressing", "version 3"],
    [
      "DeploymentConfig",
      { ...three, test: true },
      { ...available, replicas: 0, updatedReplicas: 0 },
      "complete",
      "version 2",
    ],
    ["DeploymentConfig", three, { ...available, ...timedOut }, "failed", "Deadline"],
    ["DeploymentConfig", three, { ...available, ...progress("False", "RolloutCancelled") }, "failed", "Cancelled"],
    ["DeploymentConfig", three, progress("False", "InvalidConfig"), "failed", "InvalidConfig"],
    ["DeploymentConfig", imageTrigger, {}, "progressing", "web:latest"],
    ["DeploymentConfig", { triggers: [] }, {}, "progressing", "manual"],
    ["DeploymentConfig", { paused: true }, {}, "paused", "resumed"],
  ])("%s with %j and status %j is %s", (kind, spec, status, state, text) => {
    const result = rolloutStatus(live(kind, spec, status));
    expect(result).toEqual({ state, message: expect.stringContaining(text) });
    expect(result.message).toContain(`${kind} shop/web: `);
  });

  test("knows the items of a client-node list, which have no kind", () => {
    const { kind: _, ...item } = live("DaemonSet", {}, { ...nodes, numberAvailable: 2 });
    expect(rolloutStatus(item).message).toBe("DaemonSet shop/web: 2 of 3 updated pods are available");
  });

  test.each([undefined, null, "web", {}, { kind: "Service" }])("%j has no rollout", (input: any) => {
    expect(rolloutStatus(input)).toEqual({ state: "failed", message: expect.stringContaining("has no rollout") });
  });
});

function replicaSet(revision: number, annotations: object = {}, uid = "w"): any {
  const { spec } = workload("ReplicaSet", "web", `web:${revision}`);
  spec.template.metadata.labels["pod-template-hash"] = `h${revision}`;
  const metadata = {
    name: `web-${revision}`,
    annotations: { "deployment.kubernetes.io/revision": `${revision}`, ...annotations },
    ownerReferences: [{ kind: "Deployment", name: "web", uid, controller: true }],
  };
  return { metadata, spec };
}

describe("history and undo", () => {
  const deployment = live("Deployment", three);

  test("revisions are in numeric order, and a namesake's are left out", () => {
    const sets = [replicaSet(10), replicaSet(3, {}, "other"), replicaSet(9, { "kubernetes.io/change-cause": "fix" })];
    expect(unwrap(revisionsOf(deployment, sets))).toMatchObject([
      { revision: 9, name: "web-9", changeCause: "fix", images: ["web:9"] },
      { revision: 10 },
    ]);
  });

  test("undo restores the template and annotations, keeps the count, and changes no argument", () => {
    const annotations = { "deployment.kubernetes.io/revision": "2", note: "new", added: "later" };
    const current = { ...deployment, metadata: { ...deployment.metadata, annotations } };
    const sets = [replicaSet(1, { note: "old", "deployment.kubernetes.io/max-replicas": "4" }), replicaSet(2)];
    const before = JSON.stringify([current, sets]);
    const { body, revision } = unwrap(planUndo(current, sets));
    expect(revision).toBe(1);
    expect(body.spec).toEqual(workload("Deployment", "web", "web:1", three).spec);
    expect(body.metadata.annotations).toEqual({ "deployment.kubernetes.io/revision": "2", note: "old" });
    expect(body.metadata.resourceVersion).toBe("7");
    expect(JSON.stringify([current, sets])).toBe(before);
    expect(unwrap(planUndo(current, sets, { toRevision: 2 })).changed).toBe(false);
  });

  test("a ControllerRevision's patch replaces the template", () => {
    const revisions = [1, 2].map((revision) => {
      const { metadata, spec } = replicaSet(revision);
      return { metadata, revision, data: { spec: { template: { ...spec.template, $patch: "replace" } } } };
    });
    const { body } = unwrap(planUndo(live("StatefulSet", three), revisions));
    expect((body.spec as any).template).toEqual(replicaSet(1).spec.template);
  });

  test("a DeploymentConfig's history is its ReplicationControllers", () => {
    const controller = replicaSet(1, {
      "openshift.io/deployment-config.latest-version": "4",
      "openshift.io/deployment.status-reason": "config change",
    });
    expect(unwrap(revisionsOf(live("DeploymentConfig", {}), [controller]))).toMatchObject([
      { revision: 4, changeCause: "config change" },
    ]);
  });

  test("a revision that is not there is refused, with those that are", () => {
    expect(errorOf(planUndo(deployment, [replicaSet(2)])).message).toMatch(/no previous revision.*revisions: 2/);
    expect(errorOf(planUndo(deployment, [], { toRevision: 5 }))).toMatchObject({
      reason: "NotFound",
      retryable: false,
    });
    expect(errorOf(planUndo(deployment, [], { toRevision: -1 })).reason).toBe("BadRequest");
    expect(errorOf(revisionsOf(deployment, { items: [] } as any)).message).toMatch(/pass its items/);
  });
});

describe("direct edits", () => {
  const deployment = live("Deployment", three);
  const stampOf = ({ body }: any) => body.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"];

  test("two restarts in one second both change the template", () => {
    const first = unwrap(planRestart(deployment, new Date("2030-01-01T00:00:00.100Z")));
    const second = unwrap(planRestart(first.body, new Date("2030-01-01T00:00:00.200Z")));
    expect([first, second].map(stampOf)).toEqual(["2030-01-01T00:00:00Z", "2030-01-01T00:00:00.200Z"]);
    expect(errorOf(planRestart(deployment, NaN)).reason).toBe("BadRequest");
  });

  test("pause and resume say when there is nothing to do, and a pause refuses undo and restart", () => {
    const { body } = unwrap(planPause(deployment));
    const edits = [planPause(body), planResume(body), planResume(deployment)];
    expect(edits.map((edit) => unwrap(edit).changed)).toEqual([false, true, false]);
    expect([planUndo(body, []), planRestart(body, 0)].map(errorOf)).toMatchObject([
      { field: "spec.paused" },
      { field: "spec.paused" },
    ]);
    expect(errorOf(planPause(live("StatefulSet", {}))).reason).toBe("Unsupported");
  });

  test("scale checks the count, the kind and the precondition", () => {
    expect(unwrap(planScale(deployment, 0, { currentReplicas: 3 })).body.spec).toMatchObject({ replicas: 0 });
    expect(unwrap(planScale(deployment, 3)).changed).toBe(false);
    for (const bad of [-1, 1.5, NaN, 2 ** 31, "2"]) expect(errorOf(planScale(deployment, bad as any)).code).toBe(422);
    expect(errorOf(planScale(deployment, 1, { currentReplicas: 2 })).message).toMatch(/is 3, not the expected 2/);
    expect(errorOf(planScale(live("DaemonSet", {}), 1)).reason).toBe("Unsupported");
  });
});
