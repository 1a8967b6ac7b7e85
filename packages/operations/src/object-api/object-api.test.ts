import { inspect } from "node:util";
import { findLoss } from "./loss.js";
import { fromKubernetesObjectApi } from "./object-api.js";

// The real client-node is tested against a real server in test/cluster. These use a host's stand-in for it.
function standIn(answer: (spec: any) => unknown) {
  const call = jest.fn(async (spec: any) => answer(spec) as object);
  return {
    call,
    client: fromKubernetesObjectApi({ read: call, create: call, replace: call, delete: call, list: call }),
  };
}

const policy = (rule: object) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name: "a" },
  spec: { ingress: [rule] },
});

test("a list keeps only what controlledBy asks for", async () => {
  const item = (name: string, uid: string) => ({ metadata: { name, ownerReferences: [{ uid, controller: true }] } });
  const { client } = standIn(() => ({ items: [item("ours", "1"), item("theirs", "2")], metadata: { continue: "on" } }));
  const page = await client.list({ apiVersion: "v1", kind: "ConfigMap" }, { controlledBy: "1" });
  expect(page).toMatchObject({ items: [{ metadata: { name: "ours" } }], continue: "on" });
  expect((await client.list({ apiVersion: "v1", kind: "ConfigMap" }, { controlledBy: "" })).items).toEqual([]);
});

test("hands over a copy in the models' spelling, and returns wire JSON", async () => {
  const { client, call } = standIn((spec) => ({
    ...spec,
    metadata: Object.assign(spec.metadata, { creationTimestamp: new Date(0) }),
  }));
  const given = policy({ from: [] });
  const created = await client.create(given);
  expect(call.mock.calls[0]![0].spec).toEqual(policy({ _from: [] }).spec);
  expect(created).toEqual({ ...given, metadata: { name: "a", creationTimestamp: "1970-01-01T00:00:00Z" } });
  expect(given).toEqual(policy({ from: [] }));
});

test("keeps a Secret's values out of an error and its cause", async () => {
  const body = JSON.stringify({ kind: "Status", code: 400, message: "weak: hunter2" });
  const { client } = standIn(() => Promise.reject(Object.assign(new Error(body), { code: 400, body })));
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData: { password: "hunter2" } };
  const error = await client.create(secret).catch((thrown) => thrown);
  expect(error.message).toBe("Secret a: weak: [redacted]");
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
});

test("sends nothing for a name that would leave its path, or after an abort", async () => {
  const { client, call } = standIn(() => ({}));
  const ref = { apiVersion: "v1", kind: "Pod", name: "a" };
  await expect(client.delete({ ...ref, name: ".." })).rejects.toMatchObject({ field: "metadata.name" });
  await expect(client.get(ref, { signal: AbortSignal.abort("enough") })).rejects.toBe("enough");
  expect(call).not.toHaveBeenCalled();
});

test.each([
  [{ a: [{ b: 1 }], c: null }, { a: [{ b: 1 }], d: 1 }, undefined],
  [{ a: [{ b: false }] }, { a: [{}] }, ["a", 0, "b"]],
  [{ a: "text" }, { a: ["t"] }, ["a"]],
  [{ a: {} }, {}, ["a"]],
  [{ constructor: {} }, {}, ["constructor"]],
])("between %j and %j the loss is at %j", (meant, sent, path) => {
  expect(findLoss(meant, sent)).toEqual(path);
});
