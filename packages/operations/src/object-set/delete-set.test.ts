import { describe, expect, test } from "@jest/globals";
import { deleteSet, DeploywrightError, listSets, planAll, reconcileAll, refOf, unwrap } from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { buildDeployment, buildObject } from "deploywright/testing";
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
const app = { namespace, set: "app" };
const pruning = { ...app, prune: true };
const names = ({ pruned }: { pruned: any[] }) =>
  pruned.map(({ ref, action, error }) => `${ref.name} ${action ?? error.reason}`);
const refFor = (object: object) => refOf(inNamespace(namespace, object));
const widget = (name: string, metadata = {}) => buildObject("example.com/v1", "Widget", name, {}, metadata);
const members = async (client: any) =>
  (await listSets(client)).map((each) => `${each.set}: ${each.members.map(({ name }) => name).join()}`);

test("listSets gives each named set with its members, and deleteSet removes one", async () => {
  const client = createMemoryClient();
  const owner = await client.create(widget("owner"));
  await reconcileAll(
    client,
    [buildDeployment("web"), inNamespace("other", secret("db", "x")), namespaceNamed("other")],
    { ...app, fieldManager: "ci" },
  );
  await reconcileAll(client, [configMap("b")], { namespace: "other", set: "app-2" });
  await reconcileAll(client, [configMap("c")], { owner, prune: true });
  const { labels } = (await client.get(refFor(buildDeployment("web"))))!.metadata;
  await client.create(buildDeployment("copy", { labels }));

  expect(await listSets(client, { namespace })).toEqual([
    { ...app, members: [refOf(inNamespace("other", secret("db", ""))), refFor(buildDeployment("web"))] },
  ]);
  expect(names(await deleteSet(client, { ...app, dryRun: true }))).toEqual(["web delete", "db delete"]);
  expect(await members(client)).toEqual(["app: db,web", "app-2: b"]);
  expect(names(await deleteSet(client, app))).toEqual(["web delete", "db delete"]);
  expect(await members(client)).toEqual(["app-2: b"]);
  expect(await deleteSet(client, app)).toMatchObject({ ok: true, warnings: ["There is no set default/app"] });
  await expect(deleteSet(client, { namespace, owner } as any)).rejects.toMatchObject({ field: "set" });
});

test("a damaged inventory hides no other set", async () => {
  const client = createMemoryClient();
  for (const set of ["a", "b"]) await reconcileAll(client, [secret(set, "x")], { namespace, set });
  const [first] = (await client.list({ apiVersion: "v1", kind: "ConfigMap" })).items;
  await client.update({ ...first!, data: {} });
  expect(await listSets(client)).toMatchObject([
    { warnings: [expect.stringContaining("damaged")] },
    { members: [{ name: "b" }] },
  ]);
});

test.each([
  [{ annotations: { "helm.sh/resource-policy": "keep" } }],
  [{ annotations: { "argocd.argoproj.io/sync-options": "Validate=false, Prune=false" } }],
  [{ annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } }],
  [{ labels: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } }],
  [{ labels: { precious: "yes" } }],
])("an object with %j is kept, with a warning", async (metadata) => {
  const client = createMemoryClient();
  await reconcileAll(
    client,
    [widget("kept", metadata), widget("gone", { annotations: { "argocd.argoproj.io/sync-options": "Prune=true" } })],
    app,
  );
  const result = await deleteSet(client, { ...app, keep: (live) => live.metadata.labels?.precious === "yes" });
  expect([names(result), result.warnings]).toEqual([["gone delete"], [expect.stringContaining("Widget default/kept")]]);
  expect(await members(client)).toEqual(["app: kept"]);
});

