import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import {
  deleteDeployment,
  describeDeployment,
  listDeployments,
  pauseRollout,
  reconcile,
  refOf,
  restartRollout,
  resumeRollout,
  rolloutHistory,
  rolloutStatus,
  scaleWorkload,
  undoRollout,
  waitForRollout,
  type Ref,
} from "deploywright";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { kubectl, untilCached } from "../support/cluster.js";
import { inNamespace, markPodsReady, namespaceNamed, workload } from "../support/deploy-tools.js";
import { eventually } from "../support/eventually.js";

const KINDS = ["Deployment", "StatefulSet", "DaemonSet"];
let plane: ControlPlane;
let namespaces = 0;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  for (const name of ["a", "b"]) await plane.client.create({ apiVersion: "v1", kind: "Node", metadata: { name } });
}, 240_000);
afterAll(() => plane?.stop());

/** Two pods of `web:1` in a namespace of their own. */
async function start(kind: string, spec: object = {}): Promise<Ref> {
  const namespace = `rollout-${++namespaces}`;
  await plane.client.create(namespaceNamed(namespace));
  const sized = {
    ...(kind !== "DaemonSet" && { replicas: 2 }),
    // In order, a StatefulSet waits for ever on a bad pod, even after an undo.
    ...(kind === "StatefulSet" && { podManagementPolicy: "Parallel" }),
    ...spec,
  };
  return refOf(await plane.client.create(inNamespace(namespace, workload(kind, "web", "web:1", sized))));
}

const read = (ref: Ref): Promise<any> => plane.client.get(ref);
const on = (ref: Ref, ...args: string[]) => kubectl(plane, [...args, `${ref.kind}/${ref.name}`, "-n", ref.namespace!]);
const patch = (ref: Ref, body: object) => on(ref, "patch", "-p", JSON.stringify(body));
const setImage = (ref: Ref, image: string) =>
  patch(ref, {
    metadata: { annotations: { "kubernetes.io/change-cause": `to ${image}` } },
    spec: { template: { spec: { containers: [{ name: "app", image }] } } },
  });
const counts = (text: string) => text.match(/\b\d+\b/g) ?? [];

/** Compares our status with kubectl's for one version of the object, and gives ours. */
async function expectSameStatus(ref: Ref): Promise<string> {
  const [object, theirs] = await eventually(async () => {
    const before = await read(ref);
    await untilCached(plane, `/apis/apps/v1/namespaces/${ref.namespace}/${ref.kind.toLowerCase()}s/${ref.name}`);
    const text = await on(ref, "rollout", "status", "--watch=false").catch((error) => `error ${error.message}`);
    return (await read(ref)).metadata.resourceVersion === before.metadata.resourceVersion && [before, text];
  });
  const { state, message } = rolloutStatus(object);
  const waiting = object.spec.paused ? "paused" : "progressing";
  expect(state).toBe(theirs.startsWith("error") ? "failed" : /^waiting/i.test(theirs) ? waiting : "complete");
  const countsWhileWaiting = (text: string) => (state === waiting ? counts(text) : []);
  expect(countsWhileWaiting(message.slice(message.indexOf(":")))).toEqual(countsWhileWaiting(theirs));
  return state;
}

async function expectSameHistory(ref: Ref, images: string[]): Promise<void> {
  const ours = await eventually(async () => {
    const history = await rolloutHistory(plane.client, ref);
    expect(history.flatMap((revision) => revision.images)).toEqual(images);
    return history;
  });
  const rows = (await on(ref, "rollout", "history")).split("\n").filter((line) => /^\d/.test(line));
  expect(ours.map(({ revision, changeCause }) => `${revision} ${changeCause ?? "<none>"}`)).toEqual(
    rows.map((row) => row.replace(/\s+/, " ").trim()),
  );
}

