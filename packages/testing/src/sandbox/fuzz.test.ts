// Set SANDBOX_FUZZ_RUNS for a longer run.
import { expect, test } from "@jest/globals";
import { catalogOrBuiltIn, DeploywrightError } from "@deploywright/model";
import { buildConfigMap, buildDeployment, createTestCluster } from "deploywright/testing";
import fc from "fast-check";
import { rawRequest } from "../../../../test/support/cluster.js";
import { documentAt } from "./documents.js";
import { parseRequest } from "./parse.js";
import { answerReview, reviewAt } from "./reviews.js";
import { parseUrl, routeOf } from "./route.js";

const RUNS = Number(process.env.SANDBOX_FUZZ_RUNS ?? 2000);
const OBJECTS = [buildConfigMap("a"), buildDeployment("a")];
const UNKNOWN_FIELD = Uint8Array.of(0x7a);

const words = (text: string) => fc.constantFrom(...text.split(" "));
const mostly = <T>(usual: fc.Arbitrary<T>, odd: fc.Arbitrary<T>) => fc.oneof({ weight: 5, arbitrary: usual }, odd);
const noise = fc.oneof(
  words("% %zz %00 %2F %ff .. . __proto__ constructor -1 1e9 99999999999999999999 watch namespaces status"),
  fc.string({ unit: "grapheme" }).map(encodeURIComponent),
);

const resource = words(
  "/api/v1/namespaces/default/configmaps /apis/apps/v1/namespaces/default/deployments /api/v1/namespaces /api/v1/pods /api/v1/watch/pods",
);
const step = fc.oneof(words("api apis v1 apps openapi v3 version pods"), noise);
const path = mostly(
  fc.tuple(
    resource,
    mostly(
      fc.constantFrom("", "/a", "/a", "/a/status", "/a/scale"),
      noise.map((name) => `/${name}`),
    ),
  ),
  fc.array(step).map((steps) => ["/", steps.join("/")] as [string, string]),
);
const parameter = fc.tuple(
  words(
    "watch limit continue resourceVersion resourceVersionMatch labelSelector fieldSelector dryRun fieldManager fieldValidation force propagationPolicy orphanDependents sendInitialEvents includeObject",
  ),
  mostly(words("true false 0 2 All Exact NotOlderThan Strict Orphan a%3Db metadata.name%3Da"), noise),
);
const key = words(
  "metadata name spec replicas data dryRun preconditions uid propagationPolicy op path $patch __proto__",
);
const value = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.jsonValue({ maxDepth: 1 }),
    fc.dictionary(key, tie("value")),
    fc.array(tie("value"), { maxLength: 2 }),
  ),
})).value;
const whole = fc.constantFrom(...OBJECTS).map((object) => JSON.stringify(object));
const request = fc.record({
  method: mostly(words("GET POST PUT PATCH DELETE"), words("OPTIONS TRACE")),
  url: fc
    .tuple(path, fc.array(parameter, { maxLength: 2 }))
    .map(([parts, pairs]) => `${parts.join("")}?${pairs.map((pair) => pair.join("=")).join("&")}`),
  contentType: mostly(
    words(
      "application/json application/json;charset=utf-8 application/yaml application/merge-patch+json application/json-patch+json application/strategic-merge-patch+json application/apply-patch+yaml",
    ),
    noise,
  ),
  accept: mostly(words("*/* application/json;as=Table;v=v1;g=meta.k8s.io"), noise),
  userAgent: noise,
  body: fc.oneof(
    fc.constant(""),
    whole,
    fc.tuple(whole, fc.nat(200), fc.string()).map(([text, at, odd]) => text.slice(0, at) + odd + text.slice(at + 1)),
    value.map((json) => JSON.stringify(json)),
    fc.string({ unit: "binary" }),
  ),
});

test("the parser gives an operation, or a client's error", () => {
  const catalog = catalogOrBuiltIn(undefined);
  const outcomes = new Set<unknown>();
  for (const { url, ...incoming } of fc.sample(request, { seed: 1, numRuns: RUNS })) {
    try {
      const { segments, query } = parseUrl(url);
      const route = routeOf(segments, catalog);
      if (route) outcomes.add(parseRequest(route, { ...incoming, query }).verb);
      else documentAt(segments, incoming.accept, catalog);
    } catch (error) {
      if (!(error instanceof DeploywrightError))
        throw new Error(JSON.stringify({ url, ...incoming }), { cause: error });
      outcomes.add(error.code);
    }
  }
  outcomes.delete(406);
  const verbs = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
  expect(outcomes).toEqual(new Set([...verbs, 400, 404, 405, 415, 422]));
});

test("a damaged review is answered, or is a client's error", () => {
  const review = reviewAt("apis/authorization.k8s.io/v1/selfsubjectaccessreviews".split("/"))!;
  const whole = Buffer.from("k8s\0\x12\x0f\x12\x0d\x0a\x0b\x12\x03get\x2a\x04pods");
  const damage = fc.tuple(fc.nat(whole.length), fc.oneof(fc.uint8Array({ maxLength: 2 }), fc.constant(UNKNOWN_FIELD)));
  const outcomes = fc.sample(damage, { seed: 3, numRuns: RUNS / 4 }).map(([at, bytes]) => {
    const body = Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + 1)]);
    try {
      return answerReview(review, { body, contentType: "application/vnd.kubernetes.protobuf" }, []) && 201;
    } catch (error) {
      return error instanceof DeploywrightError ? error.code : error;
    }
  });
  expect(new Set(outcomes)).toEqual(new Set([201, 400, 422]));
});

test("the server answers every request, and never with an error that it did not foresee", async () => {
  const cluster = createTestCluster({ objects: OBJECTS, workloads: false });
  const sandbox = await cluster.serve();
  try {
    const sample = fc.sample(request, { seed: 2, numRuns: RUNS / 10 }).filter(({ url }) => !url.includes("watch"));
    for (const sent of sample) {
      const { method, url, body, contentType, accept, userAgent } = sent;
      const headers = { "content-type": contentType, accept, "user-agent": userAgent };
      const reply = await rawRequest(sandbox, method, url, body, headers);
      const failure = { kind: "Status", code: reply.status, message: expect.not.stringContaining("Internal error") };
      expect({ sent, ...reply.body }).toMatchObject(reply.status < 300 ? {} : { sent, ...failure });
      if (method === "DELETE") for (const object of OBJECTS) await cluster.admin.create(object).catch(() => {});
    }
  } finally {
    await cluster.close();
  }
});
