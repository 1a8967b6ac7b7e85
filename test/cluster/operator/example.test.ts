// The Database example as real processes, under its own manifests. The tests are steps of one story.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "node:tls";
import { type KubeObject, reconcile, reconcileAll, unwrap } from "deploywright";
import { type ControlPlane, simulateWorkloads, startControlPlane } from "deploywright/testing";
import { parseManifests } from "deploywright/yaml";
import { build } from "esbuild";
import { bucketsAt } from "../../../examples/operator/buckets.js";
import { childrenOf, Database, databaseOperator } from "../../../examples/operator/operator.js";
import { freePorts } from "../../../packages/testing/src/control-plane/programs.js";
import { ROOT } from "../../support/built-package.js";
import { createAuthority } from "../../../packages/testing/src/sandbox/certificates.js";
import { kubectl, rawRequest, run, serviceAccountToken } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { writeKubeconfig } from "../runtime/operator.js";
import { type Replica, startBucketStore, startReplica } from "./operator-process.js";

const folder = mkdtempSync(join(tmpdir(), "operator-"));
const bundle = join(folder, "operator.cjs");
const authority = createAuthority();
const operator = databaseOperator(bucketsAt(undefined));
const stopKubelet = new AbortController();
const replicas: Replica[] = [];
let plane: ControlPlane;
let buckets: Awaited<ReturnType<typeof startBucketStore>>;
let ports: number[];

const inShop = (name: string) => ({ namespace: "shop", name });
const old = { apiVersion: "db.example.com/v1alpha1", kind: "Database" };
const read = (name: string) => plane.client.get({ ...Database, ...inShop(name) });
const readyOf = async (name: string) => (await read(name))?.status?.conditions?.find(({ type }) => type === "Ready");
const manifestsFor = (port: number) =>
  operator.manifests({
    namespace: "operators",
    image: "databases:1",
    webhooks: { url: `https://127.0.0.1:${port}`, ca: authority.ca },
  });

function renewCertificate(commonName: string): void {
  const { cert, key } = authority.issue(commonName);
  writeFileSync(join(folder, "tls.key"), key);
  writeFileSync(join(folder, "tls.crt"), cert);
}

async function startOperator(port: number): Promise<Replica> {
  const flags = [
    `--kubeconfig=${join(folder, "kubeconfig")}`,
    "--leader-election-namespace=operators",
    `--webhook-bind-address=127.0.0.1:${port}`,
    `--webhook-cert-path=${folder}`,
  ];
  const replica = startReplica(bundle, flags, { BUCKETS_URL: buckets.url });
  replicas.push(replica);
  await eventually(async () => (await replica.fetch("/readyz")).ok);
  return replica;
}

/** The server's own account of what the operator asked of it, discovery aside. */
function audited(): { call: string; code: number }[] {
  const lines = readFileSync(join(folder, "audit.log"), "utf8").split("\n").slice(0, -1);
  return lines
    .map((line) => JSON.parse(line))
    .filter(({ objectRef }) => objectRef)
    .map(({ verb, objectRef: { resource, subresource }, responseStatus }) => ({
      call: `${verb} ${resource}${subresource ? `/${subresource}` : ""}`,
      code: responseStatus?.code,
    }));
}

async function storedVersionOf(name: string): Promise<string> {
  const key = Buffer.from(`/registry/db.example.com/databases/shop/${name}`).toString("base64");
  const reply = await fetch(`${plane.etcdEndpoint}/v3/kv/range`, { method: "POST", body: JSON.stringify({ key }) });
  return JSON.parse(Buffer.from((await reply.json()).kvs[0].value, "base64").toString()).apiVersion;
}

