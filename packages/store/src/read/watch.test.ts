import { expect, test } from "@jest/globals";
import { type FullClient, type Query } from "deploywright";
import { createTestClock } from "deploywright/testing";
import { CONFIG_MAPS, configMap, widget } from "../../../../test/support/store-objects.js";
import { createMemoryClient } from "../memory-client.js";

async function open(client: FullClient, query: Query = CONFIG_MAPS) {
  const { resourceVersion } = await client.list(query);
  return client.watch(query, { resourceVersion })[Symbol.asyncIterator]();
}

async function createMany(client: FullClient, count: number, make: (name: string) => any = configMap) {
  for (let index = 0; index < count; index++) await client.create(make(`n${index}`));
}

test("a watcher that falls behind is ended with Expired, and one that keeps up is not", async () => {
  const client = createMemoryClient({ historyLimit: 5 });
  const [slow, quick] = [await open(client), await open(client)];
  await client.create(configMap("first"));
  await Promise.all([slow.next(), quick.next()]);
  for (let index = 0; index < 20; index++) {
    await client.create(configMap(`n${index}`));
    expect((await quick.next()).value.object.metadata.name).toBe(`n${index}`);
  }
  await expect(slow.next()).rejects.toMatchObject({ reason: "Expired", code: 410 });
});

test("a busy kind does not expire another's history", async () => {
  const client = createMemoryClient({ historyLimit: 5 });
  const watch = await open(client);
  await client.create(configMap("a"));
  await createMany(client, 20, widget);
  expect((await watch.next()).value.type).toBe("ADDED");
});

test("a continue token expires with the history", async () => {
  const client = createMemoryClient({ historyLimit: 5 });
  for (const name of ["a", "b"]) await client.create(configMap(name));
  const page = await client.list(CONFIG_MAPS, { limit: 1 });
  await createMany(client, 6);
  await expect(client.list(CONFIG_MAPS, { continue: page.continue })).rejects.toMatchObject({ reason: "Expired" });
});

test("bookmarks let a watch that selects nothing resume", async () => {
  const client = createMemoryClient({ historyLimit: 110 });
  const query = { ...CONFIG_MAPS, namespace: "quiet" };
  const next = (await open(client, query)).next();
  await createMany(client, 150);
  const { type, object } = (await next).value;
  expect([type, Object.keys(object.metadata)]).toEqual(["BOOKMARK", ["resourceVersion"]]);
  await client.create(configMap("a", { namespace: "quiet" }));
  const resumed = client.watch(query, { resourceVersion: object.metadata.resourceVersion })[Symbol.asyncIterator]();
  expect((await resumed.next()).value.type).toBe("ADDED");
});

test("after a minute, one unselected change is enough for a bookmark", async () => {
  const clock = createTestClock();
  const client = createMemoryClient({ clock });
  const next = (await open(client, { ...CONFIG_MAPS, labelSelector: "rare" })).next();
  await clock.advance(60_000);
  const { resourceVersion } = (await client.create(configMap("a"))).metadata;
  expect((await next).value).toMatchObject({ type: "BOOKMARK", object: { metadata: { resourceVersion } } });
});

test("a watch from now gives every object once, though they change while it starts", async () => {
  const client = createMemoryClient();
  await createMany(client, 600);
  const events: string[] = [];
  for await (const { type, object } of client.watch(CONFIG_MAPS)) {
    if (events.length === 0) await client.update({ ...configMap("n99"), data: {} });
    if (events.push(`${type} ${object.metadata.name}`) === 601) break;
  }
  expect(new Set(events).size).toBe(601);
  expect(events.slice(-2)).toEqual(["ADDED n99", "MODIFIED n99"]);
});

test("watchers do not share objects", async () => {
  const client = createMemoryClient();
  const [a, b] = [await open(client), await open(client)];
  await client.create(configMap("a"));
  (await a.next()).value.object.data.key = "changed";
  expect((await b.next()).value.object.data).toEqual({ key: "1" });
});

test("closing the client ends a waiting watch", async () => {
  const client = createMemoryClient();
  const next = (await open(client)).next();
  await client.close();
  expect((await next).done).toBe(true);
});

test("a deleted Pod is seen terminating, and is gone when the delete resolves", async () => {
  const client = createMemoryClient();
  const pods = { ...CONFIG_MAPS, kind: "Pod" };
  await client.create({
    ...widget("a", { containers: [{ name: "app", image: "web:1" }] }),
    apiVersion: "v1",
    kind: "Pod",
  });
  const watch = await open(client, pods);
  await client.delete({ ...pods, name: "a" });
  expect((await client.list(pods)).items).toEqual([]);
  const object = { metadata: { deletionTimestamp: expect.any(String) } };
  expect([(await watch.next()).value, (await watch.next()).value]).toMatchObject([
    { type: "MODIFIED", object },
    { type: "DELETED", object },
  ]);
});
