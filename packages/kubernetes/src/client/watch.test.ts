import type { ServerResponse } from "node:http";
import type { WatchHealth } from "deploywright";
import { eventually } from "../../../../test/support/eventually.js";
import { mockKubernetes } from "../../../../test/support/mock-kubernetes.js";
import { type Handler, type Received, reply } from "../../../../test/support/mock-server.js";

const query = { apiVersion: "v1", kind: "ConfigMap", namespace: "ns" };
const line = (type: string, resourceVersion: string) =>
  `${JSON.stringify({ type, object: { metadata: { name: "é", resourceVersion } } })}\n`;

const endsEmpty: Handler = (_, response) => response.end();
const hangs: Handler = (_, response) => response.flushHeaders();

const isProbe = ({ url }: Received) => Number(url.searchParams.get("timeoutSeconds")) <= 1;

/**
 * Watches from version 1 on a server that answers its requests with these handlers in turn, and the last one from then
 * on. Probes get `probes.answer`, and lists tell of `probes.version`.
 */
async function watching(...handlers: Handler[]) {
  let served = 0;
  const probes = { version: 100, answer: endsEmpty, from: [] as unknown[] };
  const mock = await mockKubernetes((request, response) => {
    const { searchParams } = request.url;
    if (!searchParams.has("watch"))
      return reply(response, 200, { metadata: { resourceVersion: `${probes.version++}` } });
    if (!isProbe(request)) return handlers[Math.min(served++, handlers.length - 1)]!(request, response);
    probes.from.push(searchParams.get("resourceVersion"));
    return probes.answer(request, response);
  });
  const health: string[] = [];
  const onHealth = ({ state }: WatchHealth) => health.at(-1) === state || health.push(state);
  const stop = new AbortController();
  const seen: string[] = [];
  let outcome: unknown;
  void (async () => {
    for await (const { type, object } of mock.client.watch(query, {
      resourceVersion: "1",
      signal: stop.signal,
      onHealth,
    })) {
      seen.push(`${type} ${object.metadata.name} ${object.metadata.resourceVersion}`);
    }
  })().then(
    () => (outcome = "ended"),
    (error) => (outcome = error),
  );
  const ticking = <T>(check: () => T, stepMs = 100) =>
    eventually(async () => (await mock.clock.advance(stepMs), check()), { intervalMs: 2 });
  const versionsAsked = () =>
    mock
      .sent()
      .filter((request) => !isProbe(request))
      .map(({ url }) => url.searchParams.get("resourceVersion"));
  return { ...mock, probes, health, stop, seen, ticking, versionsAsked, outcome: () => outcome ?? false };
}

const sends =
  (text: string): Handler =>
  (_, response) =>
    response.write(text);

test("events arrive whole, however the bytes are split", async () => {
  let stream: ServerResponse | undefined;
  const { seen, sent } = await watching((_, response) => (stream = response));
  await eventually(() => stream !== undefined);
  for (const byte of Buffer.from(line("ADDED", "2") + line("BOOKMARK", "3"))) {
    await new Promise((resolve) => stream!.write(Buffer.of(byte), () => setImmediate(resolve)));
  }
  await eventually(() => expect(seen).toEqual(["ADDED é 2", "BOOKMARK é 3"]));
  expect(sent()[0]!.url.searchParams.get("allowWatchBookmarks")).toBe("true");
});

test("it resumes from the last whole event after the server ends it, and after a cut", async () => {
  const { seen, ticking, versionsAsked } = await watching(
    (_, response) => response.end(line("ADDED", "2") + line("BOOKMARK", "5")),
    ({ socket }, response) =>
      response.write(line("MODIFIED", "6") + line("DELETED", "7").slice(0, 20), () => socket.end()),
    sends(line("DELETED", "7")),
  );
  await ticking(() => seen.length === 4, 10);
  expect(seen).toEqual(["ADDED é 2", "BOOKMARK é 5", "MODIFIED é 6", "DELETED é 7"]);
  expect(versionsAsked()).toEqual(["1", "5", "6"]);
});

