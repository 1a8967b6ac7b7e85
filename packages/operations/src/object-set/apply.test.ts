import { describe, expect, test } from "@jest/globals";
import { DeploywrightError, planAll, reconcile, reconcileAll, refOf, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { buildDeployment, buildJob, createTestClock, createTestCluster } from "deploywright/testing";
import {
  around,
  configMap,
  definitionOf,
  inNamespace,
  namespaceNamed,
  observed,
  secret,
  service,
} from "../../../../test/support/deploy-tools.js";

const namespace = "default";
const actions = ({ results }: { results: any[] }) =>
  results.map(({ ref, action, error }) => `${ref.name} ${action ?? error.reason}`);
const widget = (spec: object) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" }, spec });
const refuse = (reason: string, message = "no") => Promise.reject(new DeploywrightError(reason, message));

function widgets(properties: object, scope?: string) {
  const definition = definitionOf("Widget", scope);
  definition.spec.versions[0].schema.openAPIV3Schema = {
    type: "object",
    properties: { spec: { type: "object", properties } },
  };
  return definition;
}
const size = { size: { type: "integer" } };

describe("stopOnError", () => {
  const options = { namespace, set: "app", prune: true, stopOnError: true };

  test("writes nothing, not even the inventory, if one object is bad", async () => {
    const { client, writes } = observed(createMemoryClient());
    const result = await reconcileAll(
      client,
      [secret("a", "x"), configMap("bad", { key: 1 }), buildDeployment("web")],
      options,
    );
    expect([actions(result), writes]).toEqual([["a Skipped", "bad Invalid", "web Skipped"], []]);
    expect(result.error).toMatchObject({
      reason: "Invalid",
      retryable: false,
      message: expect.stringMatching(/^1 of 3 objects failed, 2 skipped: ConfigMap/),
    });
  });

  test("starts no stage after a failed write", async () => {
    const client = around(createMemoryClient(), {
      create: (proceed, { kind }) => (kind === "Secret" ? refuse("Forbidden") : proceed()),
    });
    const result = await reconcileAll(client, [buildDeployment("web"), secret("a", "x"), service("b")], options);
    expect(actions(result)).toEqual(["a Forbidden", "b create", "web Skipped"]);
  });

  test("reads each object once if nothing changes, and asks the server once about each that does", async () => {
    const calls: string[] = [];
    const { client } = observed(createMemoryClient(), (verb, subject) => calls.push(`${verb} ${subject}`));
    const checked = { namespace, stopOnError: true, check: "server" } as const;
    await reconcileAll(client, [secret("a", "x")], checked);
    await reconcileAll(client, [secret("a", "x")], checked);
    expect(calls.map((call) => call.split(" ")[0])).toEqual(["get", "dryRun", "get", "create", "get"]);
  });

  test("a changed source still rolls a workload that is otherwise unchanged", async () => {
    const client = createMemoryClient();
    const web = buildDeployment("web", { container: { envFrom: [{ secretRef: { name: "db" } }] } });
    const apply = (password: string) =>
      reconcileAll(client, [web, secret("db", password)], { ...options, rolloutTriggers: "auto" });
    await apply("one");
    expect([actions(await apply("two")), actions(await apply("two"))]).toEqual([
      ["db update", "web update"],
      ["db none", "web none"],
    ]);
  });
});

describe('check: "server"', () => {
  const options = { namespace: "shop", set: "app", check: "server", stopOnError: true } as const;

  test("what needs the set's Namespace or CRD is checked here first", async () => {
    const calls: string[] = [];
    const { client, writes } = observed(
      createMemoryClient(),
      (verb, subject) => verb === "dryRun" && calls.push(subject),
    );
    const apply = (spec: object, more = {}) =>
      reconcileAll(client, [widget(spec), widgets(size), namespaceNamed("shop")], { ...options, ...more });
    expect((await apply({ size: "large" })).error?.message).toMatch(/spec\.size/);
    expect((await apply({ sise: 1 })).error?.message).toMatch(/spec\.sise/);
    expect(await apply({ size: 1 }, { dryRun: true })).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining("could not check 1")],
    });
    expect([writes, calls.filter((subject) => /Widget|ConfigMap/.test(subject))]).toEqual([[], []]);
  });

  test("and there once that exists, before the rest is written", async () => {
    const { client, writes } = observed(
      createMemoryClient(),
      (verb, subject) => verb === "dryRun" && subject === "Widget/w" && refuse("Forbidden"),
    );
    const result = await reconcileAll(
      client,
      [widget({}), secret("a", "x"), widgets(size), namespaceNamed("shop")],
      options,
    );
    expect(actions(result)).toEqual(["widgets.example.com create", "shop create", "a Skipped", "w Forbidden"]);
    expect(writes).toHaveLength(2);
  });

  test("a refusal for the lack of what the set is about to create waits for that", async () => {
    const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "robot" } };
    const host = createMemoryClient();
    const client = around(host, {
      async dryRun(proceed, _, { kind }) {
        const isMissing = kind === "Deployment" && !(await host.get(refOf(inNamespace("shop", account))));
        return isMissing
          ? refuse("Forbidden", 'error looking up service account shop/robot: serviceaccount "robot" not found')
          : proceed();
      },
    });
    const web = buildDeployment("web", { namespace: "shop" });
    expect(actions(await reconcileAll(client, [web], options))).toEqual(["web Forbidden"]);
    expect(actions(await reconcileAll(client, [web, account], options))).toEqual(["robot create", "web create"]);
  });

  test("and so does one by a quota that the set raises", async () => {
    const quota = (secrets: string) => ({
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "q" },
      spec: { hard: { secrets } },
    });
    const host = createMemoryClient();
    const client = around(host, {
      async dryRun(proceed, _, { kind }) {
        const isFull =
          kind === "Secret" && (await host.get<any>(refOf(inNamespace("shop", quota("0"))))).spec.hard.secrets === "0";
        return isFull
          ? refuse("Forbidden", "exceeded quota: q, requested: secrets=1, used: secrets=0, limited: secrets=0")
          : proceed();
      },
    });
    await reconcileAll(client, [quota("0")], options);
    expect(actions(await reconcileAll(client, [secret("a", "x"), quota("0")], options))).toEqual([
      "q none",
      "a Forbidden",
    ]);
    expect(actions(await reconcileAll(client, [secret("a", "x"), quota("1")], options))).toEqual([
      "q update",
      "a create",
    ]);
  });

  test("a field that an earlier pass saw dropped is still an error, and is stored once the set's CRD has it", async () => {
    const client = createMemoryClient();
    const misfit = widget({ size: 1, colour: "red" });
    await reconcileAll(client, [widgets(size), misfit], { namespace: "shop" });
    expect((await reconcileAll(client, [misfit], { ...options, set: undefined })).error?.message).toContain(
      "spec.colour",
    );
    const { results } = await reconcileAll(client, [widgets({ ...size, colour: { type: "string" } }), misfit], {
      ...options,
      set: undefined,
    });
    expect(results[1]).toMatchObject({ action: "update", object: { spec: misfit.spec } });
  });

  test("a preview is red if the inventory could not be written", async () => {
    const { client } = observed(
      createMemoryClient(),
      (verb, subject) => verb === "dryRun" && subject.includes("deploywright-") && refuse("Forbidden"),
    );
    expect(actions(await reconcileAll(client, [secret("a", "x")], { ...options, dryRun: true }))).toEqual([
      "a Forbidden",
    ]);
  });

  test("the server's verdict replaces ours, and its warnings are passed on", async () => {
    const answer = async (_: string, object: any) => ({ object, warnings: ["it is deprecated"] });
    const newer = {
      get: async () => undefined,
      create: async (object: any) => object,
      update: async (object: any) => object,
      dryRun: answer,
    };
    const web = buildDeployment("web", { spec: { strategy: { type: "Canary" }, laterField: 1 } });
    await expect(reconcile(newer, web)).rejects.toMatchObject({ reason: "Invalid" });
    expect(await reconcile(newer, web, { check: "server" })).toMatchObject({
      action: "create",
      warnings: ["it is deprecated"],
    });
    await expect(reconcile({ ...newer, dryRun: undefined }, web, { check: "server" })).rejects.toThrow(
      "needs a client with dryRun",
    );
  });
});

