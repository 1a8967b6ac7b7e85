import { inspect } from "node:util";
import { reconcile, scaleWorkload } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { addFinalizer, setStatus } from "deploywright/runtime";
import { workload } from "../../../../test/support/deploy-tools.js";
import { understandError } from "./host-error.js";
import { listAll } from "./read.js";

const metadata = { namespace: "ns", name: "a" };

describe("a host that has rounded an integer", () => {
  const id = JSON.parse("1234567890123456789");
  const widget = (spec: object) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata, spec });
  function hostOf(live: any, more = {}) {
    const write = jest.fn(async (object: any) => object);
    return { get: async () => live, create: write, update: write, updateStatus: write, ...more };
  }

  test("is not sent it back", async () => {
    const host = hostOf(widget({ id }));
    const refusal = { reason: "Unsupported", field: "spec.id" };
    await expect(reconcile(host, widget({ colour: "red" }))).rejects.toMatchObject(refusal);
    await expect(addFinalizer(host, widget({}), "example.com/a")).rejects.toMatchObject(refusal);
    expect(host.update).not.toHaveBeenCalled();

    const deployment: any = { ...workload("Deployment", "web", "web:1"), metadata };
    deployment.spec.template.spec.terminationGracePeriodSeconds = id;
    await expect(scaleWorkload(hostOf(deployment), deployment, 7)).rejects.toMatchObject({ reason: "Unsupported" });
  });

  test("is still sent what the caller declared, a status, and anything if it says that it keeps digits", async () => {
    const host = hostOf(widget({ id }));
    expect(await reconcile(host, widget({ id, colour: "red" }))).toMatchObject({ action: "update" });
    expect(await setStatus(host, widget({}), { bytes: 1e18 })).toMatchObject({ status: { bytes: 1e18 } });
    const keeper = hostOf(widget({ id }), { keepsLargeIntegers: true });
    expect(await reconcile(keeper, widget({ colour: "red" }))).toMatchObject({ action: "update" });
  });
});

test.each([
  [
    "a Status",
    { code: 400, body: { kind: "Status", message: "weak: hunter2", details: { causes: [{ message: "hunter2" }] } } },
  ],
  ["a plain error", new Error("weak: hunter2")],
  ["a cause", new Error("weak", { cause: new Error("hunter2") })],
  ["a string", "weak: hunter2"],
])("a Secret's value that a host quotes in %s is redacted", async (_, thrown) => {
  const refuse = () => Promise.reject(thrown);
  const secret = { apiVersion: "v1", kind: "Secret", metadata, stringData: { password: "hunter2" } };
  const error = await reconcile({ get: async () => undefined, create: refuse, update: refuse }, secret).catch(
    (caught) => caught,
  );
  expect(error.message).toContain("weak");
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
});

test("so is a stored value that a host quotes in refusing a delete", async () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata };
  const { object } = await reconcile(createMemoryClient(), { ...secret, stringData: { password: "hunter2" } });
  const refuse = () => Promise.reject({ code: 403, message: "hunter2 is in use" });
  const host = { get: async () => object, create: refuse, update: refuse, delete: refuse };
  await expect(reconcile(host, secret, { enabled: false })).rejects.toThrow("Secret ns/a: [redacted] is in use");
});

test.each([408, 421])("a host's %i can be retried", (code) => {
  expect(understandError({ code }, "create")).toMatchObject({ code, retryable: true });
});

test("a list whose snapshot expires between pages is read at once", async () => {
  const item = (name: string): any => ({ metadata: { name } });
  const list = jest.fn(async (_: unknown, options: any) => {
    if (options.continue) return Promise.reject({ code: 410 });
    return options.limit
      ? { items: [item("old")], resourceVersion: "1", continue: "next" }
      : { items: [item("a"), item("b")], resourceVersion: "2" };
  });
  expect(await listAll({ list }, { apiVersion: "v1", kind: "Pod" })).toEqual({
    items: [item("a"), item("b")],
    resourceVersion: "2",
  });
  expect(list).toHaveBeenCalledTimes(3);
});
