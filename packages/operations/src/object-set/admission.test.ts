import { expect, test } from "@jest/globals";
import { reconcileAll, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { buildObject, buildPod, createTestClock } from "deploywright/testing";
import { around } from "../../../../test/support/deploy-tools.js";

const namespace = "default";
const NO_CLASS = 'pods "web" is forbidden: no PriorityClass with name urgent was found';
const NO_ROOM = 'pods "web" is forbidden: exceeded quota: team, requested: pods=1, used: pods=0, limited: pods=0';
const pod = buildPod("web", { namespace });
const priority = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 5 };
const quota = (pods: string) => buildObject("v1", "ResourceQuota", "team", { spec: { hard: { pods } } }, { namespace });

/** A host that refuses Pods for a time, with the error that client-node would throw. */
async function refusingPods(message: string, forMs: number) {
  const host = createMemoryClient();
  const clock = createTestClock(0);
  await reconcileAll(host, [quota("0")]);
  const refusals: number[] = [];
  function admit(proceed: () => Promise<unknown>, { kind }: any) {
    if (kind !== "Pod" || clock.now() >= forMs) return proceed();
    refusals.push(clock.now());
    throw Object.assign(new Error("HTTP 403"), { code: 403, body: { kind: "Status", reason: "Forbidden", message } });
  }
  const client = around(host, { create: admit, dryRun: (proceed, _, body) => admit(proceed, body) });
  return { host, client, clock, refusals };
}

test.each([
  ["a class that it has just created", NO_CLASS, priority, {}],
  ["the same, with the server's check", NO_CLASS, priority, { check: "server", stopOnError: true }],
  ["a quota that it has just raised", NO_ROOM, quota("1"), {}],
  ["the same, with the server's check", NO_ROOM, quota("1"), { check: "server", stopOnError: true }],
])("a set waits for admission to see %s", async (_, message, needed, options: any) => {
  const { host, client, clock } = await refusingPods(message, 700);
  const pass = reconcileAll(client, [pod, needed], { ...options, clock });
  await clock.advance(1000);
  expect((await pass).error).toBeUndefined();
  expect(await host.get(refOf(pod))).toBeDefined();
});

test("a refusal that lasts is reported after 5 s", async () => {
  const { client, clock, refusals } = await refusingPods(NO_ROOM, Infinity);
  const pass = reconcileAll(client, [pod, quota("1")], { clock });
  await clock.advance(60_000);
  expect((await pass).error).toMatchObject({ reason: "Forbidden", message: expect.stringContaining("exceeded quota") });
  expect(refusals.at(-1)).toBe(5000);
});

test.each([
  ["an object that the pass left as it was", NO_ROOM, [quota("0"), priority]],
  ["nothing of the set", NO_CLASS, [quota("1")]],
])("a refusal that names %s is reported at once", async (_, message, others) => {
  const { client, clock, refusals } = await refusingPods(message, Infinity);
  expect((await reconcileAll(client, [pod, ...others], { clock })).error?.reason).toBe("Forbidden");
  expect(refusals).toEqual([0]);
});

test("an abort ends the wait", async () => {
  const { client, clock, refusals } = await refusingPods(NO_CLASS, Infinity);
  const stop = new AbortController();
  const pass = reconcileAll(client, [pod, priority], { clock, signal: stop.signal });
  await clock.advance(150);
  stop.abort(new Error("stopped"));
  await expect(pass).rejects.toThrow("stopped");
  expect(refusals).toEqual([0, 100]);
});
