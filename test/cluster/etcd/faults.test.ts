import { request } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { listAll } from "@deploywright/operations";
import type { FullClient } from "deploywright";
import { freePorts } from "../../../packages/testing/src/control-plane/programs.js";
import { startEtcd } from "../../support/etcd.js";
import { eventually } from "../../support/eventually.js";
import { reply, startMockServer } from "../../support/mock-server.js";
import { startProxy } from "../../support/proxy.js";
import {
  afterTest,
  CONFIG_MAPS,
  configMap,
  connect,
  endpoints,
  etcd,
  follow,
  newPrefix,
  refTo,
  startForThisFile,
} from "./setup.js";

startForThisFile();

async function proxyTo(url = endpoints[0]!) {
  const proxy = await startProxy(url);
  afterTest(() => proxy.close());
  return proxy;
}

/** Runs eight writers and a watcher through `trouble`, and holds each answer that they got against what is stored. */
async function expectHonestAnswers(
  client: FullClient,
  trouble: (moreWrites: () => Promise<unknown>, aRefusal: () => Promise<unknown>) => Promise<void>,
) {
  const followed = follow(client, (await client.list(CONFIG_MAPS)).resourceVersion);
  const names = { acknowledged: [] as string[], unknown: [] as string[], failed: [] as string[] };
  let isOver = false;
  const writers = Array.from({ length: 8 }, async (_, writer) => {
    for (let i = 0; !isOver; i++) {
      const name = `w${writer}-${i}`;
      await client.create(configMap(name)).then(
        () => names.acknowledged.push(name),
        ({ reason }) => delay(20, names[reason === "UnknownOutcome" ? "unknown" : "failed"].push(name)),
      );
    }
  });
  const moreWrites = () => {
    const target = names.acknowledged.length + 100;
    return eventually(() => names.acknowledged.length >= target);
  };
  const aRefusal = () => {
    const seen = names.failed.length;
    return eventually(() => names.failed.length > seen);
  };
  await moreWrites();
  await trouble(moreWrites, aRefusal).finally(() => (isOver = true));
  await Promise.all(writers);

  const { items } = await listAll(client, CONFIG_MAPS);
  const stored = items
    .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
    .map(({ metadata }) => metadata.name);
  expect(stored.filter((name) => !names.unknown.includes(name)).sort()).toEqual(names.acknowledged.sort());
  await eventually(() => followed.events.length >= stored.length || followed.failure !== undefined);
  expect(followed).toEqual({ events: stored.map((name) => `ADDED ${name}`) });
  return names;
}

// Three members, all killed at once: before 3.4.21, a lone member acknowledges a write before it is on disk.
test("with etcd killed and restarted under 8 writers, every answer was true and the watcher missed nothing", async () => {
  const members = [0, 1, 2];
  const cluster = await startEtcd({ members: members.length });
  afterTest(() => cluster.stop());
  const names = await expectHonestAnswers(connect({ endpoints: cluster.endpoints }), async (moreWrites, aRefusal) => {
    for (let round = 0; round < 3; round++) {
      await Promise.all(members.map((member) => cluster.kill(member)));
      await aRefusal();
      await Promise.all(members.map((member) => cluster.restart(member)));
      await moreWrites();
    }
  });
  expect(names.failed.length).toBeGreaterThan(0);
}, 300_000);

test("with three members, work goes on while each in turn is down", async () => {
  const cluster = await startEtcd({ members: 3 });
  afterTest(() => cluster.stop());
  await expectHonestAnswers(connect({ endpoints: cluster.endpoints }), async (moreWrites) => {
    for (const member of [0, 1, 2]) {
      await cluster.kill(member);
      await moreWrites();
      await cluster.restart(member);
    }
  });
}, 300_000);

