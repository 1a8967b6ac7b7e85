import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { checkedController } from "@deploywright/operations";
import { eventually } from "../../../../test/support/eventually.js";
import { mockKubernetes } from "../../../../test/support/mock-kubernetes.js";
import { type Handler, reply, withDiscovery } from "../../../../test/support/mock-server.js";
import { createKubernetesClient } from "./client.js";

const ref = { apiVersion: "v1", kind: "ConfigMap", namespace: "ns", name: "a" };
const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "ns", name: "a" } };
const echo: Handler = ({ body }, response) => reply(response, 200, body.metadata ? body : object);
const status = (code: number, reason: string, message = reason, details = {}) => ({
  kind: "Status",
  code,
  reason,
  message,
  details,
});
const failureOf = (call: Promise<unknown>): Promise<any> =>
  call.then(
    () => Promise.reject(new Error("it succeeded")),
    (error) => error,
  );

describe("requests", () => {
  test("go to the discovered path, over one connection, after one discovery", async () => {
    const { client, server } = await mockKubernetes(echo);
    await client.get({ ...ref, name: "Sys:a b?#" });
    await client.create(object, { fieldManager: "a&b" });
    await client.update(object);
    await client.updateStatus(object);
    await client.delete(ref, { uid: "u", resourceVersion: "1", propagation: "Orphan" });
    expect(server.requests.map(({ method, path }) => `${method} ${path}`)).toEqual([
      "GET /api/v1",
      "GET /api/v1/namespaces/ns/configmaps/Sys%3Aa%20b%3F%23",
      "POST /api/v1/namespaces/ns/configmaps?fieldManager=a%26b",
      "PUT /api/v1/namespaces/ns/configmaps/a",
      "PUT /api/v1/namespaces/ns/configmaps/a/status",
      "DELETE /api/v1/namespaces/ns/configmaps/a",
    ]);
    expect(server.requests.at(-1)!.body).toMatchObject({
      preconditions: { uid: "u", resourceVersion: "1" },
      propagationPolicy: "Orphan",
    });
    expect(server.connections).toBe(1);
  });

  test("keep the path of the server's URL", async () => {
    const { server } = await mockKubernetes(echo);
    server.handle = (_, response) => reply(response, 404, "");
    const client = createKubernetesClient({
      getCurrentCluster: () => ({ server: `${server.url}/k8s/c1/` }),
      applyToHTTPSOptions() {},
    });
    await expect(client.get(ref)).rejects.toMatchObject({ reason: "UnknownKind" });
    expect(server.requests[0]!.path).toBe("/k8s/c1/api/v1");
    await client.close();
  });

  test("drop the namespace of a cluster-scoped kind, without touching the argument", async () => {
    const { client, sent } = await mockKubernetes(echo);
    const node = { ...object, kind: "Node", metadata: Object.freeze({ name: "a", namespace: "ns" }) };
    await client.update(node);
    expect(sent()[0]!.path).toBe("/api/v1/nodes/a");
    expect(sent()[0]!.body.metadata).toEqual({ name: "a" });
  });

  test.each([
    [{ name: ".." }, "metadata.name"],
    [{ name: "a/status" }, "metadata.name"],
    [{ name: "" }, "metadata.name"],
    [{ name: "\ud800" }, "metadata.name"],
    [{ namespace: "../x" }, "metadata.namespace"],
    [{ namespace: undefined }, "metadata.namespace"],
    [{ apiVersion: "v1/../x" }, "apiVersion"],
    [{ kind: "" }, "kind"],
  ])("are not sent for %j", async (change, field) => {
    const { client, sent } = await mockKubernetes(echo);
    await expect(client.delete({ ...ref, ...change })).rejects.toMatchObject({ field, retryable: false });
    expect(sent()).toEqual([]);
  });

  test("take a reply packed with gzip, unless it is damaged", async () => {
    let packed = gzipSync(JSON.stringify(object));
    const { client, sent } = await mockKubernetes((_, response) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(packed),
    );
    expect(await client.get(ref)).toEqual(object);
    expect(sent()[0]!.headers["accept-encoding"]).toBe("gzip");
    packed = packed.subarray(0, 20);
    await expect(client.get(ref)).rejects.toThrow("cannot be unpacked");
  });

  test("a list passes its selectors and token, and its items get their kind", async () => {
    const page = { items: [{ metadata: object.metadata }], metadata: { resourceVersion: "7", continue: "next" } };
    const { client, sent } = await mockKubernetes((_, response) => reply(response, 200, page));
    const selectors = { labelSelector: "a in (b,c)", fieldSelector: "x=y&z" };
    const listed = await client.list(
      { apiVersion: "v1", kind: "ConfigMap", ...selectors },
      { limit: 1, continue: "a+b=" },
    );
    expect(listed).toEqual({ items: [object], resourceVersion: "7", continue: "next" });
    expect(sent()[0]!.url.pathname).toBe("/api/v1/configmaps");
    expect(Object.fromEntries(sent()[0]!.url.searchParams)).toEqual({ ...selectors, limit: "1", continue: "a+b=" });
  });
});

