import { expect, test } from "@jest/globals";
import { DeploywrightError, waitForRollout } from "deploywright";
import { createTestClock } from "deploywright/testing";
import { workload } from "../../../../test/support/deploy-tools.js";

const web = { namespace: "shop", name: "web" };
function version(generation: number, availableReplicas: number, more: any = {}): any {
  return {
    ...workload("Deployment", "web", "web:1", { replicas: 2, ...more.spec }),
    metadata: { ...web, uid: "w", generation, ...more.metadata },
    status: { observedGeneration: generation, replicas: 2, updatedReplicas: 2, availableReplicas, ...more.status },
  };
}

/** Waits on a host that gives each answer in turn and then repeats the last, for a minute of test time. */
async function waitOn(answers: any[], target: any = web, options: object = {}, others: object = {}) {
  const clock = createTestClock();
  const progress: string[] = [];
  const get = async ({ name }: any, { fresh }: any) => {
    expect(fresh).toBe(true);
    if (name !== "web") return (others as any)[name];
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    if (answer instanceof Error) throw answer;
    return answer;
  };
  const onProgress = ({ message }: any) => progress.push(message.replace("Deployment shop/web: ", ""));
  const waiting = waitForRollout({ get }, target, { clock, onProgress, ...options }).catch((error) => error);
  await clock.advance(60_000);
  const outcome = await waiting;
  expect(clock.nextTimerInMs()).toBeUndefined();
  return { outcome, progress };
}

test("reports each change once, through a pause and an outage, on a host that cannot watch", async () => {
  const outage = Object.assign(new Error("down"), { statusCode: 503 });
  const paused = version(1, 1, { spec: { paused: true } });
  const { outcome, progress } = await waitOn([version(1, 0), version(1, 0), outage, paused, version(1, 2)]);
  expect(outcome).toEqual(version(1, 2));
  expect(progress).toEqual([
    "0 of 2 updated replicas are available",
    expect.stringMatching(/^paused/),
    "successfully rolled out",
  ]);
});

test("neither an old status nor an old copy of the object ends the wait", async () => {
  const answers = [version(2, 2), version(3, 2, { status: { observedGeneration: 2 } }), version(3, 2)];
  expect((await waitOn(answers, version(3, 0))).outcome).toEqual(version(3, 2));
});

test("a missed deadline fails the wait only if the current revision missed it", async () => {
  const revision = (number: string) => ({ annotations: { "deployment.kubernetes.io/revision": number } });
  const message = 'ReplicaSet "web-bad" has timed out progressing.';
  const conditions = [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded", message }];
  const at = async (current: string) => {
    const failed = version(1, 0, { metadata: revision(current), status: { conditions } });
    return (await waitOn([failed, version(1, 2)], web, {}, { "web-bad": { metadata: revision("2") } })).outcome;
  };
  expect(await at("2")).toMatchObject({ reason: "RolloutFailed", retryable: false });
  expect(await at("3")).toEqual(version(1, 2));
});

test.each<[string, any[], string, RegExp]>([
  ["is missing", [undefined], "NotFound", /Deployment shop\/web does not exist/],
  ["goes missing", [version(1, 0), undefined], "NotFound", /does not exist/],
  ["is replaced", [version(1, 0), version(1, 2, { metadata: { uid: "new" } })], "NotFound", /another object/],
  ["is being deleted", [version(1, 2, { metadata: { deletionTimestamp: "now" } })], "Terminating", /being deleted/],
  ["may not be read", [new DeploywrightError("Forbidden", "no")], "Forbidden", /no/],
  ["stalls", [version(1, 1)], "Timeout", /1 of 2 updated replicas are available. Gave up waiting after 5000 ms/],
  ["is on a host that never answers", [new Promise(() => {})], "Timeout", /has not answered/],
])("a workload that %s gives a clear error", async (_, answers, reason, message) => {
  const { outcome } = await waitOn(answers, web, { timeoutMs: 5000 });
  expect(outcome).toMatchObject({ reason, message: expect.stringMatching(message) });
});

test("a timeout of 0 is one look", async () => {
  const get = () => new Promise<any>((resolve) => setTimeout(resolve, 5, version(1, 2)));
  expect(await waitForRollout({ get }, web, { timeoutMs: 0 })).toEqual(version(1, 2));
  expect((await waitOn([version(1, 1)], web, { timeoutMs: 0 })).outcome.reason).toBe("Timeout");
});

test("an abort rejects with its reason", async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort("enough") };
  expect((await waitOn([version(1, 0)], web, options)).outcome).toBe("enough");
});

test("a watch wakes the wait with no time passing, and is closed afterwards", async () => {
  let current = version(1, 0);
  let watchSignal: AbortSignal | undefined;
  async function* watch(_: unknown, { signal }: any) {
    watchSignal = signal;
    yield { type: "MODIFIED" as const, object: (current = version(1, 2)) };
  }
  await waitForRollout({ get: async () => current, watch }, web, { clock: createTestClock() });
  expect(watchSignal?.aborted).toBe(true);
});

test("a watch that is refused leaves polling", async () => {
  const clock = createTestClock();
  const answers = [version(1, 0), version(1, 2)];
  const watch = () => {
    throw new DeploywrightError("Forbidden", "no");
  };
  const waiting = waitForRollout({ get: async () => answers.shift(), watch }, web, { clock });
  await clock.advance(1000);
  expect(await waiting).toEqual(version(1, 2));
});

test("it waits by the client's own clock", async () => {
  const clock = createTestClock();
  const client = { clock, get: async () => version(1, 0) };
  const waiting = waitForRollout(client, web, { timeoutMs: 600_000, pollIntervalMs: 60_000 }).catch((error) => error);
  await clock.advance(600_000);
  expect(await waiting).toMatchObject({ reason: "Timeout" });
});
