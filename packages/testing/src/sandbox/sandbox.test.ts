import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { get } from "node:https";
import { createInterface } from "node:readline";
import { connect } from "node:tls";
import { afterEach, beforeEach, describe, expect, test } from "@jest/globals";
import { DeploywrightError } from "deploywright";
import {
  buildConfigMap,
  buildDeployment,
  buildObject,
  buildService,
  createTestCluster,
  type Sandbox,
  type SimulatedCluster,
} from "deploywright/testing";
import { rawRequest } from "../../../../test/support/cluster.js";
import { eventually } from "../../../../test/support/eventually.js";
import { widgetsWith } from "../../../../test/support/widgets.js";

const MAPS = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const REVIEWS = "/apis/authorization.k8s.io/v1/selfsubject";
const APPLY = { "content-type": "application/apply-patch+yaml" };

let cluster: SimulatedCluster;
let sandbox: Sandbox;

beforeEach(async () => {
  cluster = createTestCluster({ objects: [buildConfigMap("first"), widgetsWith()] });
  sandbox = await cluster.serve();
});
afterEach(() => cluster.close());

const send = (method: string, path: string, body?: unknown, headers?: Record<string, string>) =>
  rawRequest(sandbox, method, path, body, headers);

/** Resolves once the headers are there. */
async function open(path: string, headers?: object) {
  const options = { ca: sandbox.ca, headers: { authorization: `Bearer ${sandbox.token}`, ...headers } };
  const [response] = await once(get(sandbox.server + path, options), "response");
  const lines = createInterface(response.on("error", () => {}))
    .on("error", () => {})
    [Symbol.asyncIterator]();
  const line = async (): Promise<string | undefined> => (await lines.next()).value;
  return { response, line, event: async () => JSON.parse((await line()) ?? "null") };
}

async function grant(name: string, rule: object, subject = { kind: "User", name }): Promise<void> {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  await cluster.admin.create(buildObject(apiVersion, "Role", name, { rules: [rule] }));
  const binding = { roleRef: { kind: "Role", name }, subjects: [subject] };
  await cluster.admin.create(buildObject(apiVersion, "RoleBinding", name, binding));
}

/** Sends bytes as they are, and gives all that comes back until the server hangs up. */
async function sendBytes(text: string): Promise<string> {
  const socket = connect({ host: "127.0.0.1", port: Number(new URL(sandbox.server).port), ca: sandbox.ca });
  socket.write(text.replace("TOKEN", `Authorization: Bearer ${sandbox.token}\r\nConnection: close`));
  let reply = "";
  for await (const chunk of socket) if ((reply += chunk).endsWith("}")) break;
  return reply;
}

