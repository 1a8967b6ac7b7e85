import { expect, test } from "@jest/globals";
import { createMemoryClient } from "deploywright/memory";
import { defineController, defineKind, defineOperator, migrateStoredObjects } from "deploywright/operator";
import { createTestCluster } from "deploywright/testing";
import fc from "fast-check";
import { z } from "zod";
import { convertTo } from "../kind/convert.js";
import { detailsOf } from "../kind/define-kind.js";

let smallest = 1;
const Disk = defineKind({
  group: "example.com",
  version: "v2",
  kind: "Disk",
  spec: z.object({ gigabytes: z.int(), encrypted: z.boolean().default(false), zone: z.string().optional() }),
  mutate: (disk) => (disk.spec.zone ??= "a"),
  validate({ spec }, previous) {
    if (previous && spec.gigabytes < previous.spec.gigabytes) throw new Error("a disk cannot shrink");
    return [spec.gigabytes < smallest && { field: "spec.gigabytes", message: "is too small" }];
  },
  versions: {
    v1: {
      spec: z.object({ megabytes: z.int(), zone: z.string().optional() }),
      up: ({ megabytes, zone }) => ({ gigabytes: Math.ceil(megabytes / 1000), zone }),
      down: ({ gigabytes, zone }) => ({ megabytes: gigabytes * 1000, zone }),
    },
    v1beta1: {
      spec: z.object({ size: z.int() }),
      up: ({ size }) => ({ gigabytes: size }),
      down: ({ gigabytes }) => ({ size: gigabytes }),
    },
  },
});
const metadata = { namespace: "default", name: "a" };
const at = (version) => ({ apiVersion: `example.com/${version}`, kind: "Disk" });
const newClient = () =>
  createMemoryClient(defineOperator({ name: "disks", controllers: [], kinds: [Disk] }).serverOptions);

test("the memory client mutates, validates and converts, whatever version is written", async () => {
  const client = newClient();
  await expect(client.create({ ...at("v1"), metadata, spec: { megabytes: 0 } })).rejects.toMatchObject({
    reason: "Invalid",
    message: expect.stringContaining("spec.gigabytes: is too small"),
  });
  expect((await client.create({ ...at("v1"), metadata, spec: { megabytes: 2500 } })).spec).toEqual({
    megabytes: 2500,
    zone: "a",
  });
  const disk = await client.get({ ...Disk, ...metadata });
  expect(disk.spec).toEqual({ gigabytes: 3, encrypted: false, zone: "a" });
  await expect(client.update({ ...disk, spec: { gigabytes: 2 } })).rejects.toThrow(/cannot shrink/);
});

test("a stricter rule does not block an update that leaves the spec alone", async () => {
  const client = newClient();
  const disk = await client.create(Disk.build({ ...metadata, finalizers: ["example.com/a"] }, { gigabytes: 1 }));
  smallest = 5;
  try {
    await expect(client.update({ ...disk, spec: { gigabytes: 2 } })).rejects.toThrow(/too small/);
    expect(
      (await client.update({ ...disk, metadata: { ...disk.metadata, finalizers: [] } })).metadata.finalizers ?? [],
    ).toEqual([]);
  } finally {
    smallest = 1;
  }
});

const convert = (object, version) => convertTo(detailsOf(Disk), object, at(version).apiVersion);
const zone = fc.record({ zone: fc.constantFrom("a", "b") }, { requiredKeys: [] });
const disks = fc.oneof(
  fc
    .tuple(fc.nat(9), fc.boolean(), zone)
    .map(([gigabytes, encrypted, rest]) => ["v2", { gigabytes, encrypted, ...rest }]),
  fc.tuple(fc.nat(9000), zone).map(([megabytes, rest]) => ["v1", { megabytes, ...rest }]),
);

