import { afterEach, expect, test } from "@jest/globals";
import { createMemoryClient } from "deploywright/memory";
import { defineController, defineKind, defineOperator } from "deploywright/operator";
import { buildDeployment, createTestCluster } from "deploywright/testing";
import { z } from "zod";
import { eventually } from "../../../../test/support/eventually.js";

const names = { group: "example.com", version: "v1" };
const Site = defineKind({
  ...names,
  kind: "Site",
  spec: z.object({ pages: z.array(z.string()).default(["home"]), note: z.string().optional() }),
  status: z.object({ note: z.string(), count: z.int(), tier: z.string().default("free") }),
});
const Region = defineKind({
  ...names,
  kind: "Region",
  scope: "Cluster",
  spec: z.object({ teams: z.array(z.string()) }),
});
const configMaps = { apiVersion: "v1", kind: "ConfigMap" };
const deployments = { apiVersion: "apps/v1", kind: "Deployment" };
const where = { namespace: "default", name: "site" };
const page = (name, namespace?) => ({ ...configMaps, metadata: { name, namespace }, data: { text: name } });
const pagesOf = ({ spec }) => ({
  children: spec.pages.map((name) => page(name)),
  status: { note: spec.note, count: spec.pages.length },
});

let cluster;
afterEach(() => cluster?.close());

async function start(definition, { objects = [Site.build(where, {})], namespaces, settles = true, others = [] } = {}) {
  const operator = defineOperator({
    name: "sites",
    controllers: [defineController({ for: Site, owns: [configMaps, deployments], ...definition }), ...others],
  });
  cluster = createTestCluster({ ...operator.serverOptions, objects });
  const controllers = operator.controllers({ client: cluster.client, namespaces });
  for (const controller of controllers) cluster.run(controller);
  await (settles ? cluster.settle() : cluster.advance(2000));
  return controllers[0];
}
const site = () => cluster.admin.get({ ...Site, ...where });
const ready = async () => (await site()).status.conditions.find(({ type }) => type === "Ready");
const namesOf = async (query) => (await cluster.admin.list(query)).items.map(({ metadata }) => metadata.name);
const events = async () =>
  (await cluster.admin.list({ apiVersion: "v1", kind: "Event" })).items.map(({ type, reason }) => `${type} ${reason}`);
async function edit(spec) {
  await cluster.admin.update({ ...(await site()), spec });
  await cluster.settle();
}

test("children, pruning and status follow from the result, with no inventory", async () => {
  await start({ reconcile: pagesOf });
  await edit({ pages: ["home", "shop"], note: "open" });
  expect(await namesOf(configMaps)).toEqual(["home", "shop"]);
  await edit({ pages: ["shop"] });
  const { metadata, status } = await site();
  expect((await cluster.admin.list(configMaps)).items).toMatchObject([
    { metadata: { name: "shop", namespace: "default", ownerReferences: [{ uid: metadata.uid, controller: true }] } },
  ]);
  expect(status).toEqual({
    count: 1,
    tier: "free",
    observedGeneration: 3,
    conditions: [expect.objectContaining({ type: "Ready", status: "True", observedGeneration: 3 })],
  });
  expect([metadata.finalizers, await events()]).toEqual([undefined, ["Normal Ready"]]);
});

test("no change means no call at all", async () => {
  const controller = await start({ reconcile: pagesOf, finalize() {} });
  cluster.clearCalls();
  controller.enqueue(where);
  await cluster.settle();
  expect(cluster.calls).toEqual([]);
});

test("a result without children or status leaves both alone, and observed has the children", async () => {
  let observed;
  await start({
    reconcile: (resource, context) => (resource.spec.note ? void (observed = context.observed) : pagesOf(resource)),
  });
  await edit({ pages: [], note: "paused" });
  expect([await namesOf(configMaps), (await site()).status.count]).toEqual([["home"], 1]);
  expect(observed).toMatchObject([{ kind: "ConfigMap", data: { text: "home" } }]);
  await edit({ pages: [] });
  expect(await namesOf(configMaps)).toEqual([]);
});

test("Ready follows the children", async () => {
  await start({ reconcile: ({ spec }) => ({ children: [buildDeployment("web", { image: spec.note ?? "web:1" })] }) });
  expect(await ready()).toMatchObject({ status: "True" });
  cluster.setPodBehavior({ image: "web:2" }, "unready");
  await edit({ note: "web:2" });
  expect(await ready()).toMatchObject({ status: "False", message: expect.stringMatching(/^Deployment web: /) });
  await cluster.advance(700_000);
  expect([(await ready()).reason, await events()]).toEqual([
    "ChildFailed",
    expect.arrayContaining(["Warning ChildFailed"]),
  ]);
});

