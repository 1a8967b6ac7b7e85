import { expect, jest, test } from "@jest/globals";
import { listAll } from "@deploywright/operations";
import { MemoryBackend } from "../backend/memory-backend.js";
import { createStoreClient } from "../client.js";

const MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace: "default" };
const SECRETS = { ...MAPS, kind: "Secret" };

async function family() {
  const backend = new MemoryBackend(1000);
  const client = createStoreClient(backend, { isPrivate: true });
  const make = ({ namespace, ...type }: typeof MAPS, name: string, owner?: any, more = {}) => {
    const ownerReferences = owner && [
      { apiVersion: "v1", kind: "Secret", name: owner.metadata.name, uid: owner.metadata.uid, ...more },
    ];
    return client.create({ ...type, metadata: { namespace, name, labels: { name }, ownerReferences } });
  };
  const ours = await make(SECRETS, "ours");
  const theirs = await make(SECRETS, "theirs");
  for (const name of ["c", "a", "b"])
    await make(MAPS, name, ours, { controller: true, blockOwnerDeletion: name > "a" });
  await make(MAPS, "only-owned", ours);
  await make(SECRETS, "other-kind", ours, { controller: true });
  for (let i = 0; i < 20; i++) await make(MAPS, `theirs-${i}`, theirs, { controller: true });
  return { backend, client, controlledBy: ours.metadata.uid };
}

const names = ({ items }: any) => items.map(({ metadata }: any) => metadata.name);

test("a list by controller reads no other owner's objects", async () => {
  const { backend, client, controlledBy } = await family();
  const reads = jest.spyOn(backend, "entryAt");
  expect(names(await client.list(MAPS, { controlledBy }))).toEqual(["a", "b", "c"]);
  expect(reads.mock.calls.filter(([key]) => key.includes("theirs"))).toEqual([]);
  expect(names(await client.list({ ...MAPS, labelSelector: "name=b" }, { controlledBy }))).toEqual(["b"]);
  expect(names(await client.list({ ...MAPS, namespace: "other" }, { controlledBy }))).toEqual([]);
  expect(names(await client.list(MAPS, { controlledBy: "" }))).toEqual([]);
});

test("it gives the same in pages, and as of an earlier version", async () => {
  const { client, controlledBy } = await family();
  const inTwos = { list: (query: any, options: any) => client.list(query, { ...options, limit: 2, controlledBy }) };
  expect(names(await listAll(inTwos, MAPS))).toEqual(["a", "b", "c"]);
  const { resourceVersion } = await client.list(MAPS, { controlledBy });
  await client.delete({ ...MAPS, name: "b" });
  expect(names(await client.list(MAPS, { controlledBy }))).toEqual(["a", "c"]);
  expect(names(await client.list(MAPS, { controlledBy, resourceVersion }))).toEqual(["a", "b", "c"]);
});
