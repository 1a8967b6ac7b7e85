import { type Handler, reply, startMockServer } from "../../../test/support/mock-server.js";
import { createEtcdClient } from "./client.js";

const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "ns", name: "a" } };
const endpoints = "http://127.0.0.1:1";

test.each([
  [undefined, "endpoints"],
  [{ endpoints: [] }, "endpoints"],
  [{ endpoints: ["ftp://a"] }, "endpoints[0]"],
  [{ endpoints: `${endpoints},http://user:hunter2@127.0.0.1` }, "endpoints[1]"],
  [{ endpoints, tls: {} }, "endpoints[0]"],
  [{ endpoints: "127.0.0.1:1", tls: { cert: "/etc/etcd/client.crt" } }, "tls"],
  [{ endpoints: "127.0.0.1:1", tls: { ca: "/etc/etcd/ca.crt" } }, "tls"],
  [{ endpoints, auth: { username: "a" } }, "auth"],
  [{ endpoints, prefix: 1 }, "prefix"],
  [{ endpoints, timeoutMs: 0 }, "timeoutMs"],
])("the options %j are refused at once", (options, field) => {
  const refusal = expect.objectContaining({
    reason: "BadRequest",
    field,
    message: expect.not.stringContaining("hunter2"),
  });
  expect(() => createEtcdClient(options as never)).toThrow(refusal);
});

/** Creates an object through two endpoints, of which the first answers a transaction as given. */
async function createThrough(answer: Handler) {
  const works: Handler = (_, response) => reply(response, 200, { header: { revision: "2" }, succeeded: true });
  const first = await startMockServer((request, response) =>
    (request.path.endsWith("txn") ? answer : works)(request, response),
  );
  const second = await startMockServer(works);
  const client = createEtcdClient({ endpoints: [first.url, second.url] });
  const outcome = await client.create(object).then(
    () => "created",
    ({ reason }) => reason,
  );
  await Promise.all([client.close(), first.close(), second.close()]);
  return { outcome, sentAgain: second.requests.some(({ path }) => path.endsWith("txn")) };
}

test.each([
  [503, "etcdserver: no leader", "created", true],
  [503, "etcdserver: request timed out, possibly due to previous leader failure", "UnknownOutcome", false],
  [503, "etcdserver: leader changed", "UnknownOutcome", false],
  [408, "context canceled", "UnknownOutcome", false],
  [429, "etcdserver: mvcc: database space exceeded", "UnknownOutcome", false],
  [200, "no header", "UnknownOutcome", false],
  [429, "etcdserver: too many requests", "TooManyRequests", false],
  [400, "etcdserver: request is too large", "RequestEntityTooLarge", false],
  [404, "Not Found", "InternalError", false],
])("a write that is answered %i %j is %s", async (status, message, outcome, sentAgain) => {
  expect(await createThrough((_, response) => reply(response, status, { message }))).toEqual({ outcome, sentAgain });
});