/** Marks pods ready one at a time, and compares with kubectl after each. */
async function stepToEnd(ref: Ref): Promise<void> {
  const states = [];
  while (states.at(-1) !== "complete") {
    states.push(await expectSameStatus(ref));
    await markPodsReady(plane.client, ref.namespace!, 1);
  }
  expect(states[0]).toBe("progressing");
}

function finish(ref: Ref): Promise<unknown> {
  return eventually(async () => {
    await markPodsReady(plane.client, ref.namespace!);
    return rolloutStatus(await read(ref)).state === "complete";
  });
}

async function expectSameObjects(ours: Ref, theirs: Ref): Promise<void> {
  await eventually(async () => {
    const [a, b] = await Promise.all([read(ours), read(theirs)]);
    expect([a.status.observedGeneration, b.status.observedGeneration]).toEqual([
      a.metadata.generation,
      b.metadata.generation,
    ]);
    expect([a.spec, a.metadata.annotations]).toEqual([b.spec, b.metadata.annotations]);
  });
}

describe.each(KINDS)("a %s agrees with kubectl", (kind) => {
  test("at each stage of a good rollout, and of its undo", async () => {
    const [ours, theirs] = (await Promise.all([start(kind), start(kind)])) as [Ref, Ref];
    await Promise.all([stepToEnd(ours), finish(theirs)]);
    await expectSameHistory(ours, ["web:1"]);
    await expect(undoRollout(plane.client, ours)).rejects.toThrow(/no previous revision/);
    await expect(on(theirs, "rollout", "undo")).rejects.toThrow(/no rollout history|no last revision/);

    await Promise.all([ours, theirs].map((ref) => setImage(ref, "web:2")));
    await Promise.all([stepToEnd(ours), finish(theirs)]);
    await Promise.all([ours, theirs].map((ref) => setImage(ref, "web:3").then(() => finish(ref))));
    await expectSameHistory(ours, ["web:1", "web:2", "web:3"]);

    expect(await undoRollout(plane.client, ours, { toRevision: 3 })).toMatchObject({ changed: false });
    expect(await on(theirs, "rollout", "undo", "--to-revision=3")).toMatch(/skipped/);
    await expect(undoRollout(plane.client, ours, { toRevision: 9 })).rejects.toThrow(/no revision 9/);
    await expect(on(theirs, "rollout", "undo", "--to-revision=9")).rejects.toThrow(/unable to find/);

    expect(await undoRollout(plane.client, ours)).toMatchObject({ changed: true, revision: 2 });
    await on(theirs, "rollout", "undo");
    await expectSameObjects(ours, theirs);
    await Promise.all([stepToEnd(ours), finish(theirs)]);
    await undoRollout(plane.client, ours, { toRevision: 1 });
    await on(theirs, "rollout", "undo", "--to-revision=1");
    await expectSameObjects(ours, theirs);
    for (const ref of [ours, theirs]) await expectSameHistory(ref, ["web:3", "web:2", "web:1"]);
  }, 300_000);

  test("at each stage of a stuck rollout, and of its undo", async () => {
    const [ours, theirs] = (await Promise.all([start(kind), start(kind)])) as [Ref, Ref];
    await Promise.all([finish(ours), finish(theirs)]);
    await Promise.all([ours, theirs].map((ref) => setImage(ref, "bad:2")));
    expect(await expectSameStatus(ours)).toBe("progressing");
    for (const ref of [ours, theirs]) await expectSameHistory(ref, ["web:1", "bad:2"]);
    await expect(waitForRollout(plane.client, ours, { timeoutMs: 300 })).rejects.toMatchObject({ reason: "Timeout" });
    expect(await expectSameStatus(ours)).toBe("progressing");

    const { object } = await undoRollout(plane.client, ours);
    await on(theirs, "rollout", "undo");
    await Promise.all([waitForRollout(plane.client, object), finish(ours), finish(theirs)]);
    await expectSameObjects(ours, theirs);
    expect(await expectSameStatus(ours)).toBe("complete");
    await expectSameHistory(ours, ["bad:2", "web:1"]);
  }, 300_000);

  test("on a restart", async () => {
    const ref = await start(kind);
    await finish(ref);
    const stampOf = (object: any) => object.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"];
    const { object } = await restartRollout(plane.client, ref, { now: Date.UTC(2020, 0, 1) });
    await stepToEnd(ref);
    await on(ref, "rollout", "restart");
    expect(stampOf(object)).toBe("2020-01-01T00:00:00Z");
    expect(stampOf(await read(ref))).not.toBe(stampOf(object));
    await expectSameHistory(ref, ["web:1", "web:1", "web:1"]);
  });
});

