import { join } from "node:path";
import { listAll } from "@deploywright/operations";
import { reconcile, reconcileAll, refOf } from "deploywright";
import { run } from "../../support/cluster.js";
import { EDITS, expectServerAnswer } from "../../support/edits.js";
import { eventually } from "../../support/eventually.js";
import { readJsonLines } from "../../support/vectors.js";
import { CONFIG_MAPS, configMap, connect, endpoints, etcd, newPrefix, refTo, startForThisFile } from "./setup.js";

startForThisFile();

const keysUnder = async (prefix: string) =>
  (await etcd.etcdctl(["get", "--prefix", "--keys-only", prefix])).split("\n").filter(Boolean);

test("keys follow the documented layout, and stay inside their prefix and namespace", async () => {
  const [client, neighbour] = [connect({ endpoints, prefix: "/é/" }), connect({ endpoints, prefix: "/é2" })];
  const { metadata } = await client.create(configMap("a"));
  expect(await keysUnder("/é")).toEqual(["/é/v1/objects//ConfigMap/ns/a", `/é/v1/uids/${metadata.uid}`]);
  expect((await neighbour.list(CONFIG_MAPS)).items).toEqual([]);
  expect((await client.list({ ...CONFIG_MAPS, namespace: "n" })).items).toEqual([]);
  for (const ref of [
    { namespace: "other", name: "../ns/a" },
    { namespace: "", name: "ns/a" },
    { namespace: "ns/a", name: "" },
  ]) {
    expect(await client.get({ ...CONFIG_MAPS, ...ref }).catch(() => undefined)).toBeUndefined();
  }
});

test("an owner's objects are listed and pruned apart from another's", async () => {
  const client = connect({ endpoints });
  const ours = await client.create(configMap("ours"));
  const theirs = await client.create(configMap("theirs"));
  await reconcileAll(client, [configMap("a"), configMap("b")], { owner: ours });
  await reconcileAll(client, [configMap("c")], { owner: theirs });
  const { items } = await client.list(CONFIG_MAPS, { controlledBy: ours.metadata.uid });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(["a", "b"]);
  const { pruned } = await reconcileAll(client, [configMap("a")], { owner: ours, prune: true });
  expect(pruned.map(({ ref }) => ref.name)).toEqual(["b"]);
});

test.each(EDITS)("it answers as the API server did: $name", (edit) => expectServerAnswer(connect({ endpoints }), edit));

test("several processes lose none of each other's updates", async () => {
  const prefix = newPrefix();
  const client = connect({ endpoints, prefix });
  await client.create(configMap("counter", { count: "0" }));
  const args = ["--import", "tsx", join(__dirname, "increment.ts"), endpoints.join(), prefix, "50"];
  await Promise.all([1, 2, 3].map(() => run(process.execPath, args)));
  expect(await client.get(refTo("counter"))).toMatchObject({ data: { count: "150" } });
});

test("a stored integer past 2^53 keeps its digits when the object is written back", async () => {
  const prefix = newPrefix();
  const client = connect({ endpoints, prefix });
  const widget = (spec: object) => ({ ...configMap("a"), apiVersion: "example.com/v1", kind: "Widget", spec });
  await client.create(widget({ id: 12345 }));
  const key = `${prefix}/v1/objects/example.com/Widget/ns/a`;
  const stored = async () => (await etcd.etcdctl(["get", "--print-value-only", key])).trim();
  await etcd.etcdctl(["put", key, (await stored()).replace('"id":12345', '"id":1234567890123456789')]);
  await reconcile(client, widget({ colour: "red" }));
  await client.patch(refOf(widget({})), { spec: { size: 1 } }, { type: "merge" });
  expect(JSON.parse(await stored()).value.spec).toMatchObject({ colour: "red", size: 1 });
  expect(await stored()).toContain('"id":1234567890123456789');
});

test("large objects list and watch past gRPC's 4 MB, and an oversized one is refused", async () => {
  const client = connect({ endpoints });
  const { resourceVersion } = await client.list(CONFIG_MAPS);
  for (let i = 0; i < 8; i++) await client.create(configMap(`m${i}`, { text: "é".repeat(450_000) }));
  expect((await listAll(client, CONFIG_MAPS)).items).toHaveLength(8);
  const sizes = [];
  for await (const { object } of client.watch<any>(CONFIG_MAPS, { resourceVersion })) {
    if (sizes.push(object.data.text.length) === 8) break;
  }
  expect(sizes).toEqual(Array(8).fill(450_000));
  const huge = {
    apiVersion: "example.com/v1",
    kind: "Blob",
    metadata: { namespace: "ns", name: "a" },
    spec: "x".repeat(1_600_000),
  };
  await expect(client.create(huge)).rejects.toMatchObject({ reason: "RequestEntityTooLarge", retryable: false });
});