describe("patches and dry runs", () => {
  test.each([
    [{ type: "merge" }, "merge-patch+json", "?fieldManager=deploywright-client"],
    [
      { type: "strategic", force: false, subresource: "status" },
      "strategic-merge-patch+json",
      "/status?fieldManager=deploywright-client",
    ],
    [{ type: "apply", force: true, fieldManager: "me" }, "apply-patch+yaml", "?fieldManager=me&force=true"],
  ] as const)("a patch with %j is sent as it is", async (options, contentType, tail) => {
    const { client, sent } = await mockKubernetes(echo);
    expect(await client.patch(ref, { data: { gone: null } }, options)).toEqual(object);
    expect(sent()).toMatchObject([
      {
        method: "PATCH",
        path: `/api/v1/namespaces/ns/configmaps/a${tail}`,
        headers: { "content-type": `application/${contentType}` },
        body: { data: { gone: null } },
      },
    ]);
  });

  test.each([
    [{}, undefined, "type"],
    [{}, { type: "json" }, "body"],
    [[], { type: "merge" }, "body"],
    [{}, { type: "merge", subresource: "../b" }, "subresource"],
  ])("a patch of %j with %j is not sent", async (body, options, field) => {
    const { client, sent } = await mockKubernetes(echo);
    await expect(client.patch(ref, body, options as never)).rejects.toMatchObject({ reason: "BadRequest", field });
    expect(sent()).toEqual([]);
  });

  test("a dry run gives the server's object and warnings", async () => {
    const { client, sent } = await mockKubernetes((_, response) =>
      reply(response, 200, object, { warning: '299 - "old"' }),
    );
    expect(await client.dryRun("update", object)).toEqual({ object, warnings: ["old"] });
    expect(sent()).toMatchObject([{ method: "PUT", path: "/api/v1/namespaces/ns/configmaps/a?dryRun=All" }]);
  });

  test("a lost patch is a lost write, and a lost dry run is not", async () => {
    const { client, sent } = await mockKubernetes(({ socket }) => socket.destroy());
    await expect(client.patch(ref, [], { type: "json" })).rejects.toMatchObject({ reason: "UnknownOutcome" });
    expect(sent()).toHaveLength(1);
    await expect(client.dryRun("create", object)).rejects.toMatchObject({ reason: "ServiceUnavailable" });
  });

  test.each([
    ["merge", { stringData: { a: "hunter2" } }],
    ["json", [{ op: "add", path: "/data/a", value: btoa("hunter2") }]],
  ] as const)("the refusal of a %s patch keeps its causes, without a Secret's values", async (type, body) => {
    const cause = { field: "data", reason: "FieldValueInvalid", message: "hunter2 is weak" };
    const { client } = await mockKubernetes((_, response) =>
      reply(response, 422, status(422, "Invalid", "hunter2 is weak", { causes: [cause] })),
    );
    await expect(client.patch({ ...ref, kind: "Secret" }, body, { type })).rejects.toMatchObject({
      message: "Secret ns/a: [redacted] is weak",
      causes: [{ ...cause, message: "[redacted] is weak" }],
    });
  });
});

