import { expect, test } from "@jest/globals";
import { DeploywrightError, type FullClient, type Propagation, refOf } from "deploywright";
import fc from "fast-check";
import { eventually } from "../../../../test/support/eventually.js";
import { CONFIG_MAPS, configMap, service, widget } from "../../../../test/support/store-objects.js";
import type { Backend } from "../backend/backend.js";
import { MemoryBackend } from "../backend/memory-backend.js";
import { createStoreClient } from "../client.js";
import { createMemoryClient } from "../memory-client.js";

const ownedBy = (...owners: any[]) => ({
  ownerReferences: owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
    apiVersion,
    kind,
    name,
    uid,
    blockOwnerDeletion: true,
  })),
});
const namesIn = async (client: FullClient) =>
  (await client.list(CONFIG_MAPS)).items.map(({ metadata }) => metadata.name);
const keysOf = async (backend: Backend) =>
  (await backend.range({ prefix: "", limit: 500 })).entries.map(({ key }) => key);

/** A back end whose every call first waits for `gate`. */
function behind(backend: Backend, gate: (call: string) => unknown): Backend {
  return {
    get: async (key) => (await gate("get"), backend.get(key)),
    range: async (range) => (await gate("range"), backend.range(range)),
    commit: async (transaction) => (await gate("commit"), backend.commit(transaction)),
    watch: (...given) => backend.watch(...given),
    close: async () => {},
  };
}

test("a made-up owner counts as present", async () => {
  const client = createMemoryClient();
  await client.create(configMap("a", ownedBy(configMap("stand-in", { uid: "6f1c0c3e-52b7-4c0e-9d0a-1f2e3d4c5b6a" }))));
  expect(await namesIn(client)).toEqual(["a"]);
});

test("an owner in another namespace does not count", async () => {
  const client = createMemoryClient();
  await client.create(configMap("a", ownedBy(await client.create(configMap("owner", { namespace: "other" })))));
  expect(await namesIn(client)).toEqual([]);
});

test("a dependent that has dropped its owner stays", async () => {
  const client = createMemoryClient();
  const owner = await client.create(configMap("owner"));
  await client.create(configMap("a", ownedBy(owner)));
  await client.update(configMap("a"));
  await client.delete(refOf(owner));
  expect(await namesIn(client)).toEqual(["a"]);
});

test("a Job orphans its dependents unless told otherwise", async () => {
  const client = createMemoryClient();
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } };
  const job = await client.create({ ...widget("job", { template }), apiVersion: "batch/v1", kind: "Job" });
  await client.create(configMap("a", ownedBy(job)));
  await client.delete(refOf(job));
  expect([await client.get(refOf(job)), await namesIn(client)]).toEqual([undefined, ["a"]]);
});

test.each<Propagation>(["Background", "Foreground"])("%s gets through a cycle of owners", async (propagation) => {
  const client = createMemoryClient();
  const a = await client.create(configMap("a"));
  const c = await client.create(configMap("c", ownedBy(await client.create(configMap("b", ownedBy(a))))));
  await client.update(configMap("a", ownedBy(c)));
  await client.delete(refOf(a), { propagation });
  expect(await namesIn(client)).toEqual([]);
});

test("Foreground deletes from the leaves up", async () => {
  const client = createMemoryClient();
  const root = await client.create(configMap("root"));
  const leaf = await client.create(configMap("leaf", ownedBy(await client.create(configMap("branch", ownedBy(root))))));
  await client.delete(refOf(root), { propagation: "Foreground" });
  const deleted: string[] = [];
  for await (const { type, object } of client.watch(CONFIG_MAPS, leaf.metadata)) {
    if (type === "DELETED" && deleted.push(object.metadata.name) === 3) break;
  }
  expect(deleted).toEqual(["leaf", "branch", "root"]);
});

test("a deleted Namespace takes its objects, claims included, and no others", async () => {
  const backend = new MemoryBackend(100);
  const client = createStoreClient(backend);
  const namespace = await client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "prod" } });
  const claim = {
    ...widget("a", { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } }),
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
  };
  for (const object of [configMap("a"), service("a"), widget("a"), claim]) await client.create(object);
  const { uid } = (await client.create(configMap("a", { namespace: "prod-2" }))).metadata;
  await client.delete(refOf(namespace));
  expect(await keysOf(backend)).toEqual(["objects//ConfigMap/prod-2/a", `uids/${uid}`]);
});

test.each<Propagation>(["Background", "Foreground"])(
  "another client finishes a %s delete cut off at any commit",
  async (propagation) => {
    for (let allowed = 1, wasCut = true; wasCut; allowed++) {
      const backend = new MemoryBackend(100);
      const setUp = createStoreClient(backend, { isPrivate: true });
      const owner = await setUp.create(configMap("owner"));
      await setUp.create(configMap("grandchild", ownedBy(await setUp.create(configMap("child", ownedBy(owner))))));
      let commits = 0;
      const failing = behind(backend, (call) => {
        if (call === "commit" && ++commits > allowed) throw new DeploywrightError("ServiceUnavailable", "cut");
      });
      const crashing = createStoreClient(failing, { isPrivate: true });
      await crashing.delete(refOf(owner), { propagation });
      await crashing.close();
      wasCut = commits > allowed;
      await createStoreClient(backend).list(CONFIG_MAPS);
      await eventually(async () => expect(await keysOf(backend)).toEqual([]), { intervalMs: 1, timeoutMs: 10_000 });
    }
  },
);

test("however two processes interleave, a dependent does not outlive its owner", async () => {
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.constantFrom<Propagation>("Background", "Foreground"),
    async (scheduler, propagation) => {
      const backend = new MemoryBackend(100);
      const owner = await createStoreClient(backend, { isPrivate: true }).create(configMap("owner"));
      const connect = () =>
        createStoreClient(
          behind(backend, () => scheduler.schedule(Promise.resolve())),
          { isPrivate: true },
        );
      const creates = ["a", "b"].map((name) => connect().create(configMap(name, ownedBy(owner))));
      await scheduler.waitFor(Promise.all([connect().delete(refOf(owner), { propagation }), ...creates]));
      expect(await keysOf(backend)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a corrupt dependent does not stop the collection of the others", async () => {
  const backend = new MemoryBackend(100);
  const client = createStoreClient(backend);
  const owner = await client.create(configMap("owner"));
  for (const name of ["a", "b", "c"]) await client.create(configMap(name, ownedBy(owner)));
  await backend.commit({ expect: [], writes: [{ key: "objects//ConfigMap/prod/b", value: "damaged" }] });
  await client.delete(refOf(owner));
  expect((await keysOf(backend)).filter((key) => key.startsWith("objects/"))).toEqual(["objects//ConfigMap/prod/b"]);
});