test.each([
  ["one field manager", {}, {}],
  ["one in exclusive mode", { mode: "exclusive" }, { mode: "exclusive" }],
  ["two field managers", { fieldManager: "a" }, { fieldManager: "b" }],
] as const)("two sets of %s share an object quietly, and the last to drop it deletes it", async (_, first, second) => {
  for (const leaves of [0, 1]) {
    const { client, writes } = observed(createMemoryClient());
    const sets = [
      { ...pruning, ...first },
      { ...pruning, ...second, set: "other" },
    ];
    const shared = [configMap("shared")];
    for (const options of sets) await reconcileAll(client, shared, options);
    writes.length = 0;
    for (const options of sets) await reconcileAll(client, shared, options);
    expect(writes).toEqual([]);

    expect(await reconcileAll(client, [], sets[leaves])).toMatchObject({
      pruned: [],
      warnings: [expect.stringContaining("another set")],
    });
    expect(await members(client)).toEqual([`${sets[1 - leaves]!.set}: shared`]);
    expect(names(await reconcileAll(client, [], sets[1 - leaves]))).toEqual(["shared delete"]);
  }
});

test.each([false, true])(
  "an object that one set disables is kept for another (stopOnError: %s)",
  async (stopOnError) => {
    const client = createMemoryClient();
    const shared = [configMap("shared")];
    const disable = (set: string) => reconcileAll(client, shared, { ...pruning, set, stopOnError, enabled: false });
    for (const set of ["a", "b"]) await reconcileAll(client, shared, { ...pruning, set });
    const kept = { action: "none", warnings: [expect.stringContaining("another set")] };
    const live = await client.get(refFor(shared[0]));
    expect(unwrap(planAll(shared, [live], { ...pruning, set: "a", enabled: false })).results).toMatchObject([kept]);
    for (let pass = 0; pass < 2; pass++) expect((await disable("a")).results).toMatchObject([kept]);
    expect(await members(client)).toEqual(["b: shared"]);
    expect((await disable("b")).results).toMatchObject([{ action: "delete" }]);
  },
);

describe("a resource whose finalizer its operator removes", () => {
  async function installed() {
    const host = createMemoryClient();
    const orders = widget("orders", { finalizers: ["example.com/clean-up"] });
    await reconcileAll(host, [buildDeployment("operator"), orders], app);
    const release = async () => {
      const live = (await host.get(refOf(orders)))!;
      await host.update({ ...live, metadata: { ...live.metadata, finalizers: [] } });
    };
    return { host, release };
  }

  test("with wait, holds the operator, in a later call too, which does not delete it again", async () => {
    const { host, release } = await installed();
    const first = await deleteSet(host, { ...app, wait: true, timeoutMs: 0 });
    expect([names(first), first.error?.message]).toEqual([
      ["orders Timeout"],
      expect.stringContaining("example.com/clean-up"),
    ]);

    const { client, writes } = observed(host);
    expect(names(await deleteSet(client, { ...app, wait: true, timeoutMs: 0 }))).toEqual(["orders Timeout"]);
    expect(writes).toEqual([]);
    const last = await deleteSet(host, {
      ...app,
      wait: true,
      onReadiness: ({ state }) => state === "terminating" && release(),
    });
    expect([names(last), await members(host)]).toEqual([["operator delete"], []]);
  });

  test("without wait, is a warning also when both are disabled", async () => {
    const { host } = await installed();
    const objects = [buildDeployment("operator"), widget("orders")];
    expect((await reconcileAll(host, objects, { ...app, enabled: false })).results).toMatchObject([
      { warnings: [expect.stringMatching(/orders.*wait: true/)] },
      { warnings: [] },
    ]);
  });

  test("without wait, is a warning also when the operator leaves a pass later", async () => {
    const { host } = await installed();
    expect((await reconcileAll(host, [buildDeployment("operator")], pruning)).warnings).toEqual([]);
    expect((await reconcileAll(host, [], pruning)).warnings).toEqual([expect.stringMatching(/orders.*wait: true/)]);
    expect((await reconcileAll(host, [], pruning)).warnings).toEqual([]);
  });

  test("without wait, is a warning, and is remembered until it is gone", async () => {
    const { host, release } = await installed();
    expect((await deleteSet(host, app)).warnings).toEqual([expect.stringMatching(/orders.*wait: true/)]);
    expect(await members(host)).toEqual(["app: orders"]);
    await release();
    await deleteSet(host, app);
    expect(await members(host)).toEqual([]);
  });
});