beforeAll(async () => {
  const rules = [{ level: "Metadata", users: ["system:serviceaccount:operators:databases"] }];
  writeFileSync(
    join(folder, "policy.json"),
    JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", omitStages: ["RequestReceived"], rules }),
  );
  // The CRD as an earlier release of the operator had it.
  const { spec } = Database.crd as any;
  const earlier = { ...Database.crd, spec: { ...spec, versions: [{ ...spec.versions[1], storage: true }] } };
  plane = await startControlPlane({
    controllers: ["statefulset", "garbagecollector"],
    crds: [earlier],
    apiServerFlags: [
      `--audit-policy-file=${join(folder, "policy.json")}`,
      `--audit-log-path=${join(folder, "audit.log")}`,
      "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    ],
  });
  void simulateWorkloads(plane.client, { controllers: false }).run(stopKubelet.signal);
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "operators", labels } });
  await plane.client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
  await plane.client.create({ ...old, metadata: inShop("legacy"), spec: { size: 1, backupSchedule: "0 1 * * *" } });

  buckets = await startBucketStore();
  ports = await freePorts(2);
  renewCertificate("first");
  await build({
    entryPoints: [join(ROOT, "examples/operator/main.ts")],
    outfile: bundle,
    bundle: true,
    minify: true,
    platform: "node",
    logLevel: "error",
  });
  const { error } = await reconcileAll(plane.client, manifestsFor(ports[0]!));
  if (error) throw error;
  writeKubeconfig(plane, join(folder, "kubeconfig"), {
    token: await serviceAccountToken(plane, "operators", "databases"),
  });
}, 300_000);

afterAll(async () => {
  for (const { child } of replicas) child.kill("SIGKILL");
  stopKubelet.abort();
  buckets?.close();
  await plane?.stop();
  rmSync(folder, { recursive: true });
});

test("its printed manifests are valid, and its pods pass the restricted level", async () => {
  const objects = unwrap(
    parseManifests(await run(process.execPath, [bundle, "manifests", "-n", "operators", "--image=databases:1"])),
  ) as any[];
  expect(objects).toEqual(operator.manifests({ namespace: "operators", image: "databases:1" }));
  // Only dry runs: these name a Service, which is not on loopback.
  for (const object of objects.filter(({ apiVersion }) => !apiVersion.startsWith("cert-manager")))
    await kubectl(
      plane,
      ["apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-"],
      object.kind === "CustomResourceDefinition"
        ? JSON.parse(JSON.stringify(object).replaceAll("db.example.com", "dry.example.com"))
        : object.kind.endsWith("Configuration")
          ? { ...object, metadata: { name: "dry" } }
          : object,
    );
  const { template } = objects.find(({ kind }) => kind === "Deployment").spec;
  const createPod = (spec: object) =>
    rawRequest(plane, "POST", "/api/v1/namespaces/operators/pods?dryRun=All", { metadata: { name: "a" }, spec });
  expect((await createPod(template.spec)).status).toBe(201);
  expect((await createPod({ ...template.spec, securityContext: {} })).status).toBe(403);
});

test("it syncs through its own conversion webhook, and a Database becomes Ready", async () => {
  await startOperator(ports[0]!);
  await plane.client.create(Database.build(inShop("orders"), { replicas: 3, backup: {}, monitoring: true }));
  await eventually(async () =>
    expect([await readyOf("orders"), await readyOf("legacy")]).toMatchObject([{ status: "True" }, { status: "True" }]),
  );
  const { metadata, status } = (await read("orders"))!;
  expect(status).toMatchObject({ bucket: `db-${metadata.uid}`, host: "orders.shop.svc", observedGeneration: 1 });
  expect(buckets.names).toContain(status?.bucket);
  expect(await kubectl(plane, ["get", "db", "orders", "-n", "shop"])).toMatch(/READY +REPLICAS +AGE\norders +True +3 /);
  expect(replicas[0]!.output()).toContain("ServiceMonitor orders is left out");
}, 240_000);