describe("discovery", () => {
  test("an absent object is undefined, and an unknown kind is an error until it is served", async () => {
    const { client, server } = await mockKubernetes((_, response) =>
      reply(response, 404, status(404, "NotFound", "gone", { name: "a" })),
    );
    expect(await client.get(ref)).toBeUndefined();
    await expect(client.get({ ...ref, kind: "Widget" })).rejects.toMatchObject({ reason: "UnknownKind" });
    const resources = [{ name: "widgets", kind: "Widget" }];
    server.handle = ({ path }, response) => reply(response, 200, path === "/api/v1" ? { resources } : object);
    await client.get({ ...ref, kind: "Widget" });
    expect(server.requests.at(-1)!.path).toBe("/api/v1/widgets/a");
  });

  test("a kind that is no longer served is not taken for an absent object", async () => {
    const { client, server } = await mockKubernetes(echo);
    await client.get(ref);
    server.handle = (_, response) => reply(response, 404, "404 page not found");
    await expect(client.get(ref)).rejects.toMatchObject({ reason: "UnknownKind" });
  });

  test.each([
    ["<html>Not Found</html>", "ServiceUnavailable"],
    ["404 page not found", "UnknownKind"],
  ])("a gateway that answers %s to everything does not uninstall a kind", async (page, ofThatGroupAlone) => {
    const { client, server } = await mockKubernetes(echo);
    const widgets = { apiVersion: "example.com/v1", kind: "Widget" };
    const served = withDiscovery((_, response) =>
      reply(response, 200, { resources: [{ name: "widgets", kind: "Widget" }], items: [] }),
    );
    const reasonAfter = (failures: number) => {
      server.handle = (request, response) => (failures-- > 0 ? reply(response, 404, page) : served(request, response));
      return client.list(widgets).catch(({ reason }) => reason);
    };
    await reasonAfter(0);
    expect([await reasonAfter(Infinity), await reasonAfter(2)]).toEqual(["ServiceUnavailable", "ServiceUnavailable"]);
    server.handle = withDiscovery((_, response) => reply(response, 404, page));
    await expect(client.list(widgets)).rejects.toMatchObject({ reason: ofThatGroupAlone });
  });

  test("a throttled discovery is not sent again once its caller's term is over", async () => {
    const { client, server, clock, logger } = await mockKubernetes(echo);
    server.handle = (_, response) => reply(response, 429, status(429, "TooManyRequests"));
    const start = clock.now();
    const term = checkedController(() => clock.now() > start && term.abort("the term is over"));
    const read = failureOf(client.get(ref, { signal: term.signal }));
    await eventually(() => logger.debug.mock.calls.length === 1);
    server.handle = withDiscovery(echo);
    await clock.advance(1000);
    expect([await read, server.requests.length]).toEqual(["the term is over", 1]);
  });

  test("of two resources of a kind, the one that stores objects is used", async () => {
    const { client, server } = await mockKubernetes(echo);
    const resources = [
      { name: "processed", kind: "ConfigMap", verbs: ["create"] },
      { name: "stored", kind: "ConfigMap", verbs: ["create", "get"] },
    ];
    server.handle = ({ path }, response) => reply(response, 200, path === "/api/v1" ? { resources } : object);
    await client.create(object);
    expect(server.requests.at(-1)!.path).toBe("/api/v1/stored");
  });

  test("a failed discovery is neither cached nor taken for a lost write", async () => {
    const { client, server } = await mockKubernetes(echo);
    server.handle = ({ socket }) => socket.destroy();
    await expect(client.create(object)).rejects.toMatchObject({ reason: "ServiceUnavailable" });
    server.handle = withDiscovery(echo);
    expect(await client.create(object)).toEqual(object);
  });

  test("one caller's abort does not fail another that shares its discovery", async () => {
    const { client, server } = await mockKubernetes(echo);
    const stop = new AbortController();
    const [aborted, other] = [client.get(ref, { signal: stop.signal }), client.get(ref)];
    stop.abort("enough");
    await expect(aborted).rejects.toBe("enough");
    expect(await other).toEqual(object);
    expect(server.requests).toHaveLength(2);
  });
});