describe("a set's CRDs", () => {
  test("apply to its objects, in planAll too", () => {
    const { results } = unwrap(planAll([widget({ size: "large" }), widgets(size)], [], { namespace }));
    expect(results[1]!.error).toMatchObject({ reason: "Invalid", field: "spec.size" });
  });

  test("do not change the label of a cluster-scoped object, which is pruned with or without them", async () => {
    const definition = widgets(size, "Cluster");
    const client = createMemoryClient();
    const options = { namespace, set: "app", prune: true };
    await reconcileAll(client, [definition, widget({})], options);
    expect(actions(await reconcileAll(client, [widget({})], options))).toEqual(["w none"]);
    expect(await reconcileAll(client, [definition, widget({})], options)).toMatchObject({ ok: true, pruned: [] });
    expect((await reconcileAll(client, [definition], options)).pruned).toMatchObject([{ action: "delete" }]);
  });

  test.each([
    ["drops the new field", true, false],
    ["drops it, and cannot dry-run", false, false],
    ["refuses it", true, true],
  ])("a server that for a while %s stores it in the end", async (_, canDryRun, refuses) => {
    const host = createMemoryClient();
    const clock = createTestClock(0);
    await reconcileAll(host, [widgets(size), widget({ size: 1 })], { namespace });
    const asOld = (object: any) => {
      if (object.kind !== "Widget" || clock.now() >= 500) return object;
      if (refuses) throw new DeploywrightError("Invalid", "no");
      return { ...object, spec: { size: object.spec.size } };
    };
    const client = {
      get: host.get.bind(host),
      create: host.create.bind(host),
      update: async (object: any, writing: any) => host.update(asOld(object), writing),
      ...(canDryRun && { dryRun: async (verb: any, object: any) => host.dryRun(verb, asOld(object)) }),
    };
    const spec = { size: 1, colour: "red" };
    const pass = reconcileAll(client, [widgets({ ...size, colour: { type: "string" } }), widget(spec)], {
      namespace,
      clock,
    });
    await clock.advance(1000);
    expect((await pass).results[1]).toMatchObject({ action: "update", overridden: [] });
    expect((await host.get(refOf(inNamespace(namespace, widget({})))))?.spec).toEqual(spec);
  });
});