describe("access", () => {
  test.each(["", "Bearer", "Bearer wrong", "Basic TOKEN", "Bearer TOKENx"])("%j is refused", async (header) => {
    const authorization = header.replace("TOKEN", sandbox.token);
    for (const [method, path] of [
      ["GET", "/version"],
      ["GET", "/nowhere"],
      ["DELETE", `${MAPS}/first`],
    ] as const) {
      const { status, body } = await send(method, path, undefined, { authorization });
      expect([status, body.kind, body.reason]).toEqual([401, "Status", "Unauthorized"]);
    }
    expect(cluster.calls).toEqual([]);
  });

  test("each sandbox is on loopback, with a token and a certificate of its own", async () => {
    const other = await cluster.serve();
    expect(new URL(other.server).hostname).toBe("127.0.0.1");
    expect((await rawRequest({ ...other, token: sandbox.token }, "GET", MAPS)).status).toBe(401);
    await expect(rawRequest({ ...other, ca: sandbox.ca }, "GET", MAPS)).rejects.toThrow(/certificate/);
    expect(statSync(other.kubeconfig).mode & 0o777).toBe(0o600);
  });

  test("an impersonated user has the rights of its bindings", async () => {
    const asRobot = { "impersonate-user": "system:serviceaccount:default:robot" };
    expect((await send("GET", `${MAPS}?watch=1`, undefined, asRobot)).status).toBe(403);
    await cluster.admin.create({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "RoleBinding",
      metadata: { name: "robots", namespace: "default" },
      roleRef: { kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "Group", name: "system:serviceaccounts:default" }],
    });
    expect((await send("GET", MAPS, undefined, asRobot)).status).toBe(200);
  });

  test("a request that takes several calls is judged by its own verb", async () => {
    const initial = "watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan";
    const codes = async (...verbs: string[]) => {
      const name = verbs.join("-");
      await grant(name, { apiGroups: [""], resources: ["configmaps"], verbs });
      const watch = await open(`${MAPS}?${initial}`, { "impersonate-user": name });
      const deletion = await send("DELETE", `${MAPS}?dryRun=All`, undefined, { "impersonate-user": name });
      return [watch.response.statusCode, deletion.status];
    };
    expect(await codes("list", "delete")).toEqual([403, 403]);
    expect(await codes("watch", "deletecollection")).toEqual([200, 200]);
  });

  test("the anonymous are not among the authenticated, and a name may be in any script", async () => {
    const rule = { apiGroups: [""], resources: ["configmaps"], verbs: ["list"] };
    await grant("all", rule, { kind: "Group", name: "system:authenticated" });
    await grant("jose", { ...rule, verbs: ["get"] }, { kind: "User", name: "josé" });
    const as = async (user: string, path = MAPS) =>
      (await open(path, { "impersonate-user": user })).response.statusCode;
    expect([await as("someone"), await as("system:anonymous")]).toEqual([200, 403]);
    expect(await as(Buffer.from("josé").toString("latin1"), `${MAPS}/first`)).toBe(200);
  });

  test("a user can ask what it may do", async () => {
    const rule = { apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["patch"] };
    await grant("ann", rule);
    const ask = async (what: string, spec: object) =>
      (await send("POST", `${REVIEWS}${what}reviews`, { spec }, { "impersonate-user": "ann" })).body.status;
    const scale = { namespace: "default", verb: "patch", group: "apps", resource: "deployments", subresource: "scale" };
    expect(await ask("access", { resourceAttributes: scale })).toEqual({ allowed: true });
    expect(await ask("access", { resourceAttributes: { ...scale, namespace: "other" } })).toEqual({ allowed: false });
    expect(await ask("access", { nonResourceAttributes: { verb: "get", path: "/apis/x" } })).toEqual({ allowed: true });
    expect((await ask("rules", { namespace: "default" })).resourceRules).toContainEqual(rule);
  });

  test("a close ends open watches and removes the kubeconfig, and the cluster stands still", async () => {
    const { response } = await open(`${MAPS}?watch=1`);
    const ended = new Promise((resolve) => response.on("close", resolve));
    await Promise.all([sandbox.close(), sandbox.close(), ended]);
    expect(existsSync(sandbox.kubeconfig)).toBe(false);
    const stoppedAt = cluster.clock.now();
    await expect(send("GET", MAPS)).rejects.toThrow(/ECONN|hang up/);
    await cluster.settle();
    expect(cluster.clock.now()).toBe(stoppedAt);
    await cluster.close();
    await expect(cluster.serve()).rejects.toThrow("closed");
  });
});