describe("failures", () => {
  test("a Status becomes an error that names the object and field", async () => {
    const invalid = status(422, "Invalid", "bad key", { causes: [{ field: "data[a b]" }] });
    const { client } = await mockKubernetes((_, response) => reply(response, 422, invalid));
    await expect(client.create(object)).rejects.toMatchObject({
      reason: "Invalid",
      code: 422,
      retryable: false,
      field: "data[a b]",
      message: "ConfigMap ns/a: bad key",
    });
  });

  test.each<[string, Handler, string]>([
    ["no reply", ({ socket }) => socket.destroy(), "ServiceUnavailable"],
    ["half a reply", ({ socket }, response) => response.write("{", () => socket.destroy()), "ServiceUnavailable"],
    ["a reply that is not JSON", (_, response) => reply(response, 200, "<html>"), "InternalError"],
    ["a gateway's timeout", (_, response) => reply(response, 504, "<html>"), "Timeout"],
  ])("after %s, a write is of unknown outcome and is not sent again", async (_, handle, readReason) => {
    const { client, sent } = await mockKubernetes(handle);
    await expect(client.create(object)).rejects.toMatchObject({ reason: "UnknownOutcome" });
    expect(sent()).toHaveLength(1);
    await expect(client.get(ref)).rejects.toMatchObject({ reason: readReason });
  });

  const empty =
    (code: number, body: unknown = ""): Handler =>
    (_, response) =>
      reply(response, code, body);

  test.each<[string, Handler]>([
    ["200 and a page", empty(200, "<html>")],
    ["200 and an empty object", empty(200, {})],
    ["200 and a failure", empty(200, { ...status(403, "Forbidden"), status: "Failure", metadata: {} })],
    ["204", empty(204)],
    ["a gateway's 503", empty(503, { message: "upstream reset" })],
    ["the aggregator's 503", empty(503, status(503, "ServiceUnavailable", "error trying to reach service: EOF"))],
  ])("no write counts as done, or as not done, after %s", async (_, handle) => {
    const { client } = await mockKubernetes(handle);
    const writes = [
      client.create(object),
      client.updateStatus(object),
      client.patch(ref, {}, { type: "merge" }),
      client.delete(ref),
    ];
    for (const error of await Promise.all(writes.map(failureOf))) expect(error.reason).toBe("UnknownOutcome");
    expect(await failureOf(client.get(ref))).toMatchObject({ retryable: true });
  });

  test.each([400, 404, 405, 408, 409, 421])(
    "a gateway's %i says nothing of the object, and can be retried",
    async (code) => {
      const { client } = await mockKubernetes(empty(code, "no route"));
      for (const error of await Promise.all(
        [client.get(ref), client.create(object), client.delete(ref)].map(failureOf),
      )) {
        expect(error).toMatchObject({ retryable: true, reason: expect.not.stringMatching(/NotFound|AlreadyExists/) });
      }
    },
  );

  test("a 404 for a subresource that the kind lacks says so", async () => {
    const { client } = await mockKubernetes(empty(404, status(404, "NotFound", "gone", { name: "a" })));
    await expect(client.updateStatus(object)).rejects.toMatchObject({
      message: "ConfigMap ns/a: gone",
      retryable: true,
    });
    await expect(client.updateStatus({ ...object, kind: "Secret" })).rejects.toMatchObject({
      message: expect.stringContaining("no status subresource"),
      retryable: false,
    });
  });

  test("no write takes dryRun for leave to write", async () => {
    const { client, sent } = await mockKubernetes(echo);
    const options = { dryRun: true, type: "merge" as const, signal: undefined };
    const writes = [client.create(object, options), client.patch(ref, {}, options), client.delete(ref, options)];
    for (const error of await Promise.all(writes.map(failureOf))) expect(error.field).toBe("dryRun");
    expect(sent()).toEqual([]);
  });

  test("a 429 is repeated only after a pause, and only if the signal then allows it", async () => {
    const { client, clock, logger, sent } = await mockKubernetes((_, response) =>
      reply(response, 429, "", { "retry-after": "0" }),
    );
    const start = clock.now();
    const term = checkedController(() => clock.now() > start && term.abort("the term is over"));
    const deleted = failureOf(client.delete(ref, { signal: term.signal }));
    await eventually(() => logger.debug.mock.calls.length === 1);
    expect(clock.nextTimerInMs()).toBe(100);
    await clock.advance(100);
    expect(await deleted).toBe("the term is over");
    expect(sent()).toHaveLength(1);
  });

  test("a write that never got a connection has failed for certain", async () => {
    const { client, server } = await mockKubernetes((_, response) =>
      reply(response, 200, object, { connection: "close" }),
    );
    await client.get(ref);
    await server.close();
    const message = expect.stringMatching(/cannot reach the API server at http:.*ECONNREFUSED/);
    await expect(client.update(object)).rejects.toMatchObject({ reason: "ServiceUnavailable", message });
  });

  test("a read is sent again when an idle connection turns out dead", async () => {
    const { client, server } = await mockKubernetes((request, response) =>
      server.connections === 1 ? request.socket.destroy() : echo(request, response),
    );
    expect(await client.get(ref)).toEqual(object);
  });

  test("the deadline covers an unanswered request and a body that stops", async () => {
    const { client, clock, sent } = await mockKubernetes(
      ({ method }, response) => method === "GET" && response.write("{"),
    );
    const calls = [client.get(ref), client.update(object)].map(failureOf);
    await eventually(() => sent().length === 2);
    await clock.advance(30_000);
    expect((await Promise.all(calls)).map(({ reason }) => reason)).toEqual(["Timeout", "UnknownOutcome"]);
  });

  test("an abort ends every call with its reason, through one listener", async () => {
    const { client, sent } = await mockKubernetes(() => {});
    const stop = new AbortController();
    const calls = Array.from({ length: 20 }, () => failureOf(client.get(ref, { signal: stop.signal })));
    await eventually(() => sent().length === 20);
    expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
    stop.abort("enough");
    expect(new Set(await Promise.all(calls))).toEqual(new Set(["enough"]));
    await eventually(() => sent().every(({ socket }) => socket.destroyed));
  });

  test("close ends calls in progress and refuses new ones", async () => {
    const { client, sent } = await mockKubernetes(() => {});
    const calls = [client.get(ref), client.update(object)].map(failureOf);
    await eventually(() => sent().length === 2);
    await client.close();
    expect(await calls[0]).toMatchObject({ message: expect.stringContaining("closed"), retryable: false });
    expect(await calls[1]).toMatchObject({ reason: "UnknownOutcome" });
    await expect(client.create(object)).rejects.toMatchObject({ reason: "ServiceUnavailable", retryable: false });
  });

  test("a 429 is retried after the wait that it asks for", async () => {
    const { client, clock, logger, sent } = await mockKubernetes((request, response) =>
      sent().length === 1 ? reply(response, 429, "", { "retry-after": "3" }) : echo(request, response),
    );
    const created = client.create(object);
    await eventually(() => logger.debug.mock.calls.length === 1);
    await clock.advance(2999);
    expect(sent()).toHaveLength(1);
    await clock.advance(1);
    expect(await created).toEqual(object);
  });

  test("a 429 that asks for more than the deadline is reported at once", async () => {
    const { client } = await mockKubernetes((_, response) => reply(response, 429, "", { "retry-after": "60" }));
    await expect(client.create(object)).rejects.toMatchObject({ reason: "TooManyRequests", retryable: true });
  });

  test("a redirect is not followed", async () => {
    const { client, sent } = await mockKubernetes((_, response) => reply(response, 302, "", { location: "/login" }));
    await expect(client.get(ref)).rejects.toThrow("redirect");
    expect(sent()).toHaveLength(1);
  });
});

