import { describe, expect, test } from "@jest/globals";
import { type KubeObject, refOf } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import {
  addFinalizer,
  createEventRecorder,
  removeCondition,
  removeFinalizer,
  setCondition,
  setStatus,
  withFinalizer,
} from "deploywright/runtime";

const manifest = { apiVersion: "example.com/v1", kind: "App", metadata: { namespace: "n", name: "a" } };
const GUARD = "example.com/guard";

async function setUp() {
  const client = createMemoryClient();
  const app: KubeObject = await client.create(manifest);
  return { client, app, ref: refOf(app) };
}

describe("finalizers", () => {
  test("stay until the clean-up has succeeded", async () => {
    const { client, app, ref } = await setUp();
    const pass = (cleanUp: () => any) =>
      withFinalizer(client, app, GUARD, { apply: ({ metadata }) => metadata.finalizers, cleanUp });
    expect(await pass(() => {})).toEqual([GUARD]);
    await client.delete(ref);
    await expect(pass(() => Promise.reject(new Error("busy")))).rejects.toThrow("busy");
    expect(await pass(() => ({ requeueAfterMs: 5 }))).toEqual({ requeueAfterMs: 5 });
    expect(await client.get(ref)).toBeDefined();
    await pass(() => {});
    expect(await client.get(ref)).toBeUndefined();
  });

  test("keep one that another writer adds in a race", async () => {
    const { client, app } = await setUp();
    const racing = {
      ...client,
      update: async (body: KubeObject) => (await addFinalizer(client, app, "example.com/other"), client.update(body)),
    };
    expect((await addFinalizer(racing, app, GUARD))?.metadata.finalizers).toEqual(["example.com/other", GUARD]);
  });

  test("that a webhook takes off, or puts back, are not reported as added or removed", async () => {
    const { client, app } = await setUp();
    const forcing = (finalizers: string[]) => ({
      ...client,
      update: (body: KubeObject) => client.update({ ...body, metadata: { ...body.metadata, finalizers } }),
    });
    await expect(addFinalizer(forcing([]), app, GUARD)).rejects.toThrow("did not add the finalizer");
    await addFinalizer(client, app, GUARD);
    await expect(removeFinalizer(forcing([GUARD]), app, GUARD)).rejects.toMatchObject({ retryable: true });
  });

  test("are never touched on a successor of the same name", async () => {
    const { client, app, ref } = await setUp();
    await client.delete(ref);
    const successor = await client.create({ ...manifest, metadata: { ...manifest.metadata, finalizers: [GUARD] } });
    expect(await removeFinalizer(client, app, GUARD)).toBeUndefined();
    expect(await client.get(ref)).toEqual(successor);
  });
});

describe("status", () => {
  test("is written only when it changes, judged by the stored object and not by the caller's copy", async () => {
    const { client: store, app } = await setUp();
    let writes = 0;
    const client = { ...store, updateStatus: (body: KubeObject) => (writes++, store.updateStatus(body)) };
    const ready = (status: boolean) => ({ type: "Ready", status, reason: "Test" });
    const stale = (await setCondition(client, app, ready(true)))!;
    for (const status of [true, false, true]) await setCondition(client, stale, ready(status));
    expect(writes).toBe(3);
  });

  test("loses the one condition that is removed, and is not written if that is absent", async () => {
    const { client, app } = await setUp();
    const conditions = ["Ready", "Degraded"].map((type) => ({ type, status: true, reason: "Test" }));
    await setStatus(client, app, { url: "u", conditions });
    const after = await removeCondition(client, app, "Degraded");
    expect(after?.status).toEqual({ url: "u", conditions: [expect.objectContaining({ type: "Ready" })] });
    const readOnly = { ...client, updateStatus: () => Promise.reject(new Error("written")) };
    expect(await removeCondition(readOnly, app, "Degraded")).toEqual(after);
  });

  test("names the missing subresource when any host answers 404 for an object that exists", async () => {
    const { client, app } = await setUp();
    const host = { ...client, updateStatus: () => Promise.reject({ code: 404 }) };
    const error = { retryable: false, message: expect.stringContaining("no status subresource") };
    await expect(setStatus(host, app, { url: "u" })).rejects.toMatchObject(error);
  });

  test("credits the generation that was judged, not a newer one", async () => {
    const { client, app } = await setUp();
    await client.update({ ...app, spec: { size: 2 } });
    const written = await setStatus(client, app, { conditions: [{ type: "Ready", status: true, reason: "Test" }] });
    expect(written).toMatchObject({ metadata: { generation: 2 }, status: { conditions: [{ observedGeneration: 1 }] } });
  });
});

describe("Events", () => {
  test("count repeats in one object, and combine a flood of different messages", async () => {
    const { client, app } = await setUp();
    const { record } = createEventRecorder({ client, component: "test" });
    await Promise.all(Array.from({ length: 20 }, (_, i) => record(app, { reason: "Pulled", message: `image ${i}` })));
    await record(app, { reason: "Pulled", message: "image 0" });
    const { items } = await client.list({ apiVersion: "v1", kind: "Event" });
    expect(items).toHaveLength(11);
    expect(
      Object.fromEntries(items.filter(({ count }) => count !== 1).map(({ message, count }) => [message, count])),
    ).toEqual({
      "image 0": 2,
      "(combined from similar events): image 19": 10,
    });
  });

  test("that cannot be written are logged, and fail nothing", async () => {
    const { client, app } = await setUp();
    const lines: string[] = [];
    const logger = { debug() {}, info() {}, error() {}, warn: (_: object, message: string) => lines.push(message) };
    const refusing = { ...client, create: () => Promise.reject(new Error("no")) };
    await createEventRecorder({ client: refusing, component: "test", logger }).record(app, {
      reason: "A",
      message: "b",
    });
    expect(lines).toEqual(["An Event could not be recorded: no"]);
  });
});