describe("a bad request gets a Status", () => {
  const protobuf = "application/vnd.kubernetes.protobuf";

  test("whatever is wrong with it", async () => {
    const cases: [number, RegExp, ...Parameters<typeof send>][] = [
      [400, /not valid JSON$/, "POST", MAPS, '{"data":{"password":"hunter2"'],
      [400, /object/, "POST", MAPS, "null"],
      [400, /kind must be/, "POST", MAPS, { ...buildConfigMap("a"), kind: "Secret" }],
      [400, /namespace must be/, "POST", MAPS, buildConfigMap("a", {}, { namespace: "other" })],
      [400, /nest|deep/, "POST", WIDGETS, `{"spec":{"values":{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}}}`],
      [400, /deeper/, "POST", MAPS, `{"metadata":{"name":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`],
      [400, /line 1/, "PATCH", `${MAPS}/a?fieldManager=me`, "a: b: c", APPLY],
      [400, /escape/, "GET", `${MAPS}/%zz`],
      [400, /whole number/, "GET", `${MAPS}?limit=many`],
      [400, /wrong type/, "DELETE", `${MAPS}/first`, { dryRun: "All" }],
      [404, /no "nothing"/, "GET", "/api/v1/nothing"],
      [404, /subresource "log"/, "GET", "/api/v1/namespaces/default/pods/a/log"],
      [404, /not in namespaces/, "GET", "/api/v1/namespaces/default/nodes"],
      [404, /empty segment/, "DELETE", "/api/v1/namespaces//configmaps"],
      [405, /DELETE/, "DELETE", "/api/v1/configmaps"],
      [405, /DELETE/, "DELETE", "/api/v1/namespaces"],
      [405, /GET/, "GET", `${REVIEWS}accessreviews`],
      [400, /not valid protobuf/, "POST", `${REVIEWS}accessreviews`, "k8s\0\x12\x09a", { "content-type": protobuf }],
      [400, /must be a string/, "POST", `${REVIEWS}rulesreviews`, { spec: { namespace: 1 } }],
      [422, /must be set/, "POST", `${REVIEWS}accessreviews`, {}],
      [422, /only for a watch/, "GET", `${MAPS}?sendInitialEvents=true`],
      [405, /POST/, "POST", "/apis", {}],
      [406, /only in application\/json/, "DELETE", `${MAPS}/first`, undefined, { accept: protobuf }],
      [413, /too large/, "POST", MAPS, " ".repeat(4 * 2 ** 20)],
      [415, /protobuf.*application\/json/, "POST", MAPS, "k8s\0", { "content-type": protobuf }],
      [415, /protobuf/, "DELETE", `${MAPS}/first`, "k8s\0", { "content-type": protobuf }],
      [415, /merge-patch/, "PATCH", `${MAPS}/first`, {}, { "content-type": "application/json" }],
      [422, /fieldManager/, "PATCH", `${MAPS}/a`, buildConfigMap("a"), APPLY],
      [422, /dryRun/, "DELETE", `${MAPS}/first?dryRun=true`],
      [504, /Too large resource version/, "GET", `${MAPS}?resourceVersion=999`],
    ];
    const before = await cluster.objects();
    for (const [code, message, ...request] of cases) {
      const { status, body } = await send(...request);
      expect({ ...body, status }).toMatchObject({
        status: code,
        kind: "Status",
        code,
        message: expect.stringMatching(message),
      });
    }
    expect(await cluster.objects()).toEqual(before);
  });

  test.each([
    [400, "garbage", "\0\0 nonsense\r\n\r\n"],
    [400, "a bad chunk", `POST ${MAPS} HTTP/1.1\r\nTOKEN\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n`],
    [400, "an odd expectation", `GET ${MAPS} HTTP/1.1\r\nTOKEN\r\nExpect: luck\r\n\r\n`],
    [405, "CONNECT", "CONNECT sandbox HTTP/1.1\r\nTOKEN\r\n\r\n"],
    [413, "a body that is only announced", `POST ${MAPS} HTTP/1.1\r\nTOKEN\r\nContent-Length: 9999999999\r\n\r\n`],
    [
      413,
      "a large chunk",
      `POST ${MAPS} HTTP/1.1\r\nTOKEN\r\nTransfer-Encoding: chunked\r\n\r\n400000\r\n${" ".repeat(2 ** 22)}`,
    ],
    [431, "a long URL", `GET /${"a".repeat(300_000)} HTTP/1.1\r\nTOKEN\r\n\r\n`],
  ])("%i for %s, and the server goes on", async (code, _, bytes) => {
    const [head, body] = (await sendBytes(bytes)).split("\r\n\r\n");
    expect(head).toMatch(`HTTP/1.1 ${code} `);
    expect(JSON.parse(body!)).toMatchObject({ kind: "Status", code });
    expect((await send("GET", MAPS)).status).toBe(200);
  });

  test("kubectl, which prints the causes of a 422, names no object or field twice", async () => {
    const service = (name: string) => ({
      ...buildService(name),
      spec: { clusterIP: "10.96.0.9", ports: [{ port: 80 }] },
    });
    await cluster.admin.create(service("a"));
    expect((await send("POST", "/api/v1/namespaces/default/services", service("b"))).body.details.causes).toMatchObject(
      [{ field: "spec.clusterIPs", message: "holds 10.96.0.9, which is already allocated" }],
    );
    const failing = [{ op: "test", path: "/kind", value: "" }];
    const { body } = await send("PATCH", `${MAPS}/first`, failing, { "content-type": "application/json-patch+json" });
    expect([body.code, body.details]).toEqual([422, undefined]);
  });

  test("warnings fit in headers, whatever they quote", async () => {
    const strays = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`名前\n${index}`, 1]));
    const { status, headers } = await send("POST", MAPS, { ...buildConfigMap("a"), ...strays });
    expect([status, headers.warning]).toEqual([201, expect.stringMatching(/^299 - "unknown field/)]);
  });
});