describe("a held rollout agrees with kubectl", () => {
  test("a paused Deployment", async () => {
    const ref = await start("Deployment");
    await finish(ref);
    await pauseRollout(plane.client, ref);
    await expect(on(ref, "rollout", "pause")).rejects.toThrow(/already paused/);
    await finish(ref);
    expect(await expectSameStatus(ref)).toBe("complete");
    await setImage(ref, "web:2");
    await eventually(async () => rolloutStatus(await read(ref)).message.includes("0 out of 2"));
    expect(await expectSameStatus(ref)).toBe("paused");
    await expectSameHistory(ref, ["web:1"]);
    await expect(restartRollout(plane.client, ref)).rejects.toMatchObject({ field: "spec.paused" });
    await expect(on(ref, "rollout", "restart")).rejects.toThrow(/paused/);

    await resumeRollout(plane.client, ref);
    await expectSameHistory(ref, ["web:1", "web:2"]);
    await on(ref, "rollout", "pause");
    expect(await expectSameStatus(ref)).toBe("paused");
    await expect(undoRollout(plane.client, ref)).rejects.toMatchObject({ field: "spec.paused" });
    await expect(on(ref, "rollout", "undo")).rejects.toThrow(/paused/);
    await resumeRollout(plane.client, ref);
    await stepToEnd(ref);
  });

  test("a StatefulSet at a partition", async () => {
    const ref = await start("StatefulSet", { updateStrategy: { rollingUpdate: { partition: 1 } } });
    await finish(ref);
    await setImage(ref, "web:2");
    await stepToEnd(ref);
    expect((await read(ref)).status.updatedReplicas).toBe(1);
    await expectSameHistory(ref, ["web:1", "web:2"]);
  });

  test("a StatefulSet without a rollingUpdate block", async () => {
    const ref = await start("StatefulSet", { updateStrategy: { type: "RollingUpdate" } });
    await finish(ref);
    await setImage(ref, "web:2");
    await stepToEnd(ref);
    await expectSameHistory(ref, ["web:1", "web:2"]);
  });

  test.each(["StatefulSet", "DaemonSet"])("a %s cannot pause, and OnDelete cannot be waited for", async (kind) => {
    const ref = await start(kind, { updateStrategy: { type: "OnDelete" } });
    await expect(pauseRollout(plane.client, ref)).rejects.toMatchObject({ reason: "Unsupported" });
    await expect(on(ref, "rollout", "pause")).rejects.toThrow(/not supported/);
    await finish(ref);
    await setImage(ref, "web:2");
    await expect(waitForRollout(plane.client, ref)).rejects.toThrow(/OnDelete/);
    await expect(on(ref, "rollout", "status")).rejects.toThrow(/only available for RollingUpdate/);
    expect(rolloutStatus(await read(ref)).state).toBe("paused");
    await expectSameHistory(ref, ["web:1", "web:2"]);
    await undoRollout(plane.client, ref);
    await waitForRollout(plane.client, ref);
    await expectSameHistory(ref, ["web:2", "web:1"]);
  });
});