test("a write whose reply is lost is of unknown outcome, and goes to no other endpoint", async () => {
  const lossy = await startMockServer(async ({ path, body, socket }, response) => {
    const answer = await fetch(endpoints[0] + path, { method: "POST", body: JSON.stringify(body) });
    const text = await answer.text();
    if (path.endsWith("/txn")) socket.destroy();
    else reply(response, answer.status, text);
  });
  afterTest(() => lossy.close());
  const client = connect({ endpoints: [lossy.url, ...endpoints] });
  await expect(client.create(configMap("a"))).rejects.toMatchObject({ reason: "UnknownOutcome" });
  expect(await client.get(refTo("a"))).toBeDefined();
  expect(lossy.requests.filter(({ path }) => path.endsWith("/txn"))).toHaveLength(1);
});

test("a watcher that is cut while catching up on 2,500 events gets each once, in order", async () => {
  const prefix = newPrefix();
  const writer = connect({ endpoints, prefix });
  const { resourceVersion } = await writer.list(CONFIG_MAPS);
  const written: { revision: number; name: string }[] = [];
  await Promise.all(
    Array.from({ length: 10 }, async (_, lane) => {
      for (let i = 0; i < 250; i++) {
        const { metadata } = await writer.create(configMap(`c${lane}-${i}`));
        written.push({ revision: Number(metadata.resourceVersion), name: metadata.name });
      }
    }),
  );
  const expected = written.sort((a, b) => a.revision - b.revision).map(({ name }) => `ADDED ${name}`);

  // Just after the watch is created, inside etcd's first batch of 1,000, and inside a later one.
  for (const bytes of [700, 100_000, 700_000]) {
    const proxy = await proxyTo();
    const warn = jest.fn();
    proxy.cutAfter(bytes);
    const followed = follow(connect({ endpoints: proxy.url, prefix, logger: { ...console, warn } }), resourceVersion);
    await eventually(() => followed.events.length >= expected.length || followed.failure !== undefined);
    expect(followed).toEqual({ events: expected });
    expect(warn).toHaveBeenCalledTimes(1);
  }
}, 300_000);

test.each(["create", "update", "delete"] as const)("a stalled watch that missed one %s is noticed", async (verb) => {
  const [prefix, proxy] = [newPrefix(), await proxyTo()];
  const writer = connect({ endpoints, prefix });
  const { resourceVersion } = await writer.list(CONFIG_MAPS);
  const followed = follow(
    connect({ endpoints: proxy.url, prefix, watchStallMs: 200, timeoutMs: 3000 }),
    resourceVersion,
  );
  await writer.create(configMap("a"));
  await eventually(() => followed.events.length === 1);
  proxy.stall();
  proxy.restore();
  await (verb === "delete"
    ? writer.delete(refTo("a"))
    : writer[verb](configMap(verb === "create" ? "b" : "a", { k: "v" })));
  await eventually(() => followed.events.length === 2);
  expect(followed.events[1]).toBe({ create: "ADDED b", update: "MODIFIED a", delete: "DELETED a" }[verb]);
});

test("a quiet watch outlives compaction", async () => {
  const [prefix, proxy, warn] = [newPrefix(), await proxyTo(), jest.fn()];
  const [writer, other] = [connect({ endpoints, prefix }), connect({ endpoints })];
  const { resourceVersion } = await writer.list(CONFIG_MAPS);
  const followed = follow(
    connect({ endpoints: proxy.url, prefix, watchStallMs: 100, logger: { ...console, warn } }),
    resourceVersion,
  );
  await writer.create(configMap("early"));
  await eventually(() => followed.events.length === 1);
  for (const name of "abcdefgh") await other.create(configMap(name));
  await etcd.etcdctl(["compact", "--physical", (await other.list(CONFIG_MAPS)).resourceVersion]);
  // Long enough for several checks on the silence.
  await delay(1000);
  await writer.create(configMap("late"));
  await eventually(() => followed.events.length === 2 || followed.failure !== undefined);
  expect(followed).toEqual({ events: ["ADDED early", "ADDED late"] });
  expect(warn).not.toHaveBeenCalled();
});