test("the optional kind is used once it is installed", async () => {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await plane.client.create({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "servicemonitors.monitoring.coreos.com" },
    spec: {
      group: "monitoring.coreos.com",
      scope: "Namespaced",
      names: { kind: "ServiceMonitor", plural: "servicemonitors" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
  await eventually(async () =>
    expect(
      await plane.client.get({ apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor", ...inShop("orders") }),
    ).toBeDefined(),
  );
}, 240_000);

test("the webhook and the CEL rule refuse, at either version", async () => {
  await expect(plane.client.create(Database.build(inShop("even"), { replicas: 2 }))).rejects.toThrow(/must be odd/);
  await expect(plane.client.create({ ...old, metadata: inShop("even"), spec: { size: 4 } })).rejects.toThrow(
    /must be odd/,
  );
  await expect(
    kubectl(plane, ["patch", "db", "orders", "-n", "shop", "--type=merge", "-p", '{"spec":{"storageGi":2}}']),
  ).rejects.toThrow(/cannot be resized/);
});

test("an edit at v1alpha1 loses nothing that only v1 has", async () => {
  const before = (await read("orders"))!;
  const edited = await eventually(async () => {
    const asOld = (await plane.client.get<any>({ ...old, ...inShop("orders") }))!;
    return plane.client.update({ ...asOld, spec: { ...asOld.spec, backupSchedule: "0 4 * * *" } });
  });
  expect(edited.spec).toEqual({ version: "17", size: 3, backupSchedule: "0 4 * * *" });
  const after = (await read("orders"))!;
  expect(after.spec).toEqual({ ...before.spec, monitoring: true, backup: { schedule: "0 4 * * *" } });
  expect(after.metadata.annotations).toBeUndefined();
});

test("every kind of child is repaired and pruned, and the password stays", async () => {
  const db = (await read("orders"))!;
  const secret = { apiVersion: "v1", kind: "Secret", ...inShop("orders") };
  const { data } = (await plane.client.get(secret))!;
  for (const child of childrenOf(db, "") as any[]) {
    const object: KubeObject = child.object ?? child;
    const ref = { apiVersion: object.apiVersion, kind: object.kind, ...inShop("orders") };
    await plane.client.patch(ref, { metadata: { labels: { "app.kubernetes.io/name": "edited" } } }, { type: "merge" });
    await eventually(async () =>
      expect((await plane.client.get(ref))?.metadata.labels).toMatchObject({ "app.kubernetes.io/name": "postgres" }),
    );
    // As an earlier version of the operator would have left it.
    await reconcile(
      plane.client,
      { ...object, metadata: inShop("left-over") },
      { owner: db, fieldManager: "database" },
    );
    await eventually(async () => expect(await plane.client.get({ ...ref, name: "left-over" })).toBeUndefined());
  }
  expect((await plane.client.get(secret))?.data).toEqual(data);
}, 240_000);

test("a failure shows in the status, as an Event and in the metrics, and then heals", async () => {
  buckets.before = () => Promise.reject(new Error("out of disks"));
  await plane.client.create(Database.build(inShop("unlucky"), {}));
  await eventually(async () =>
    expect(await kubectl(plane, ["describe", "db", "unlucky", "-n", "shop"])).toMatch(
      /Warning +ReconcileFailed .*\(x\d+ over.*out of disks/,
    ),
  );
  expect(await readyOf("unlucky")).toMatchObject({
    status: "False",
    reason: "ReconcileFailed",
    message: expect.stringContaining("out of disks"),
  });
  const metrics = await (await replicas[0]!.fetch("/metrics")).text();
  expect(metrics).toMatch(/^controller_runtime_reconcile_errors_total{controller="database"} [1-9]/m);
  expect(metrics).toMatch(/^controller_runtime_reconcile_total{controller="database",result="success"} [1-9]/m);
  expect(metrics).toMatch(
    /^controller_runtime_webhook_requests_total{webhook="\/validate\/databases.db.example.com",code="200"} [1-9]/m,
  );
  expect(metrics).toMatch(/^leader_election_master_status{name="databases"} 1/m);
  expect(metrics).toMatch(/^workqueue_depth{name="database",controller="database"} /m);
  buckets.before = async () => {};
  await eventually(async () => expect(await readyOf("unlucky")).toMatchObject({ status: "True" }));
}, 240_000);

test("a Database that is forced away in the middle of a pass does no harm", async () => {
  const ref = { ...Database, ...inShop("unlucky") };
  const release = await new Promise<(value?: unknown) => void>((held) => {
    buckets.before = () => new Promise(held);
    void plane.client.patch(ref, { metadata: { labels: { wake: "up" } } }, { type: "merge" });
  });
  buckets.before = async () => {};
  await plane.client.delete(ref);
  await plane.client.patch(ref, { metadata: { finalizers: null } }, { type: "merge" });
  await eventually(async () =>
    expect(await plane.client.get({ apiVersion: "v1", kind: "Secret", ...inShop("unlucky") })).toBeUndefined(),
  );
  release();
  await eventually(() => audited().some(({ call }) => call === "get databases"));
  expect((await replicas[0]!.fetch("/readyz")).status).toBe(200);
}, 240_000);

test("a renewed certificate is served without a restart", async () => {
  renewCertificate("second");
  const servedName = () =>
    new Promise((resolve, reject) => {
      const socket = connect({ host: "127.0.0.1", port: ports[0], ca: authority.ca }, () => {
        resolve(socket.getPeerCertificate().subject.CN);
        socket.end();
      }).on("error", reject);
    });
  await eventually(async () => expect(await servedName()).toBe("second"));
});

test("the standby serves webhooks, and takes over when the leader drains", async () => {
  const [leader, standby] = [replicas[0]!, await startOperator(ports[1]!)];
  expect((await reconcileAll(plane.client, manifestsFor(ports[1]!))).error).toBeUndefined();
  const metrics = async () => (await standby.fetch("/metrics")).text();
  await eventually(async () => {
    await expect(plane.client.create(Database.build(inShop("even"), { replicas: 2 }))).rejects.toThrow(/must be odd/);
    await plane.client.get({ ...old, ...inShop("orders") });
    expect(await metrics()).toMatch(
      /webhook="\/convert[^]*webhook="\/validate|webhook="\/validate[^]*webhook="\/convert/,
    );
  });
  expect(await metrics()).toMatch(/^leader_election_master_status{name="databases"} 0/m);

  leader.child.kill("SIGTERM");
  expect(await leader.exited).toEqual([0, null]);
  expect(leader.logs().every(({ level, time, msg }) => level && time && msg)).toBe(true);
  const { status } = (await read("orders"))!;
  await plane.client.delete({ ...Database, ...inShop("orders") });
  await eventually(async () => expect(await read("orders")).toBeUndefined());
  expect(buckets.names).not.toContain(status?.bucket);
}, 240_000);

test("it used every verb of its RBAC, and needed no other", async () => {
  const granted = manifestsFor(1)
    .flatMap(({ rules = [] }: any) => rules)
    .flatMap(({ verbs, resources }) => verbs.map((verb: string) => `${verb} ${resources[0]}`));
  expect(audited().filter(({ code }) => code === 403)).toEqual([]);
  // No request names this one. An admission plugin asks for it, as the next test shows.
  expect(new Set([...audited().map(({ call }) => call), "update databases/finalizers"])).toEqual(new Set(granted));
});

test("without the right to update finalizers, it cannot own a child", async () => {
  const role = manifestsFor(1).find(({ kind }) => kind === "ClusterRole") as any;
  await reconcile(plane.client, {
    ...role,
    rules: role.rules.filter(({ resources }: any) => resources[0] !== "databases/finalizers"),
  });
  await plane.client.create(Database.build(inShop("denied"), {}));
  await eventually(async () =>
    expect(await readyOf("denied")).toMatchObject({
      reason: "Forbidden",
      message: expect.stringContaining("finalizers"),
    }),
  );
}, 240_000);

test("one command moves stored objects to the current version", async () => {
  // With the operator paused, as its own writes would move the object too.
  replicas[1]!.child.kill("SIGTERM");
  await replicas[1]!.exited;
  await plane.client.update({
    ...(await plane.client.get<any>({
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      namespace: "operators",
      name: "databases",
    }))!,
    spec: {
      holderIdentity: "someone-else",
      leaseDurationSeconds: 3600,
      renewTime: new Date().toISOString().replace("Z", "000Z"),
    },
  });
  await startOperator(ports[1]!);
  const crd = manifestsFor(ports[1]!)[0] as any;
  const storingOld = {
    ...crd,
    spec: { ...crd.spec, versions: crd.spec.versions.map((each: any) => ({ ...each, storage: !each.storage })) },
  };
  const storeAs = async (definition: KubeObject, apiVersion: string, name: string) => {
    await reconcile(plane.client, definition);
    await eventually(async () => {
      await plane.client.patch(
        { ...old, ...inShop(name) },
        { metadata: { labels: { at: String(Date.now()) } } },
        { type: "merge" },
      );
      expect(await storedVersionOf(name)).toBe(apiVersion);
    });
  };
  await storeAs(storingOld, old.apiVersion, "legacy");
  await storeAs(crd, Database.apiVersion, "denied");
  expect(await storedVersionOf("legacy")).toBe(old.apiVersion);

  await run(process.execPath, [bundle, "migrate", `--kubeconfig=${plane.kubeconfig}`]);
  expect(await storedVersionOf("legacy")).toBe(Database.apiVersion);
  expect((await plane.client.get<any>({ ...crd, name: crd.metadata.name }))?.status.storedVersions).toEqual(["v1"]);
  expect((await plane.client.get({ ...old, ...inShop("legacy") }))?.spec).toEqual({
    version: "17",
    size: 1,
    backupSchedule: "0 1 * * *",
  });
}, 240_000);
