import { EventEmitter, on } from "node:events";
import { createTestClock } from "@deploywright/testing";
import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, type KubeObject, type ListOptions, type WatchOptions } from "deploywright";
import { createInformer, type InformerOptions } from "deploywright/runtime";

const query = { apiVersion: "v1", kind: "ConfigMap" };
const object = (name: string, version: number, color = "red"): KubeObject => ({
  ...query,
  metadata: { namespace: "n", name, uid: name, resourceVersion: String(version), labels: { color } },
});

const interrupted = { state: "interrupted", error: new DeploywrightError("ServiceUnavailable", "reset") } as const;
const following = { state: "following" } as const;

/** A server whose every answer the test scripts. It gives two items a page. */
function scriptedServer(items: KubeObject[]) {
  const clock = createTestClock(0);
  const stream = new EventEmitter();
  const server = {
    clock,
    items,
    version: "10",
    calls: [] as string[],
    times: [] as number[],
    failList: undefined as unknown,
    failWatch: undefined as unknown,
    onHealth: undefined as WatchOptions["onHealth"],
    send: (type: string, sent: KubeObject) => (stream.emit("event", { type, object: sent }), clock.advance(0)),
    breakWatch: (error: unknown) => (stream.emit("error", error), clock.advance(0)),
    async list(_: unknown, options?: ListOptions) {
      const from = Number(options?.continue ?? 0);
      server.calls.push(`list ${from}`);
      server.times.push(clock.now());
      if (server.failList) throw server.failList;
      const more = from + 2 < server.items.length ? { continue: String(from + 2) } : {};
      return { items: server.items.slice(from, from + 2), resourceVersion: server.version, ...more };
    },
    async *watch(_: unknown, options?: WatchOptions) {
      server.calls.push(`watch ${options?.resourceVersion}`);
      server.onHealth = options?.onHealth;
      if (server.failWatch) throw server.failWatch;
      for await (const [event] of on(stream, "event", { signal: options?.signal })) yield event;
    },
  };
  return server;
}

function start(client: ReturnType<typeof scriptedServer>, options: Partial<InformerOptions> = {}) {
  const errors: unknown[] = [];
  const informer = createInformer({ client, query, onError: (error) => errors.push(error), ...options });
  const seen: string[] = [];
  informer.subscribe(({ type, object: { metadata } }) => seen.push(`${type} ${metadata.name}`));
  const stop = new AbortController();
  const outcome = informer.run(stop.signal).catch((error: unknown) => error);
  return { informer, seen, errors, stop, outcome };
}