describe("what the server says", () => {
  test("warnings go to the logger", async () => {
    const warning = ['299 - "unknown field \\"a, b\\""', Buffer.from('299 - "déprécié"').toString("latin1")];
    const { client, logger } = await mockKubernetes((_, response) =>
      response.writeHead(200, { warning }).end(Buffer.from(JSON.stringify(object))),
    );
    await client.create(object);
    expect(logger.warn.mock.calls).toEqual([
      [{ object: "ConfigMap ns/a" }, 'unknown field "a, b"'],
      [{ object: "ConfigMap ns/a" }, "déprécié"],
    ]);
  });

  test("never carries a Secret's values", async () => {
    const said = `denied: hunter2 ${btoa("hunter2")} swordfish ${btoa("swordfish")}`;
    const { client, logger } = await mockKubernetes((_, response) =>
      reply(response, 400, status(400, "", said), { warning: `299 - "${said}"` }),
    );
    const error = await failureOf(
      client.create({ ...object, kind: "Secret", stringData: { a: "hunter2" }, data: { b: btoa("swordfish") } }),
    );
    const redacted = "denied: [redacted] [redacted] [redacted] [redacted]";
    expect(error.message).toBe(`Secret ns/a: ${redacted}`);
    expect(logger.warn.mock.calls[0]![1]).toBe(redacted);
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  });
});