describe("the cluster behind it", () => {
  test("logs requests but not discovery, and injects faults", async () => {
    cluster.inject({ verb: "create" }, "lostReply");
    cluster.inject({ verb: "get" }, new DeploywrightError("TooManyRequests", "slow down"));
    cluster.inject({ verb: "list" }, new Error("broken"));
    cluster.inject({ verb: "watch" }, "serverError");
    await send("GET", "/apis/apps/v1");
    expect((await send("POST", MAPS, buildConfigMap("lost"))).body).toMatchObject({ code: 504, reason: "Timeout" });
    expect(await send("GET", `${MAPS}/lost`)).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
    expect((await send("GET", MAPS)).body).toMatchObject({ code: 500, message: expect.stringContaining("broken") });
    expect((await send("GET", `${MAPS}?watch=1`)).status).toBe(500);
    expect((await send("GET", `${MAPS}/lost`)).status).toBe(200);
    expect(cluster.calls.map(({ verb }) => verb)).toEqual(["create", "get", "list", "watch", "get"]);
  });

  test("moves by itself in real time, and lets the test skip ahead", async () => {
    const statusOf = async (name: string) => (await send("GET", `${DEPLOYMENTS}/${name}`)).body.status;
    cluster.setPodBehavior({ image: "quick" }, { outcome: "ready", afterMs: 1000 });
    cluster.setPodBehavior({ image: "slow" }, { outcome: "ready", afterMs: 500_000 });
    for (const image of ["quick", "slow"]) await send("POST", DEPLOYMENTS, buildDeployment(image, { image }));
    await eventually(async () => (await statusOf("quick")).readyReplicas === 1);
    expect((await statusOf("slow")).readyReplicas).toBeUndefined();
    await cluster.advance(500_000);
    expect((await statusOf("slow")).readyReplicas).toBe(1);
  });

  test("reports at the close what a controller threw meanwhile", async () => {
    let hasRun = false;
    cluster.run({ run: async () => Promise.reject(new Error("crashed")) });
    cluster.run(() => (hasRun = true));
    await eventually(() => hasRun);
    await expect(sandbox.close()).rejects.toThrow("crashed");
  });

  test("keeps integers past 2^53, whoever writes next", async () => {
    const digits = "[9007199254740993,9007199254740992,9223372036854775807,-9223372036854775808]";
    const watch = await open(`${WIDGETS}?watch=1`);
    await send("POST", WIDGETS, `{"metadata":{"generateName":"a-"},"spec":{"values":{"ids":${digits}}}}`);
    expect(await watch.line()).toContain(digits);
    const [widget] = (await cluster.admin.list({ apiVersion: "example.com/v1", kind: "Widget" })).items;
    await cluster.admin.update({ ...widget!, metadata: { ...widget!.metadata, labels: { a: "b" } } });
    expect(await (await open(WIDGETS)).line()).toContain(digits);

    const yaml = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: b}\nspec: {size: 9007199254740995}";
    expect((await send("PATCH", `${WIDGETS}/b?fieldManager=me`, yaml, APPLY)).body.message).toContain("lose digits");
  });
});