test("a Ready of the user's own that is false comes first", async () => {
  await start({
    reconcile: () => ({ children: [], status: { conditions: [{ type: "Ready", status: false, reason: "Seeding" }] } }),
  });
  expect(await ready()).toMatchObject({ status: "False", reason: "Seeding" });
});

test.each([
  ["a throw", () => Promise.reject(new Error("no quota")), "ReconcileFailed", /no quota/],
  [
    "a child of another kind",
    () => ({ children: [{ ...page("a"), kind: "Secret" }] }),
    "Invalid",
    /Add .*"Secret"} to owns/,
  ],
  ["a misspelt result", () => ({ childern: [] }), "Invalid", /childern/],
  ["a misspelt option", () => ({ children: [{ object: page("a"), ignor: ["data"] }] }), "Invalid", /has ignor,/],
  ["a misplaced option", () => ({ children: [{ ...page("a"), ignore: ["data"] }] }), "Invalid", /{ object, ignore }/],
  ["a child that is none", () => ({ children: [[page("a")]] }), "Invalid", /children\[0\]/],
  ["an invalid child", () => ({ children: [page("Not A Name")] }), "Invalid", /metadata\.name/],
  [
    "a status that the CRD refuses",
    () => ({ status: { conditions: [{ type: "A", status: true, reason: "two words" }] } }),
    "Invalid",
    /reason/,
  ],
])("%s shows in Ready and as an Event, and nothing is pruned", async (_, failing, reason, message) => {
  await start({ reconcile: (resource) => (resource.spec.note ? failing() : pagesOf(resource)) });
  await cluster.admin.update({ ...(await site()), spec: { note: "fail" } });
  await cluster.advance(2000);
  expect(await ready()).toMatchObject({
    status: "False",
    reason,
    message: expect.stringMatching(message),
    observedGeneration: 2,
  });
  expect(await events()).toContain(`Warning ${reason}`);
  expect([await namesOf(configMaps), (await site()).status.count]).toEqual([["home"], 1]);
});

test("a stranger's object is not adopted, the status is stored all the same, and it heals", async () => {
  await start(
    { reconcile: pagesOf },
    { objects: [Site.build(where, {}), { ...page("home", "default"), data: { text: "theirs" } }], settles: false },
  );
  const ref = { ...configMaps, ...where, name: "home" };
  expect([(await ready()).reason, (await site()).status.count, (await cluster.admin.get(ref)).data]).toEqual([
    "NotOwned",
    1,
    { text: "theirs" },
  ]);
  await cluster.admin.delete(ref);
  await cluster.advance(60_000);
  expect([(await ready()).status, (await cluster.admin.get(ref)).data]).toEqual(["True", { text: "home" }]);
});

test("the finalizer comes before the first pass, and goes only after the cleanup", async () => {
  const seen = [];
  let outcome = () => Promise.reject(new Error("busy"));
  await start({ reconcile: ({ metadata }) => void seen.push(metadata.finalizers), finalize: () => outcome() });
  expect(seen[0]).toEqual(["sites.example.com/site"]);
  await cluster.admin.delete({ ...Site, ...where });
  seen.length = 0;
  await cluster.advance(2000);
  expect(await ready()).toMatchObject({ reason: "FinalizeFailed", message: "busy" });
  outcome = async () => ({ requeueAfterMs: 1000 });
  await cluster.advance(60_000);
  expect(await site()).toBeDefined();
  outcome = async () => true;
  await cluster.advance(2000);
  expect([await site(), seen]).toEqual([undefined, []]);
});

test("a finalizer that an earlier version left is released", async () => {
  await start({ reconcile() {} }, { objects: [Site.build({ ...where, finalizers: ["sites.example.com/site"] }, {})] });
  await cluster.admin.delete({ ...Site, ...where });
  await cluster.settle();
  expect(await site()).toBeUndefined();
});

test("only the namespaces that it is told of are served", async () => {
  const objects = ["a", "b", "c"].map((namespace) => Site.build({ ...where, namespace }, {}));
  await start({ reconcile: pagesOf }, { objects, namespaces: ["a", "c"] });
  expect((await cluster.admin.list(configMaps)).items.map(({ metadata }) => metadata.namespace)).toEqual(["a", "c"]);
  expect(cluster.calls.filter(({ namespace }) => namespace !== "a" && namespace !== "c")).toEqual([]);
});

test("the namespaces of the definition hold in a test cluster", async () => {
  const controllers = [defineController({ for: Site, owns: [configMaps], reconcile: pagesOf })];
  const operator = defineOperator({ name: "sites", controllers, namespaces: ["a"] });
  const objects = ["a", "b"].map((namespace) => Site.build({ ...where, namespace }, {}));
  cluster = createTestCluster({ ...operator.serverOptions, objects });
  cluster.run(operator);
  await cluster.settle();
  expect((await cluster.admin.list(configMaps)).items.map(({ metadata }) => metadata.namespace)).toEqual(["a"]);
});