test("a missed deadline fails as in kubectl, but not a wait after the undo", async () => {
  const ref = await start("Deployment", { replicas: 1 });
  await finish(ref);
  await setImage(ref, "bad:2");
  await expectSameHistory(ref, ["web:1", "bad:2"]);
  await patch(ref, { spec: { progressDeadlineSeconds: 1 } });
  await expect(waitForRollout(plane.client, ref)).rejects.toMatchObject({ reason: "RolloutFailed" });
  expect(await expectSameStatus(ref)).toBe("failed");

  // Every version of the object is judged, as by a reader that misses none.
  const { object } = await undoRollout(plane.client, ref);
  const versions = plane.client.watch(
    { apiVersion: ref.apiVersion, kind: ref.kind, namespace: ref.namespace },
    { resourceVersion: object.metadata.resourceVersion },
  );
  const events = versions[Symbol.asyncIterator]();
  const states: string[] = [];
  const get = async (wanted: Ref) => {
    if (wanted.kind !== "Deployment") return plane.client.get(wanted);
    const version = (await events.next()).value.object;
    states.push(rolloutStatus(version).state);
    return version;
  };
  await waitForRollout({ get }, object, { pollIntervalMs: 1 });
  await events.return?.();
  expect(states).toContain("failed");
});

test("the planner takes direct edits for someone else's", async () => {
  const ref = await start("Deployment");
  const declare = (image: string) => inNamespace(ref.namespace!, workload("Deployment", "web", image, { replicas: 2 }));
  await reconcile(plane.client, declare("web:1"));
  await finish(ref);
  await reconcile(plane.client, declare("web:2"));
  await finish(ref);

  await undoRollout(plane.client, ref);
  await scaleWorkload(plane.client, ref, 3);
  const { changes, overridden } = await reconcile(plane.client, declare("web:2"));
  expect(changes.map(({ path }) => path)).toEqual(
    expect.arrayContaining(["spec.replicas", "spec.template.spec.containers[name=app].image"]),
  );
  expect(overridden).toEqual([]);

  await restartRollout(plane.client, ref);
  await pauseRollout(plane.client, ref);
  expect(await reconcile(plane.client, declare("web:2"))).toMatchObject({ action: "none" });
});

test("describe counts the pods of every revision and no stranger, and delete takes them along", async () => {
  const ref = await start("Deployment");
  const { namespace } = ref;
  await finish(ref);
  const labels = { app: "web", version: "2" };
  const spec = { containers: [{ name: "app", image: "bad:2" }] };
  await plane.client.create({ apiVersion: "v1", kind: "Pod", metadata: { name: "stranger", namespace, labels }, spec });
  await patch(ref, { spec: { template: { metadata: { labels }, spec } } });
  const { unhealthyPods, pods } = await eventually(async () => {
    const summary = await describeDeployment(plane.client, ref);
    return summary.pods.pending > 0 && summary;
  });
  expect(pods).toMatchObject({ running: 2, pending: 1 });

  for (const name of ["stranger", unhealthyPods[0]!.name]) {
    const { uid } = (await read({ apiVersion: "v1", kind: "Pod", namespace, name })).metadata;
    const involvedObject = { kind: "Pod", namespace, name, uid };
    const metadata = { name, namespace };
    await plane.client.create({ apiVersion: "v1", kind: "Event", metadata, involvedObject, reason: `Failed-${name}` });
  }
  const { warnings } = await describeDeployment(plane.client, ref);
  expect(warnings.map(({ reason }) => reason)).toEqual([`Failed-${unhealthyPods[0]!.name}`]);

  expect(await listDeployments(plane.client, { namespace, fieldSelector: "metadata.name=web" })).toHaveLength(1);
  expect([await deleteDeployment(plane.client, ref), await deleteDeployment(plane.client, ref)]).toEqual([true, false]);
  await expect(describeDeployment(plane.client, ref)).rejects.toMatchObject({ reason: "NotFound" });
  await eventually(
    async () => (await plane.client.list({ apiVersion: "v1", kind: "Pod", namespace })).items.length === 1,
  );
});