describe("a kind is forgotten only once its objects are shown to be gone", () => {
  const unknown = () => Promise.reject(new DeploywrightError("UnknownKind", "no such kind"));
  const apiService = {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1.example.com" },
    spec: {
      group: "example.com",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace, name: "api" },
    },
  };

  const ownGroup = {
    ...apiService,
    metadata: { ...apiService.metadata, labels: { "kube-aggregator.kubernetes.io/automanaged": "onstart" } },
    spec: { ...apiService.spec, service: undefined },
  };

  test.each([
    ["a kind of the server's own that we do not know", widget("old"), [ownGroup], /^Widget$/],
    ["a built-in kind", service("old"), [], /^Service$/],
    ["a kind whose CRD exists", widget("old"), [definitionOf("Widget")], /^Widget$/],
    ["an aggregated kind", widget("old"), [apiService], /^Widget$/],
    ["a kind whose CRD cannot be looked for", widget("old"), [], /Widget|Definition/],
  ])("not after a 404 for %s", async (_, object, others, broken) => {
    const host = createMemoryClient();
    for (const other of others) await host.create(other);
    await reconcileAll(host, [object], pruning);
    const client = around(host, { list: (proceed, { kind }) => (broken.test(kind) ? unknown() : proceed()) });
    expect((await reconcileAll(client, [], pruning)).warnings).toEqual([
      expect.stringContaining("could not be listed"),
    ]);
    expect((await deleteSet(client, app)).ok).toBe(false);
    expect(names(await reconcileAll(host, [], pruning))).toEqual(["old delete"]);
  });

  test("not after a 404 for a delete", async () => {
    const host = createMemoryClient();
    await reconcileAll(host, [service("old")], pruning);
    let deletes = 0;
    const client = around(host, { delete: (proceed) => (deletes++ === 0 ? Promise.reject({ code: 404 }) : proceed()) });
    await reconcileAll(client, [], pruning);
    expect(await host.get(refFor(service("old")))).toBeUndefined();
  });
});

test("an object that is served under a second name is not pruned under the first", async () => {
  const host = createMemoryClient();
  await reconcileAll(host, [widget("w")], pruning);
  const live = (await host.get(refOf(widget("w"))))!;
  const moved = { ...widget("w"), apiVersion: "moved.example.com/v1" };
  const client = around(host, {
    get: (proceed, { apiVersion }) => (apiVersion === moved.apiVersion ? { ...live, apiVersion } : proceed()),
    update: (proceed, object) => (object.apiVersion === moved.apiVersion ? object : proceed()),
  });
  expect(await reconcileAll(client, [moved], pruning)).toMatchObject({ ok: true, pruned: [] });
});

describe("pruneKinds", () => {
  const pruneKinds = ["ConfigMap", "Secret"].map((kind) => ({ apiVersion: "v1", kind }));

  test("prunes by owner with no inventory, asks only for the owner's objects, and refuses another kind", async () => {
    const host = createMemoryClient();
    const [owner, rival] = await Promise.all(["owner", "rival"].map((name) => host.create(widget(name))));
    const hints = new Set<string>();
    const { client, writes } = observed(
      around(host, { list: (proceed, _, { controlledBy }) => (hints.add(controlledBy), proceed()) }),
    );
    await reconcileAll(host, [secret("theirs", "x")], { owner: rival, prune: true, pruneKinds });
    const apply = (...objects: object[]) => reconcileAll(client, objects, { owner, prune: true, pruneKinds });
    await apply(secret("a", "x"));
    await apply(configMap("b"));
    expect((await apply(service("c"))).error?.message).toContain("pruneKinds");
    expect([writes, [...hints]]).toEqual([
      ["create Secret/a", "create ConfigMap/b", "delete Secret/a"],
      [owner!.metadata.uid],
    ]);
  });

  test("finds a cluster-scoped owner's objects in every namespace", async () => {
    const client = createMemoryClient();
    const options = { owner: await client.create(namespaceNamed("owner")), prune: true, pruneKinds };
    await reconcileAll(
      client,
      ["a", "b"].map((name) => inNamespace(name, configMap(name))),
      options,
    );
    expect(names(await reconcileAll(client, [], options))).toEqual(["a delete", "b delete"]);
  });
});