describe("an informer", () => {
  test("lists every page, then watches from the list's version", async () => {
    const server = scriptedServer(["a", "b", "c"].map((name) => object(name, 1)));
    const { informer, seen } = start(server);
    expect(informer.synced).toBe(false);
    await informer.whenSynced();
    await server.clock.advance(0);
    expect(server.calls).toEqual(["list 0", "list 2", "watch 10"]);
    expect(seen).toEqual(["ADDED a", "ADDED b", "ADDED c"]);
  });

  test("resumes from the last event or bookmark after a disconnect, without a list", async () => {
    const server = scriptedServer([]);
    const { seen } = start(server);
    await server.clock.advance(0);
    await server.send("ADDED", object("a", 11));
    await server.send("BOOKMARK", object("", 20));
    await server.breakWatch(new Error("reset"));
    await server.clock.advance(200);
    expect(server.calls).toEqual(["list 0", "watch 10", "watch 20"]);
    expect(seen).toEqual(["ADDED a"]);
  });

  test("relists at once when its watch expires, and reports the deletion that it missed", async () => {
    const server = scriptedServer([object("a", 1), object("b", 2)]);
    const { informer, seen, errors } = start(server);
    await server.clock.advance(0);
    server.items = [object("b", 2)];
    await server.breakWatch({ code: 410 });
    expect(seen.slice(2)).toEqual(["DELETED a"]);
    expect([informer.list(), errors]).toEqual([server.items, []]);
  });

  test.each([
    [
      "the server is behind the version asked for",
      (server) => server.breakWatch({ code: 504, message: "Timeout: Too large resource version: 10, current: 3" }),
    ],
    ["an object's version goes back", (server) => server.send("MODIFIED", object("a", 3))],
    [
      "the client gave up on an outage",
      (server) => (server.onHealth?.(interrupted), server.breakWatch(interrupted.error)),
    ],
    ["the server was away between two tries", (server) => [interrupted, interrupted, following].map(server.onHealth!)],
  ] as [string, (server: ReturnType<typeof scriptedServer>) => unknown][])("lists again when %s", async (_, happen) => {
    const server = scriptedServer([object("a", 8), object("b", 9)]);
    const { informer } = start(server);
    await server.clock.advance(0);
    server.items = [object("a", 3)];
    server.version = "3";
    await happen(server);
    await server.clock.advance(200);
    expect([informer.list(), server.calls.at(-1)]).toEqual([server.items, "watch 3"]);
  });

  test("does not list again for one cut, or for a server that sheds load", async () => {
    const server = scriptedServer([]);
    start(server);
    await server.clock.advance(0);
    const busy = { ...interrupted, error: new DeploywrightError("TooManyRequests", "later") };
    for (const health of [interrupted, following, interrupted, busy, busy, following]) server.onHealth?.(health);
    await server.clock.advance(60_000);
    expect(server.calls).toEqual(["list 0", "watch 10"]);
  });

  test("waits by the randomness that its client offers", async () => {
    const server = scriptedServer([]);
    server.failList = new Error("refused");
    start(Object.assign(server, { random: () => 0 }));
    await server.clock.advance(1000);
    expect(server.times).toEqual([0, 100, 300, 700]);
  });

  test("shows an object without a namespace once, however many namespaces it watches", async () => {
    const server = scriptedServer([{ ...query, metadata: { name: "everywhere" } }]);
    const { informer, seen } = start(server, { query: { ...query, namespaces: ["a", "b"] } });
    await informer.whenSynced();
    expect([seen, informer.list()]).toEqual([["ADDED everywhere"], server.items]);
  });

  test("keeps what its transform gives, and tells handlers only what its predicate lets through", async () => {
    const server = scriptedServer([{ ...object("a", 1), data: {} }, object("b", 2, "blue"), object("bad", 3)]);
    const transform = ({ metadata }: KubeObject) => {
      if (metadata.name === "bad") throw new Error("no");
      return { metadata: { labels: metadata.labels } };
    };
    const { informer, seen, errors } = start(server, {
      query: { ...query, transform, predicate: (event) => event.object.metadata.labels?.color === "blue" },
    });
    await informer.whenSynced();
    expect([seen, errors]).toEqual([["ADDED b"], [new Error("no")]]);
    expect(informer.list()).toEqual([object("a", 1), object("b", 2, "blue"), object("bad", 3)]);
  });

  test("backs off with jitter while the server is down, and never gives up", async () => {
    const server = scriptedServer([]);
    server.failList = new Error("refused");
    const { informer } = start(server);
    await server.clock.advance(300_000);
    const shares = server.times.slice(1).map((at, i) => (at - server.times[i]!) / Math.min(200 * 2 ** i, 15_000));
    expect(shares.filter((share) => share < 0.499 || share > 1.001)).toEqual([]);
    expect(new Set(shares).size).toBeGreaterThan(10);
    server.failList = undefined;
    await server.clock.advance(15_000);
    expect(informer.synced).toBe(true);
  });

  test.each(["failList", "failWatch"] as const)(
    "ends with a clear error when %s is 403 from the start",
    async (verb) => {
      const server = scriptedServer([]);
      server[verb] = { code: 403, message: "no" };
      const { informer, outcome } = start(server);
      await server.clock.advance(3000);
      const message =
        "Cannot list and watch ConfigMap (v1) in all namespaces: no. Grant this account the verbs list and watch on the kind.";
      expect(await outcome).toMatchObject({ reason: "Forbidden", message });
      await expect(informer.whenSynced()).rejects.toThrow(message);
      expect(server.clock.nextTimerInMs()).toBeUndefined();
    },
  );

  test("reports a refusal after it has worked, and outlasts it", async () => {
    const server = scriptedServer([]);
    const { seen, errors } = start(server);
    await server.clock.advance(10_000);
    await server.breakWatch((server.failWatch = new DeploywrightError("Forbidden", "no")));
    await server.clock.advance(60_000);
    server.failWatch = undefined;
    await server.clock.advance(15_000);
    await server.send("ADDED", object("a", 11));
    expect(errors.length).toBeGreaterThan(5);
    expect(seen).toEqual(["ADDED a"]);
  });

  test("keeps each handler from the others' errors and edits", async () => {
    const server = scriptedServer([object("a", 1)]);
    const { informer, errors } = start(server);
    const colors: unknown[] = [];
    informer.subscribe((event) => {
      event.object.metadata.labels!.color = "wrecked";
      throw new Error("thrown");
    });
    informer.subscribe(() => Promise.reject(new Error("rejected")));
    informer.subscribe((event) => colors.push([event.previous, event.object].map((o) => o?.metadata.labels?.color)));
    await server.clock.advance(0);
    await server.send("MODIFIED", object("a", 11, "blue"));
    expect(colors).toEqual([
      [undefined, "red"],
      ["red", "blue"],
    ]);
    expect(errors).toHaveLength(4);
    expect(informer.get({ namespace: "n", name: "a" })).toEqual(object("a", 11, "blue"));
  });

  test("keeps its indexes in step", async () => {
    const server = scriptedServer([object("a", 1), object("b", 2)]);
    const { informer } = start(server, { indexes: { color: ({ metadata }) => metadata.labels?.color } });
    const names = (color: string) => informer.byIndex("color", color).map(({ metadata }) => metadata.name);
    await server.clock.advance(0);
    await server.send("MODIFIED", object("a", 11, "blue"));
    expect([names("red"), names("blue")]).toEqual([["b"], ["a"]]);
    await server.send("DELETED", object("b", 12));
    expect(names("red")).toEqual([]);
    expect(() => informer.byIndex("constructor", "x")).toThrow('no index "constructor"');
  });

  test("shares its watch with a later one, which goes on when the first stops", async () => {
    const server = scriptedServer([object("a", 1)]);
    const first = start(server);
    await server.clock.advance(0);
    const second = start(server);
    first.stop.abort();
    await first.outcome;
    await server.send("ADDED", object("b", 11));
    expect([first.seen, second.seen]).toEqual([["ADDED a"], ["ADDED a", "ADDED b"]]);
    expect(server.calls).toEqual(["list 0", "watch 10"]);
  });
});