test("any way through the versions and back gives the same spec", () => {
  const property = fc.property(
    disks,
    fc.array(fc.constantFrom("v1", "v1beta1", "v2"), { maxLength: 4 }),
    ([version, spec], way) => {
      expect([...way, version].reduce(convert, { ...at(version), metadata, spec }).spec).toEqual(spec);
    },
  );
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test("an edit at an older version wins over what was kept, and a damaged annotation is ignored", () => {
  const old = convert({ ...at("v2"), metadata, spec: { gigabytes: 1, encrypted: true, zone: "b" } }, "v1");
  expect(convert({ ...old, spec: { megabytes: 4000 } }, "v2").spec).toEqual({ gigabytes: 4, encrypted: true });
  const damaged = { ...old, metadata: { ...metadata, annotations: { "conversion.deploywright/v2": "{" } } };
  expect(convert(damaged, "v2")).toEqual({
    ...at("v2"),
    metadata,
    spec: { gigabytes: 1, encrypted: false, zone: "b" },
  });
});

test("a migration that fails part of the way leaves storedVersions, and the next one finishes", async () => {
  const client = newClient();
  const crd = await client.create(Disk.crd);
  await client.updateStatus({ ...crd, status: { ...crd.status, storedVersions: ["v1", "v2"] } });
  for (const name of ["a", "b"]) await client.create(Disk.build({ ...metadata, name }, { gigabytes: 1 }));
  const storedVersions = async () => (await client.get({ ...crd, name: crd.metadata.name })).status.storedVersions;
  const failing = {
    ...client,
    update: (object) => (object.metadata.name === "b" ? Promise.reject(new Error("down")) : client.update(object)),
  };

  await expect(migrateStoredObjects(failing, Disk)).rejects.toThrow("down");
  expect(await storedVersions()).toEqual(["v1", "v2"]);
  expect(await migrateStoredObjects(client, { ...Disk, namespace: "other" })).toBe(2);
  expect(await storedVersions()).toEqual(["v2"]);
});

test("a field that a spread carries into a version without it is not lost", () => {
  const Pool = defineKind({
    group: "example.com",
    version: "v2",
    kind: "Pool",
    spec: z.object({
      size: z.int(),
      tls: z.boolean().optional(),
      users: z.array(z.object({ role: z.string().optional() })),
    }),
    versions: {
      v1: { spec: z.object({ size: z.int(), users: z.array(z.object({})) }), up: (spec) => spec, down: (spec) => spec },
    },
  });
  const pool = Pool.build(metadata, { size: 1, tls: true, users: [{ role: "admin" }] });
  const old = convertTo(detailsOf(Pool), pool, "example.com/v1");
  const edited = { ...old, spec: { size: 2, users: [{}] } };
  expect(convertTo(detailsOf(Pool), edited, Pool.apiVersion).spec).toEqual({ ...pool.spec, size: 2 });
});

test("a mutate that throws does not block a deletion", async () => {
  const Lock = defineKind({
    group: "example.com",
    version: "v1",
    kind: "Lock",
    spec: z.object({}),
    mutate(_, previous) {
      if (previous) throw new Error("the directory is down");
    },
  });
  const client = createMemoryClient(defineOperator({ name: "locks", controllers: [], kinds: [Lock] }).serverOptions);
  const ref = { ...Lock, ...metadata };
  await client.create(Lock.build({ ...metadata, finalizers: ["example.com/a"] }, {}));
  await client.delete(ref);
  await expect(client.patch(ref, { metadata: { labels: { a: "b" } } }, { type: "merge" })).rejects.toThrow(/is down/);
  await client.patch(ref, { metadata: { finalizers: null } }, { type: "merge" });
  expect(await client.get(ref)).toBeUndefined();
});

test("a test cluster runs an operator's controllers, until they are stopped", async () => {
  const reconcile = () => ({ status: {} });
  const controllers = ["first", "second"].map((name) => defineController({ name, for: Disk, reconcile }));
  const operator = defineOperator({ name: "disks", controllers });
  const cluster = createTestCluster({ ...operator.serverOptions, objects: [Disk.build(metadata, { gigabytes: 5 })] });
  const stop = cluster.run(operator);
  await cluster.settle();
  await stop();
  await cluster.admin.create(Disk.build({ ...metadata, name: "b" }, { gigabytes: 5 }));
  await cluster.settle();
  const { items } = await cluster.admin.list(Disk);
  expect(items.map(({ status }) => status?.conditions.length)).toEqual([2, undefined]);
  await cluster.close();
});