describe("waves", () => {
  const waveOf = ({ metadata }: any) => (metadata.name.startsWith("first") ? -1 : undefined);
  const release = [buildDeployment("web"), secret("second", "x"), buildJob("first-job"), secret("first", "x")];
  const options = { namespace, set: "app", prune: true, waveOf, wait: true };

  test("go in order, stages order each, and deletes go the other way", async () => {
    const { client, writes } = observed(createMemoryClient());
    await reconcileAll(client, release, { ...options, wait: false });
    await reconcileAll(client, [], { ...options, wait: false });
    const order = ["first", "first-job", "second", "web"];
    expect(writes.slice(1, -1).map((write) => write.split("/")[1])).toEqual([...order, ...order.reverse()]);
    expect(actions(await reconcileAll(client, [secret("a", "x")], { namespace, waveOf: () => Number.NaN }))).toEqual([
      "a Invalid",
    ]);
  });

  test("with wait, each is ready before the next, and the last before pruning", async () => {
    const cluster = createTestCluster();
    await reconcileAll(cluster.client, [configMap("old")], options);
    const events: string[] = [];
    const result = await cluster.until(
      reconcileAll(cluster.client, release, {
        ...options,
        onProgress: ({ ref, action }) => events.push(`${action} ${ref.name}`),
        onReadiness: ({ ref, state }) =>
          state === "ready" && /job|web/.test(ref.name) && events.push(`ready ${ref.name}`),
      }),
    );
    expect(events).toEqual([
      "create first",
      "create first-job",
      "ready first-job",
      "create second",
      "create web",
      "ready web",
      "delete old",
    ]);
    expect(result.results.at(-1)).toMatchObject({ action: "create", object: { status: { readyReplicas: 1 } } });
    await cluster.close();
  });

  test.each([
    ["fail", "RolloutFailed"],
    ["imagePullError", "Timeout"],
  ] as const)("one whose pod is %s holds back the rest, and pruning", async (behavior, reason) => {
    const cluster = createTestCluster();
    cluster.setPodBehavior({}, behavior);
    await reconcileAll(cluster.client, [configMap("old")], options);
    const result = await cluster.until(reconcileAll(cluster.client, release, { ...options, timeoutMs: 1_800_000 }));
    expect([actions(result), result.pruned]).toEqual([
      ["first create", `first-job ${reason}`, "second Skipped", "web Skipped"],
      [],
    ]);
    expect(result.error).toMatchObject({ reason, message: expect.stringContaining("container app") });
    await cluster.close();
  });

  test("a dry run does not wait", async () => {
    expect((await reconcileAll(createMemoryClient(), release, { ...options, dryRun: true })).ok).toBe(true);
  });
});