describe("a silent request", () => {
  const expired = sends(`${JSON.stringify({ type: "ERROR", object: { code: 410, reason: "Expired" } })}\n`);

  test("is replaced by a short one if it has missed an event", async () => {
    const { seen, probes, ticking, sent, health } = await watching(sends(line("ADDED", "2")));
    probes.answer = sends(line("MODIFIED", "3"));
    await eventually(() => seen.length === 1);
    await ticking(() => seen.length === 2, 200);
    expect(seen).toEqual(["ADDED é 2", "MODIFIED é 3"]);
    expect(health).toEqual(["connecting", "following", "interrupted", "following"]);
    await eventually(() => sent()[0]!.socket.destroyed);
  });

  test("lives if it was only quiet, even over a compaction, and is resumed from a probe's version", async () => {
    let stream: ServerResponse | undefined;
    const { probes, ticking, versionsAsked, health } = await watching((_, response) =>
      (stream = response).flushHeaders(),
    );
    probes.answer = (request, response) => (probes.from.length === 1 ? expired : endsEmpty)(request, response);
    await eventually(() => stream !== undefined);
    await ticking(() => probes.from.length === 3, 200);
    expect(versionsAsked()).toEqual(["1"]);
    expect(probes.from).toEqual(["1", "100", "101"]);
    stream!.end();
    await ticking(() => versionsAsked().length === 2, 10);
    expect(versionsAsked()[1]).toMatch(/^10[01]$/);
    expect(health).toEqual(["connecting", "following"]);
  });

  test("delivers an event that comes while it is probed", async () => {
    let stream: ServerResponse | undefined;
    const { probes, ticking, seen, health } = await watching((_, response) => (stream = response).flushHeaders());
    probes.answer = hangs;
    await ticking(() => probes.from.length === 1);
    stream!.write(line("ADDED", "2"));
    await eventually(() => seen.length === 1);
    expect(health).toEqual(["connecting", "following"]);
  });

  test("is not taken to work for its headers, and the watch ends in a minute", async () => {
    const { probes, ticking, outcome, health } = await watching(hangs);
    probes.answer = hangs;
    expect(await ticking(outcome, 500)).toMatchObject({ reason: "Timeout" });
    expect(health).toEqual(["connecting", "interrupted"]);
  });

  test("is not probed once the caller's signal objects, as a leader's does after a pause", async () => {
    const { stop, ticking, sent, outcome } = await watching(hangs);
    await eventually(() => sent().length === 1);
    stop.signal.throwIfAborted = () => {
      throw new Error("the lease has run out");
    };
    await ticking(() => outcome() || sent().length > 1);
    expect([outcome(), sent().length]).toEqual(["ended", 1]);
  });

  test("throws Expired if the server has gone back behind it", async () => {
    const { probes, ticking, outcome, seen } = await watching(sends(line("ADDED", "150")));
    await eventually(() => seen.length === 1);
    expect(await ticking(outcome, 200)).toMatchObject({
      reason: "Expired",
      message: expect.stringContaining("restore"),
    });
    expect(probes.from).toEqual([]);
  });
});

test("requests that end at once, with nothing in them, are no sign of health", async () => {
  const { health } = await watching(endsEmpty);
  await eventually(() => expect(health).toEqual(["connecting", "interrupted"]));
});

test("a slow reader is not taken for a stall", async () => {
  const { client, clock, sent } = await mockKubernetes(sends(line("ADDED", "2")));
  const events = client.watch(query, { resourceVersion: "1" })[Symbol.asyncIterator]();
  await events.next();
  await clock.advance(600_000);
  expect(sent()[0]!.socket.destroyed).toBe(false);
  await events.return!();
  await eventually(() => sent()[0]!.socket.destroyed);
});

test.each<[string, Handler, string]>([
  ["an ERROR event", sends(`${JSON.stringify({ type: "ERROR", object: { code: 410, reason: "Gone" } })}\n`), "Expired"],
  [
    "a version that the server has not reached",
    (_, response) =>
      reply(response, 504, { kind: "Status", reason: "Timeout", message: "Too large resource version: 1" }),
    "Expired",
  ],
  ["a refusal", (_, response) => reply(response, 403, { kind: "Status", reason: "Forbidden" }), "Forbidden"],
  ["a line that is no event", sends("<html>\n"), "InternalError"],
  ["a server that never accepts it", ({ socket }) => socket.destroy(), "ServiceUnavailable"],
])("it throws on %s", async (_, handle, reason) => {
  const { outcome, ticking } = await watching(handle);
  expect(await ticking(outcome, 10)).toMatchObject({ reason, message: expect.stringMatching(/^ConfigMap ns\/\*: /) });
});

test("it rides out an outage for a minute, with pauses, and then throws", async () => {
  const { outcome, ticking, clock, sent } = await watching(
    (_, response) => response.end(line("ADDED", "2")),
    (_, response) => reply(response, 503, ""),
  );
  const start = clock.now();
  expect(await ticking(outcome, 500)).toMatchObject({ reason: "ServiceUnavailable" });
  expect(clock.now() - start).toBeGreaterThanOrEqual(60_000);
  expect(sent().length).toBeLessThan(45);
});

test("a quiet watch goes on behind a proxy that keeps cutting it", async () => {
  const { outcome, ticking, sent } = await watching(({ socket }, response) => response.write("\n", () => socket.end()));
  await ticking(() => sent().length > 50 || outcome(), 500);
  expect(outcome()).toBe(false);
});

test.each(["abort", "close"])("%s ends it quietly", async (how) => {
  const { seen, stop, client, outcome, sent } = await watching(sends(line("ADDED", "2")));
  await eventually(() => seen.length === 1);
  if (how === "abort") stop.abort();
  else await client.close();
  expect(await eventually(outcome)).toBe("ended");
  await eventually(() => sent()[0]!.socket.destroyed);
});

test("without a resourceVersion it lists, and watches from the list's", async () => {
  const { client, sent } = await mockKubernetes(({ url }, response) =>
    url.searchParams.has("watch")
      ? response.write(line("DELETED", "10"))
      : reply(response, 200, { items: [{ metadata: { resourceVersion: "4" } }], metadata: { resourceVersion: "9" } }),
  );
  const types = [];
  for await (const { type } of client.watch(query)) if (types.push(type) === 2) break;
  expect(types).toEqual(["ADDED", "DELETED"]);
  expect(sent()[1]!.url.searchParams.get("resourceVersion")).toBe("9");
});