test("an event that arrives while a silence is checked does not cost the watch", async () => {
  const prefix = newPrefix();
  const writer = connect({ endpoints, prefix });
  const { resourceVersion } = await writer.list(CONFIG_MAPS);
  const warn = jest.fn();
  let late: Promise<unknown> | undefined;
  let checks = 0;
  const relay = await startMockServer(async ({ path, body }, response) => {
    if (path.endsWith("/range") && ++checks) await (late ??= writer.create(configMap("late")));
    const onward = request(endpoints[0] + path, { method: "POST" }, (answer) =>
      answer.on("error", () => {}).pipe(response),
    );
    response.on("close", () => onward.destroy());
    onward.on("error", () => {}).end(JSON.stringify(body));
  });
  afterTest(() => relay.close());
  const followed = follow(
    connect({ endpoints: relay.url, prefix, watchStallMs: 100, logger: { ...console, warn } }),
    resourceVersion,
  );
  await eventually(() => checks > 6);
  expect(followed).toEqual({ events: ["ADDED late"] });
  expect(warn).not.toHaveBeenCalled();
});

test("a revision that etcd sends in fragments arrives whole", async () => {
  const prefix = newPrefix();
  const client = connect({ endpoints, prefix });
  for (let i = 0; i < 8; i++) await client.create(configMap(`large-${i}`, { text: "x".repeat(500_000) }));
  const followed = follow(client, (await client.list(CONFIG_MAPS)).resourceVersion);
  await etcd.etcdctl(["del", "--prefix", `${prefix}/`]);
  await client.create(configMap("last"));
  await eventually(() => followed.events.includes("ADDED last") || followed.failure !== undefined);
  expect(followed.events).toHaveLength(9);
});

test.each([
  ["is behind it", 0],
  ["has passed it with other writes", 5],
])("a watch that resumes on a restored etcd, which %s, throws Expired", async (_, laterWrites) => {
  const [original, restored] = await Promise.all([startEtcd(), startEtcd()]);
  afterTest(async () => {
    await Promise.all([original.stop(), restored.stop()]);
  });
  const prefix = newPrefix();
  const later = connect({ endpoints: restored.endpoints, prefix });
  for (let i = 0; i < laterWrites; i++) await later.create(configMap(`later-${i}`));
  const client = connect({ endpoints: [...original.endpoints, ...restored.endpoints], prefix });
  const followed = follow(client, (await client.list(CONFIG_MAPS)).resourceVersion);
  for (const name of "ab") await client.create(configMap(name));
  await eventually(() => followed.events.length === 2);
  await original.kill();
  await eventually(() => followed.failure !== undefined || followed.events.length > 2, { timeoutMs: 20_000 });
  expect(followed).toMatchObject({ events: ["ADDED a", "ADDED b"], failure: { reason: "Expired" } });
});

test("dead and silent endpoints are passed over", async () => {
  const [[port], silent] = [await freePorts(1), await proxyTo()];
  silent.stall();
  const client = connect({ endpoints: [`127.0.0.1:${port}`, silent.url, ...endpoints], timeoutMs: 6000 });
  expect(await client.get(refTo("a"))).toBeUndefined();
  await client.create(configMap("a"));
  expect(silent.connections).toBe(1);
});

test("an unreachable etcd is named, for reads, writes and watches", async () => {
  const [port] = await freePorts(1);
  const client = connect({ endpoints: `http://127.0.0.1:${port}` });
  const failure = {
    reason: "ServiceUnavailable",
    message: expect.stringContaining(`cannot reach etcd at http://127.0.0.1:${port}: connect ECONNREFUSED`),
  };
  await expect(client.get(refTo("a"))).rejects.toMatchObject(failure);
  await expect(client.create(configMap("a"))).rejects.toMatchObject(failure);
  await expect(
    client.watch(CONFIG_MAPS, { resourceVersion: "1" })[Symbol.asyncIterator]().next(),
  ).rejects.toMatchObject(failure);
});
