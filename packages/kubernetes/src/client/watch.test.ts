import type { ServerResponse } from "node:http";
import { eventually } from "../../../../test/support/eventually.js";
import { mockKubernetes } from "../../../../test/support/mock-kubernetes.js";
import { type Handler, reply } from "../../../../test/support/mock-server.js";

const query = { apiVersion: "v1", kind: "ConfigMap", namespace: "ns" };
const line = (type: string, resourceVersion: string) =>
  `${JSON.stringify({ type, object: { metadata: { name: "é", resourceVersion } } })}\n`;

/** Watches from version 1 on a server that answers its requests with these handlers in turn, and the last one from then on. */
async function watching(...handlers: Handler[]) {
  let served = 0;
  const mock = await mockKubernetes((request, response) =>
    handlers[Math.min(served++, handlers.length - 1)]!(request, response),
  );
  const stop = new AbortController();
  const seen: string[] = [];
  let outcome: unknown;
  void (async () => {
    for await (const { type, object } of mock.client.watch(query, { resourceVersion: "1", signal: stop.signal })) {
      seen.push(`${type} ${object.metadata.name} ${object.metadata.resourceVersion}`);
    }
  })().then(
    () => (outcome = "ended"),
    (error) => (outcome = error),
  );
  const ticking = <T>(check: () => T, stepMs = 100) =>
    eventually(async () => (await mock.clock.advance(stepMs), check()), { intervalMs: 2 });
  const versionsAsked = () => mock.sent().map(({ url }) => url.searchParams.get("resourceVersion"));
  return { ...mock, stop, seen, ticking, versionsAsked, outcome: () => outcome ?? false };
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

test("a silent connection is replaced", async () => {
  const { seen, clock, sent, logger, versionsAsked } = await watching(
    sends(line("ADDED", "2")),
    sends(line("MODIFIED", "3")),
  );
  await eventually(() => seen.length === 1);
  await clock.advance(30_000);
  await eventually(() => seen.length === 2 && sent()[0]!.socket.destroyed);
  expect(versionsAsked()).toEqual(["1", "2"]);
  expect(logger.warn).toHaveBeenCalledTimes(1);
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