test.each([[undefined], [["a", "b"]]])(
  "a cluster-scoped resource owns and prunes children in the namespaces %j",
  async (namespaces) => {
    const reconcile = ({ spec }) => ({ children: spec.teams.map((team) => page("rules", team)) });
    await start(
      { for: Region, reconcile },
      { objects: [Region.build({ name: "west" }, { teams: ["a", "b"] })], namespaces },
    );
    await cluster.admin.patch({ ...Region, name: "west" }, { spec: { teams: ["b"] } }, { type: "merge" });
    await cluster.settle();
    expect((await cluster.admin.list(configMaps)).items.map(({ metadata }) => metadata.namespace)).toEqual(["b"]);
    expect(
      cluster.calls.some(({ verb, kind, namespace }) => verb === "list" && kind === "ConfigMap" && !namespace),
    ).toBe(!namespaces);
  },
);

test("a built-in kind's status is not written", async () => {
  await start(
    { for: deployments, owns: [configMaps], reconcile: () => ({ children: [page("beside")] }) },
    { objects: [buildDeployment("web")] },
  );
  expect(cluster.writes().map(({ verb, kind }) => `${verb} ${kind}`)).toEqual(["create ConfigMap"]);
});

test("run works on a client that knows nothing of the kind, with the schema's defaults", async () => {
  const client = createMemoryClient();
  await client.create({ ...Site, metadata: where });
  const stop = new AbortController();
  const running = defineOperator({
    name: "sites",
    controllers: [defineController({ for: Site, owns: [configMaps], reconcile: pagesOf })],
  }).run(stop.signal, { client });
  await eventually(async () => expect((await client.get({ ...Site, ...where })).status).toMatchObject({ count: 1 }));
  stop.abort();
  await running;
  expect((await client.get({ ...Site, ...where })).spec).toBeUndefined();
});

test("a child that its kind's selector would not find is refused", async () => {
  await start({ owns: [{ ...configMaps, labelSelector: "app=site" }], reconcile: pagesOf }, { settles: false });
  expect([(await ready()).message, await namesOf(configMaps)]).toEqual([expect.stringMatching(/lacks the labels/), []]);
});

test("a namespace beside a child is refused, and the child is not made in its owner's", async () => {
  await start({ reconcile: () => ({ children: [{ object: page("rules"), namespace: "team" }] }) }, { settles: false });
  expect([(await ready()).message, await namesOf(configMaps)]).toEqual([
    expect.stringContaining("has namespace, which is no option of a child"),
    [],
  ]);
});

test("a child in a namespace that is not watched is refused", async () => {
  await start(
    { for: Region, reconcile: () => ({ children: [page("rules", "b")] }) },
    { objects: [Region.build({ name: "west" }, { teams: [] })], namespaces: ["a"], settles: false },
  );
  const { status } = await cluster.admin.get({ ...Region, name: "west" });
  expect([status.conditions[0].message, await namesOf(configMaps)]).toEqual([
    expect.stringMatching(/would be in b/),
    [],
  ]);
});

test("children are watched where their owners are, whatever namespaces the operator has", async () => {
  await start({ for: { ...Site, namespace: "default" }, reconcile: pagesOf }, { namespaces: ["other"] });
  await cluster.admin.delete({ ...configMaps, ...where, name: "home" });
  await cluster.settle();
  expect(await namesOf(configMaps)).toEqual(["home"]);
});

test("a function that spreads the stored status recovers from a failure", async () => {
  let fails = true;
  const reconcile = ({ status }) => (fails ? Promise.reject(new Error("busy")) : { status: { ...status, count: 1 } });
  await start({ reconcile }, { settles: false });
  fails = false;
  await cluster.advance(60_000);
  expect(await ready()).toMatchObject({ status: "True" });
  await edit({ note: "later" });
  expect(await ready()).toMatchObject({ status: "True", observedGeneration: 2 });
});

test("a function that changes its argument changes nothing else", async () => {
  const vandalize = (resource) => {
    const result = pagesOf(resource);
    for (const part of [resource.metadata, resource.spec, resource]) for (const key in part) delete part[key];
    return result;
  };
  await start({ reconcile: vandalize, finalize: vandalize });
  expect(await site()).toMatchObject({ spec: { pages: ["home"] }, status: { observedGeneration: 1, count: 1 } });
  await cluster.admin.delete({ ...Site, ...where });
  await cluster.settle();
  expect(await site()).toBeUndefined();
});