describe("lists and watches", () => {
  test("a list's resourceVersion is a lower bound, unless it is asked for exactly", async () => {
    const { resourceVersion } = (await send("GET", MAPS)).body.metadata;
    await cluster.admin.create(buildConfigMap("second"));
    const count = async (more: string) =>
      (await send("GET", `${MAPS}?resourceVersion=${resourceVersion}${more}`)).body.items.length;
    expect([await count(""), await count("&resourceVersionMatch=Exact"), await count("&limit=5")]).toEqual([2, 1, 1]);
  });

  test("a deletecollection with a limit takes only that page", async () => {
    await cluster.admin.create(buildConfigMap("second"));
    await send("DELETE", `${MAPS}?limit=1`);
    expect((await send("GET", MAPS)).body.items).toMatchObject([{ metadata: { name: "second" } }]);
  });

  test("a watch ends when its CRD changes, and after the last deletion when its CRD goes", async () => {
    const crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
    const create = (name: string) => send("POST", WIDGETS, { metadata: { name } });
    const first = await open(`${WIDGETS}?watch=1`);
    await send("PATCH", crd, { metadata: { labels: { spec: "same" } } });
    for (const name of ["a", "b"]) {
      await create(name);
      expect(await first.event()).toMatchObject({ object: { metadata: { name } } });
    }
    await send("PATCH", crd, { spec: { names: { shortNames: ["other"] } } });
    expect(await first.event()).toBeNull();

    const second = await open(`${WIDGETS}?watch=1`);
    await send("DELETE", crd);
    const types = [];
    for (let event; (event = await second.event());) types.push(event.type);
    expect(types).toEqual(["ADDED", "ADDED", "DELETED", "DELETED"]);
  });

  test("a client can ask for metadata alone", async () => {
    const form = "as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
    const accept = `application/vnd.kubernetes.protobuf;${form},application/json;${form},application/json`;
    expect((await send("GET", MAPS, undefined, { accept })).body.items).toEqual([
      {
        kind: "PartialObjectMetadata",
        apiVersion: "meta.k8s.io/v1",
        metadata: expect.objectContaining({ name: "first" }),
      },
    ]);
  });

  test("a watch ends at its timeout, with a bookmark if it asked for them", async () => {
    const path = `${MAPS}?watch=true&timeoutSeconds=2&labelSelector=a`;
    const { resourceVersion } = (await cluster.admin.create(buildConfigMap("unselected"))).metadata;
    const [plain, marked] = await Promise.all([open(path), open(`${path}&allowWatchBookmarks=true`)]);
    expect(await marked.event()).toMatchObject({ type: "BOOKMARK", object: { metadata: { resourceVersion } } });
    expect([await plain.event(), await marked.event()]).toEqual([null, null]);
  });

  test("a watch can stand in for a list", async () => {
    const watch = await open(
      `${MAPS}?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=1`,
    );
    await cluster.admin.create(buildConfigMap("second"));
    expect([await watch.event(), await watch.event(), await watch.event()]).toMatchObject([
      { type: "ADDED", object: { metadata: { name: "first" } } },
      { type: "BOOKMARK", object: { metadata: { annotations: { "k8s.io/initial-events-end": "true" } } } },
      { type: "ADDED", object: { metadata: { name: "second" } } },
    ]);
    const early = await open(
      `${MAPS}?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&resourceVersion=999`,
    );
    expect(early.response.statusCode).toBe(504);
  });

  test("a watch that is too old is an ERROR event", async () => {
    cluster.inject({ verb: "watch" }, new DeploywrightError("Expired", "too old"));
    const watch = await open("/api/v1/watch/namespaces/default/configmaps/first?resourceVersion=1");
    expect(watch.response.statusCode).toBe(200);
    expect(await watch.event()).toMatchObject({ type: "ERROR", object: { kind: "Status", code: 410 } });
  });
});