test("a write may touch more keys than a transaction has operations, but an object cannot have that many owners", async () => {
  const client = connect({ endpoints, prefix: "/owners" });
  const ownerReferences: object[] = [];
  for (let i = 0; i < 140; i++) {
    const { name, uid } = (await client.create(configMap(`owner${i}`))).metadata;
    ownerReferences.push({ apiVersion: "v1", kind: "ConfigMap", name, uid });
  }
  const ownedBy = (from: number, to: number) => ({
    ...configMap("a"),
    metadata: { namespace: "ns", name: "a", ownerReferences: ownerReferences.slice(from, to) },
  });
  await expect(client.create(ownedBy(0, 140))).rejects.toThrow("fewer owners");
  await client.create(ownedBy(0, 120));
  await client.update(ownedBy(120, 140));
  expect(await keysUnder("/owners/v1/dependents/")).toHaveLength(20);
});

test.each([
  ["not JSON", "hunter2", "is not JSON"],
  [
    "not UTF-8",
    Buffer.from('{"format":1,"value":{"kind":"ConfigMap","metadata":{"name":"é","uid":"u"}}}', "latin1"),
    "corrupt",
  ],
  ["of a later format", '{"format":2}', "Upgrade"],
])("a stored value that is %s gives an error that names its key", async (_, input, why) => {
  const prefix = newPrefix();
  await etcd.etcdctl(["put", `${prefix}/v1/objects//ConfigMap/ns/bad`], { input });
  const error = await connect({ endpoints, prefix })
    .get(refTo("bad"))
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ reason: "Corrupt", message: expect.stringContaining("objects//ConfigMap/ns/bad") });
  expect(error.message).toContain(why);
  expect(error.message).not.toContain("hunter2");
});

test("a bad selector is named", async () => {
  await expect(connect({ endpoints }).list({ ...CONFIG_MAPS, labelSelector: "a in (" })).rejects.toMatchObject({
    code: 400,
    message: expect.stringContaining("selector"),
  });
});

test("after compaction, old pages and watches have expired", async () => {
  const client = connect({ endpoints });
  for (const name of "abc") await client.create(configMap(name));
  const page = await client.list(CONFIG_MAPS, { limit: 1 });
  await client.delete(refTo("c"));
  // Right at the delete, whose event older etcd would skip without a word.
  await etcd.etcdctl(["compact", "--physical", (await client.list(CONFIG_MAPS)).resourceVersion]);
  await expect(client.list(CONFIG_MAPS, { limit: 1, continue: page.continue })).rejects.toMatchObject({
    reason: "Expired",
  });
  const events = client.watch(CONFIG_MAPS, { resourceVersion: page.resourceVersion })[Symbol.asyncIterator]();
  await expect(events.next()).rejects.toMatchObject({ reason: "Expired" });
});

// Every later release must read this dump. Add a new file for a new layout; never rewrite this one.
test("the dump of layout v1 reads whole, and its bookkeeping still works", async () => {
  const dump = readJsonLines(join(__dirname, "../../fixtures/etcd-dump-v1.jsonl"));
  for (const { key, value } of dump) await etcd.etcdctl(["put", key], { input: value });
  const stored = dump.filter(({ key }) => key.includes("/objects/")).map(({ value }) => JSON.parse(value).value);
  const client = connect({ endpoints, prefix: undefined });
  const byName = (name: string) => stored.find(({ metadata }) => metadata.name === name);

  // The dump was taken between an owner's delete and the collection of its dependent.
  expect(await client.get(refOf(byName("left-behind")))).toMatchObject(byName("left-behind"));
  await eventually(async () => (await client.get(refOf(byName("left-behind")))) === undefined);

  for (const object of stored.filter((each) => each !== byName("left-behind"))) {
    const expected = { ...object, metadata: { ...object.metadata, resourceVersion: expect.any(String) } };
    expect(await client.get(refOf(object))).toEqual(expected);
    expect((await client.list({ apiVersion: object.apiVersion, kind: object.kind })).items).toContainEqual(expected);
  }

  const { clusterIP, ports } = byName("front").spec;
  const rival = (spec: object) =>
    client.create({ apiVersion: "v1", kind: "Service", metadata: { namespace: "shop", name: "rival" }, spec });
  await expect(rival({ clusterIP, ports: [{ port: 80 }] })).rejects.toThrow("allocated");
  await expect(rival({ type: "NodePort", ports })).rejects.toThrow("allocated");

  await client.delete(refOf(byName("web")));
  expect(await client.get(refOf(byName("settings")))).toBeUndefined();
});
