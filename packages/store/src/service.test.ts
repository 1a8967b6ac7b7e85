import { expect, test } from "@jest/globals";
import { refOf } from "deploywright";
import { service } from "../../../test/support/store-objects.js";
import { MemoryBackend } from "./backend/memory-backend.js";
import { createStoreClient } from "./client.js";
import { createMemoryClient } from "./memory-client.js";

test("processes that draw the same numbers still get different allocations", async () => {
  const backend = new MemoryBackend(100);
  const created = await Promise.all(
    ["a", "b", "c", "d"].map((name) => createStoreClient(backend, { seed: 1 }).create(service(name))),
  );
  expect(new Set(created.flatMap(({ spec }) => [spec.clusterIP, spec.ports[0].nodePort])).size).toBe(8);
});

test("a change of type frees what the new type lacks", async () => {
  const client = createMemoryClient();
  const stated = { clusterIP: "10.96.0.9", ports: [{ port: 80, nodePort: 30001 }] };
  const created = await client.create(service("a", stated));
  await client.update({ ...created, spec: { ...created.spec, type: "ExternalName", externalName: "example.com" } });
  expect((await client.create(service("b", stated))).spec).toMatchObject(stated);
});

test("a terminating Service keeps its allocations, and a refused one takes none", async () => {
  const client = createMemoryClient();
  const held = service("a", { clusterIP: "10.96.0.9" });
  await expect(client.create({ ...held, metadata: { ...held.metadata, name: "A" } })).rejects.toMatchObject({
    field: "metadata.name",
  });
  await client.create({ ...held, metadata: { ...held.metadata, finalizers: ["example.com/hold"] } });
  await client.delete(refOf(held));
  await expect(client.create(service("b", held.spec))).rejects.toMatchObject({ field: "spec.clusterIPs" });
});

test("every node port can be given out, and then none", async () => {
  const client = createMemoryClient();
  const ports = Array.from({ length: 2768 }, (_, index) => ({ name: `p${index}`, port: index + 1 }));
  const { spec } = await client.create(service("all", { ports }));
  expect(spec.ports.map(({ nodePort }: any) => nodePort).sort((a: number, b: number) => a - b)).toEqual(
    ports.map(({ port }) => 29999 + port),
  );
  await expect(client.create(service("more"))).rejects.toThrow("no node port is free");
});

test.each<[object, string]>([
  [{ ports: [{ port: 80, nodePort: 80 }] }, "spec.ports[0].nodePort"],
  [{ ports: [1, 2].map((port) => ({ name: `p${port}`, port, nodePort: 30001 })) }, "spec.ports[1].nodePort"],
  [{ clusterIP: "10.96.0.256" }, "spec.clusterIPs[0]"],
  [{ clusterIPs: ["10.96.0.9"] }, "spec.clusterIPs"],
  [{ ipFamilyPolicy: "RequireDualStack" }, "spec.ipFamilyPolicy"],
  [{ ipFamilies: ["IPv6"] }, "spec.ipFamilies[0]"],
])("%j is Invalid at %s", async (spec, field) => {
  await expect(createMemoryClient().create(service("a", spec))).rejects.toMatchObject({ reason: "Invalid", field });
});