test("a timeout shows in the status", async () => {
  const reconcile = (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
  await start({ timeoutMs: 1500, reconcile }, { settles: false });
  expect(await ready()).toMatchObject({ reason: "Timeout", message: expect.stringContaining("1500 ms") });
});

test("two controllers of one resource keep each other's fields and failures", async () => {
  const second = defineController({ name: "site-notes", for: Site, reconcile: () => ({ status: { note: "kept" } }) });
  await start(
    { reconcile: () => ({ children: [page("Not A Name")], status: { count: 1, tier: "paid" } }) },
    { others: [second], settles: false },
  );
  const { conditions, ...fields } = (await site()).status;
  expect(fields).toEqual({ count: 1, tier: "paid", note: "kept", observedGeneration: 1 });
  expect(conditions.map(({ type, status }) => `${type} ${status}`).sort()).toEqual([
    "Ready False",
    "SiteNotesReady True",
  ]);
});

test("controllers that divide a kind by labels each report in Ready", async () => {
  const second = defineController({ name: "b", for: { ...Site, labelSelector: "shard=b" }, reconcile() {} });
  await start(
    { for: { ...Site, labelSelector: "shard=a" }, reconcile() {} },
    { others: [second], objects: [Site.build({ ...where, labels: { shard: "b" } }, {})] },
  );
  expect(await ready()).toMatchObject({ status: "True" });
});

test("an owner is not ready before the operator has looked at its child", async () => {
  const Page = defineKind({ ...names, kind: "Page", spec: z.object({}) });
  const pages = defineController({ for: Page, reconcile: () => Promise.reject(new Error("no ink")) });
  await start(
    { owns: [Page], reconcile: () => ({ children: [Page.build({ name: "home" }, {})] }) },
    { others: [pages], settles: false },
  );
  expect((await ready()).message).toMatch(/^Page home: .*no ink/);
  expect(await events()).not.toContain("Normal Ready");
});

test("observed has each child once, though two entries of owns show it", async () => {
  let observed;
  const reconcile = (resource, context) => {
    observed = context.observed;
    return pagesOf(resource);
  };
  await start({ owns: [configMaps, { ...configMaps, labelSelector: "!other" }], reconcile });
  await edit({ note: "again" });
  expect(observed).toHaveLength(1);
});

test("under its own RBAC it runs and recreates a Job, and rolls pods for a Secret that it watches", async () => {
  const secret = { apiVersion: "v1", kind: "Secret" };
  const jobs = { apiVersion: "batch/v1", kind: "Job" };
  const job = (image) => ({
    ...jobs,
    metadata: { name: "seed" },
    spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "seed", image }] } } },
  });
  const reconcile = ({ spec }) => ({
    children: [
      { object: job(spec.note ?? "seed:1"), onImmutable: "recreate" },
      { object: buildDeployment("web"), rolloutTriggers: [{ name: "key", secretName: "key" }] },
    ],
  });
  const definition = { for: Site, owns: [jobs, deployments], watches: [{ query: secret }], reconcile };
  const key = { ...secret, metadata: { ...where, name: "key" }, stringData: { a: "1" } };
  await start(definition, { objects: [Site.build(where, {}), key] });
  await edit({ note: "seed:2" });
  await cluster.admin.patch({ ...secret, ...key.metadata }, { stringData: { a: "2" } }, { type: "merge" });
  await cluster.advance(60_000);
  const [[seed], [web]] = await Promise.all(
    [jobs, deployments].map(async (kind) => (await cluster.admin.list(kind)).items),
  );
  expect([seed.spec.template.spec.containers[0].image, web.metadata.generation]).toEqual(["seed:2", 2]);

  const operator = defineOperator({ name: "sites", controllers: [definition] });
  const granted = operator
    .manifests({ namespace: "default", image: "sites:1" })
    .flatMap(({ rules = [] }) =>
      rules.flatMap(({ verbs, resources }: any) => verbs.map((verb) => `${verb} ${resources[0]}`)),
    );
  const used = cluster.calls.map(({ verb, kind }) =>
    verb === "updateStatus" ? `update ${kind.toLowerCase()}s/status` : `${verb} ${kind.toLowerCase()}s`,
  );
  expect(granted).toEqual(expect.arrayContaining([...new Set(used)]));
});

test("an optional kind that goes away is left out, and the rest is still pruned", async () => {
  const Extra = defineKind({ ...names, kind: "Extra", spec: z.object({}) });
  const reconcile = (resource) => ({ children: [...pagesOf(resource).children, Extra.build({ name: "a" }, {})] });
  await start(
    { owns: [configMaps, { ...Extra, optional: true }], reconcile },
    { objects: [Extra.crd, Site.build(where, {})] },
  );
  expect(await namesOf(Extra)).toEqual(["a"]);
  await cluster.admin.delete({ ...Extra.crd, name: Extra.crd.metadata.name });
  await cluster.advance(60_000);
  await edit({ pages: ["shop"] });
  expect([await namesOf(configMaps), (await ready()).status]).toEqual([["shop"], "True"]);
});