describe("credentials", () => {
  test("are asked for again after a 401, once", async () => {
    let issued = 0;
    let accepted = "Bearer 3";
    const { client, sent } = await mockKubernetes(
      (request, response) =>
        request.headers.authorization === accepted ? echo(request, response) : reply(response, 401, ""),
      (options) => void (options.headers.Authorization = `Bearer ${++issued}\n`),
    );
    expect(await client.create(object)).toEqual(object);
    accepted = "none";
    await expect(client.get(ref)).rejects.toMatchObject({ reason: "Unauthorized" });
    expect(sent()).toHaveLength(4);
  });

  test("a plugin that hangs is given up in time, though each caller aborts before that", async () => {
    let asked = 0;
    const { client, clock } = await mockKubernetes(echo, () => (++asked === 3 ? new Promise(() => {}) : undefined));
    await client.get(ref);
    const stop = new AbortController();
    const first = failureOf(client.get(ref, { signal: stop.signal }));
    await eventually(() => asked === 3);
    stop.abort("enough");
    expect(await first).toBe("enough");
    await clock.advance(30_000);
    const next = client.get(ref).catch((error: unknown) => error);
    await eventually(() => asked === 4);
    expect(await next).toEqual(object);
  });

  test("a plugin that hangs times out, and does not hold up the next call", async () => {
    let hangs = true;
    const { client, clock } = await mockKubernetes(echo, () => (hangs ? new Promise(() => {}) : undefined));
    const first = failureOf(client.create(object));
    await clock.advance(30_000);
    expect(await first).toMatchObject({ reason: "Timeout" });
    hangs = false;
    expect(await client.get(ref)).toEqual(object);
  });

  test.each([
    [undefined, "takes a KubeConfig"],
    [{ getCurrentCluster: () => null, applyToHTTPSOptions() {} }, "no current cluster"],
    [{ getCurrentCluster: () => ({ server: "example" }), applyToHTTPSOptions() {} }, "not an http or https URL"],
  ])("an unusable KubeConfig is refused at once (%#)", (kubeConfig, message) => {
    expect(() => createKubernetesClient(kubeConfig as never)).toThrow(message);
  });
});