test.each([
  { wait: "true" },
  { stopOnError: 1 },
  { timeoutMs: -1 },
  { check: "client" },
  { keep: true },
  { waveOf: 1 },
  { pruneKinds: [{}] },
  { pruneKinds: [] },
])("the option %j is refused", async (options: any) => {
  await expect(reconcileAll(createMemoryClient(), [], options)).rejects.toMatchObject({
    field: Object.keys(options)[0],
  });
});

describe("an object in an early wave", () => {
  const early = { waveOf: ({ metadata }: any) => (metadata.name === "early" ? -1 : 0), stopOnError: true };
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: "early" } };

  test.each([
    ["to hold it", configMap("early"), {}],
    ["to hold the inventory", role, { set: "app" }],
  ])("has the set's Namespace %s", async (_, object, options) => {
    const objects = [configMap("late"), object, namespaceNamed("shop")];
    const result = await reconcileAll(createMemoryClient(), objects, { namespace: "shop", ...early, ...options });
    expect(actions(result)).toEqual(["shop create", "early create", "late create"]);
  });

  test("is told that its trigger's source comes too late", async () => {
    const web: any = buildDeployment("early");
    web.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: "late" } }];
    const options = { namespace, ...early, rolloutTriggers: "auto" } as const;
    const { error } = await reconcileAll(createMemoryClient(), [web, configMap("late")], options);
    expect(error?.message).toContain("later wave");
  });
});

test.each([
  ["node port", (at: number) => ({ type: "NodePort", ports: [{ port: 80, nodePort: 30_000 + at }] })],
  ["address", (at: number) => ({ clusterIP: `10.96.0.${at}`, ports: [{ port: 80 }] })],
])("the server check finds two members that ask for one %s", async (what, spec) => {
  const { client, writes } = observed(createMemoryClient());
  const objects = [11, 12, 11].map((at, index) => ({ ...service(`s${index}`), spec: spec(at) }));
  const options = { namespace, check: "server", concurrency: 1 } as const;
  const preview = await reconcileAll(client, objects, { ...options, dryRun: true });
  expect(actions(preview)).toEqual(["s0 create", "s1 create", "s2 Invalid"]);
  expect(preview.error?.message).toContain(`default/s0 asks for the ${what}`);
  await reconcileAll(client, objects, { ...options, stopOnError: true });
  expect(writes).toEqual([]);
});
