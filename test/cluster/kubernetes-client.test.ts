import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reconcile, refOf } from "deploywright";
import { createKubernetesClient, type KubernetesClientOptions } from "deploywright/kubernetes";
import { addFinalizer, createController, setStatus } from "deploywright/runtime";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { createAuthority } from "../../packages/testing/src/sandbox/certificates.js";
import { kubectl, rawRequest, serviceAccountToken } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { startProxy } from "../support/proxy.js";
import { observe } from "./client-node/observe.js";

const authority = createAuthority();
const cleanups: (() => unknown)[] = [];
let plane: ControlPlane;
let robotToken: string;

const named = (apiVersion: string, kind: string, name: string, rest = {}): any => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default" },
  ...rest,
});
const configMap = (name: string) => named("v1", "ConfigMap", name, { data: { a: "b" } });

function definition(kind: string, schema: object = { type: "object", "x-kubernetes-preserve-unknown-fields": true }) {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema } }];
  const spec = { group: "example.com", scope: "Namespaced", names: { kind, plural }, versions };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec,
  };
}

async function behindProxy(options?: KubernetesClientOptions) {
  const proxy = await startProxy(plane.server);
  const client = createKubernetesClient(plane.kubeConfigFor({ server: proxy.url }), options);
  cleanups.push(() => client.close().then(() => proxy.close()));
  return { proxy, client };
}

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), "client-ca-"));
  cleanups.push(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "ca.crt"), authority.ca);
  writeFileSync(join(folder, "crd.json"), JSON.stringify(definition("Service")));
  plane = await startControlPlane({ crds: [folder], apiServerFlags: [`--client-ca-file=${folder}/ca.crt`] });
  await plane.client.create(named("v1", "ServiceAccount", "robot"));
  robotToken = await serviceAccountToken(plane, "default", "robot");
});

afterAll(async () => {
  await plane?.stop();
  for (const cleanup of cleanups) await cleanup();
});

describe("createKubernetesClient", () => {
  test("writes as deploywright-client unless it is given a manager", async () => {
    const created = await plane.client.create(configMap("managers"));
    const updated = await plane.client.update({ ...created, data: { a: "b", c: "d" } }, { fieldManager: "me" });
    expect(
      updated.metadata.managedFields
        .map(({ manager }: any): string => manager)
        .sort((a: string, b: string) => a.localeCompare(b)),
    ).toEqual(["deploywright-client", "me"]);
  });

  test("keeps a name's case and punctuation, and drops the namespace of a cluster-scoped kind", async () => {
    const role = named("rbac.authorization.k8s.io/v1", "ClusterRole", "My:Rôle ?#&");
    const created = await plane.client.create(role);
    expect(created.metadata.namespace).toBeUndefined();
    expect(await plane.client.get(refOf(role))).toEqual(created);
  });

  test("finds a kind when its CRD comes, and misses it when it goes", async () => {
    const widget = named("example.com/v1", "Widget", "a");
    const isUnknown = () => expect(plane.client.get(refOf(widget))).rejects.toMatchObject({ reason: "UnknownKind" });
    await isUnknown();
    const crd = await plane.client.create(definition("Widget"));
    expect(await eventually(() => plane.client.get(refOf(widget)))).toBeUndefined();
    await plane.client.delete(refOf(crd));
    await eventually(isUnknown);
  });

  test("lists what the server packs with gzip", async () => {
    const data = { a: "é".repeat(200_000) };
    await plane.client.create({ ...configMap("large"), data });
    const { items } = await plane.client.list({
      apiVersion: "v1",
      kind: "ConfigMap",
      fieldSelector: "metadata.name=large",
    });
    expect(items).toMatchObject([{ kind: "ConfigMap", data }]);
  });

  test("lists only what controlledBy asks for, as the memory client does", async () => {
    const { name, uid } = (await plane.client.create(configMap("parent"))).metadata;
    for (const controller of [true, false]) {
      const child = configMap(`controlled-${controller}`);
      child.metadata.ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name, uid, controller }];
      await plane.client.create(child);
    }
    const { items } = await plane.client.list({ apiVersion: "v1", kind: "ConfigMap" }, { controlledBy: uid });
    expect(items.map(({ metadata }) => metadata.name)).toEqual(["controlled-true"]);
  });

  test("passes warnings to the logger", async () => {
    const logger = { debug() {}, info() {}, error() {}, warn: jest.fn() };
    const { client } = await behindProxy({ logger });
    await client.create({ ...configMap("warned"), dâta: {} });
    expect(logger.warn.mock.calls).toEqual([[{ object: "ConfigMap default/warned" }, 'unknown field "dâta"']]);
  });

  test("reports a missing permission, and an oversized object", async () => {
    const robot = createKubernetesClient(plane.kubeConfigFor({ token: robotToken }));
    cleanups.push(() => robot.close());
    await expect(robot.get(refOf(configMap("a")))).rejects.toMatchObject({ reason: "Forbidden", code: 403 });
    const huge = { ...configMap("huge"), data: { a: "x".repeat(3.5 * 2 ** 20) } };
    await expect(plane.client.create(huge)).rejects.toMatchObject({ reason: "RequestEntityTooLarge" });
  });

  test("hides a Secret's values where a policy quotes them", async () => {
    const matchConstraints = {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets"] }],
    };
    const validations = [{ expression: "false", messageExpression: "'weak: ' + object.data.password" }];
    const admission = (kind: string, spec: object) =>
      plane.client.create(named("admissionregistration.k8s.io/v1", kind, "quoting", { spec }));
    await admission("ValidatingAdmissionPolicy", { matchConstraints, validations });
    await admission("ValidatingAdmissionPolicyBinding", { policyName: "quoting", validationActions: ["Deny"] });
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { generateName: "s-", namespace: "default" },
      stringData: { password: "hunter2" },
    };
    await eventually(() => expect(plane.client.create(secret)).rejects.toThrow(/weak: \[redacted\]$/), {
      timeoutMs: 30_000,
    });
  });

  test("a write whose reply is lost is of unknown outcome, and was applied once", async () => {
    const { client, proxy } = await behindProxy();
    await client.get(refOf(configMap("lost")));
    proxy.dropNextReply();
    await expect(client.create(configMap("lost"))).rejects.toMatchObject({ reason: "UnknownOutcome" });
    expect(await client.get(refOf(configMap("lost")))).toMatchObject({ data: { a: "b" } });
  });

  test("a watch gets each event once, in order, through a cut and a stall", async () => {
    const { client, proxy } = await behindProxy({ watchStallMs: 2000 });
    const query = { apiVersion: "v1", kind: "ConfigMap", namespace: "kube-public" };
    const { resourceVersion } = await client.list(query);
    const seen: string[] = [];
    const watching = (async () => {
      for await (const { type, object } of client.watch(query, { resourceVersion })) {
        if (type !== "BOOKMARK") seen.push(object.metadata.name);
      }
    })();
    const written: string[] = [];
    const writeSome = async () => {
      for (let i = 0; i < 20; i++) {
        const name = `w${written.length}`;
        written.push(name);
        await plane.client.create({ ...configMap(name), metadata: { name, namespace: query.namespace } });
      }
    };
    await writeSome();
    proxy.cutAfter(3000);
    await writeSome();
    await eventually(() => seen.length >= 40);
    proxy.stall();
    proxy.restore();
    await writeSome();
    await eventually(() => seen.length >= 60);
    await client.close();
    await watching;
    expect(seen).toEqual(written);
    expect(proxy.connections).toBeGreaterThanOrEqual(3);
  });
});

test("a dry run stores nothing, and gives the server's warnings and causes", async () => {
  const typo = { ...configMap("dry"), daat: {} };
  expect(await plane.client.dryRun("create", typo)).toMatchObject({
    object: configMap("dry"),
    warnings: ['unknown field "daat"'],
  });
  expect(await plane.client.get(refOf(typo))).toBeUndefined();
  await expect(plane.client.dryRun("create", { ...configMap("Dry"), data: { "a b": "" } })).rejects.toMatchObject({
    causes: [{ field: "metadata.name", reason: "FieldValueInvalid" }, { field: "data[a b]" }],
  });
});

test("integers past 2^53 keep their digits through a controller, a patch and the adapter", async () => {
  const meters = { apiVersion: "example.com/v1", kind: "Meter", namespace: "default" };
  const crd: any = definition("Meter");
  crd.spec.versions[0].subresources = { status: {} };
  await plane.client.create(crd);
  await eventually(() => plane.client.list(meters));
  const path = "/apis/example.com/v1/namespaces/default/meters";
  const ids = '"ids":[1234567890123456789,1234567890123456790,9223372036854775807]';
  const seen = '"seen":-9007199254740993';
  await rawRequest(
    plane,
    "POST",
    path,
    JSON.stringify(named("example.com/v1", "Meter", "big", { spec: { ids: 0 } })).replace('"ids":0', ids),
  );
  await rawRequest(plane, "PATCH", `${path}/big/status`, `{"status":{${seen}}}`);

  const stop = new AbortController();
  const running = createController({
    client: plane.client,
    name: "meters",
    for: meters,
    async reconcile(meter, { client }) {
      await addFinalizer(client, meter, "example.com/counted");
      await reconcile(client, named("example.com/v1", "Meter", "big", { spec: { colour: "red" } }));
      await setStatus(client, meter, { phase: "Counted" });
    },
  }).run(stop.signal);
  const read = (): Promise<any> => plane.client.get({ ...meters, name: "big" });
  await eventually(async () => (await read()).status.phase === "Counted").finally(() => stop.abort());
  await running;
  await plane.client.patch(
    { ...meters, name: "big" },
    { spec: { ids: [...(await read()).spec.ids, 1] } },
    { type: "merge" },
  );
  expect(await observe("large-integers.ts", plane, { ref: { ...meters, name: "big" } })).toMatchObject({
    update: "adapter",
  });

  const text = await kubectl(plane, ["get", "--raw", `${path}/big`]);
  for (const part of [ids.replace("]", ",1]"), seen, '"colour":"red"', '"by":"adapter"', "example.com/counted"])
    expect(text).toContain(part);
});

describe("with a KubeConfig of client-node", () => {
  let observed: Record<string, any>;
  beforeAll(async () => {
    observed = await observe("credentials.ts", plane, {
      robotToken,
      alice: authority.issue("alice"),
      bob: authority.issue("bob"),
    });
  });

  const unreachable = (why: string) => ({ reason: "ServiceUnavailable", message: expect.stringContaining(why) });
  const noCredentials = (why: string) => ({
    reason: "Unauthorized",
    message: expect.stringMatching(new RegExp(`${why}$`)),
  });
  test.each(
    Object.entries({
      token: "admin",
      wrongToken: noCredentials("Unauthorized"),
      impersonation: "carol",
      rotatedCertificate: ["alice", "bob"],
      execToken: { users: ["admin"], runs: 1 },
      execCertificate: "alice",
      brokenExec: [noCredentials("please log in"), noCredentials("did not print JSON")],
      inCluster: ["system:serviceaccount:default:robot", "admin"],
      untrustedServer: unreachable("certificate"),
      skipVerify: "admin",
      wrongServerName: unreachable("other.invalid"),
      proxy: { user: "admin", tunnelled: true },
    }),
  )("%s", (name, expected) => {
    expect(observed[name]).toEqual(expected);
  });
});

describe("fromKubernetesObjectApi", () => {
  const choice = { type: "string", enum: ["a", "b"], default: "a" };
  const properties = {
    default: choice,
    list: { type: "array", items: choice, "x-kubernetes-list-type": "set" },
    free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  const device = { name: "d", attributes: { size: { int: 1 } } };
  const objects = [
    named("networking.k8s.io/v1", "NetworkPolicy", "from", {
      spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { from: "a" } } }] }] },
    }),
    named("v1", "LimitRange", "default", {
      spec: { limits: [{ type: "Container", default: { cpu: "1" }, defaultRequest: { cpu: "1" } }] },
    }),
    definition("Gadget", { type: "object", properties }),
    {
      ...named("resource.k8s.io/v1", "ResourceSlice", ""),
      metadata: { name: "slice" },
      spec: {
        driver: "example.com",
        allNodes: true,
        pool: { name: "p", generation: 1, resourceSliceCount: 1 },
        devices: [device],
      },
    },
    named("coordination.k8s.io/v1", "Lease", "micro", { spec: { renewTime: "2030-01-02T03:04:05.678901Z" } }),
    named("rbac.authorization.k8s.io/v1", "Role", "MyRole", {
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    }),
    named("v1", "ConfigMap", "spellings", { data: { _from: "a", default: "b" } }),
  ];
  let observed: Record<string, any>;
  beforeAll(async () => {
    observed = await observe("object-api.ts", plane, { objects });
  });

  test("stores every field that client-node spells otherwise, and a second reconcile is quiet", () => {
    expect(observed.roundTrips).toMatchObject(objects.map((stored) => ({ actions: ["create", "none"], stored })));
  });

  test("takes client-node's models", () => {
    expect(observed.model).toEqual([{ from: [{ podSelector: {} }] }]);
  });

  test("refuses a write that would lose a field, and sends nothing", () => {
    expect(observed.unknownField).toMatchObject({
      error: { reason: "Invalid", field: "spec.ports[0].fieldOfTomorrow" },
      exists: false,
    });
  });

  test("reads fields that the models lack, so that an update cannot erase them unnoticed", () => {
    expect(observed.customKindNamedLikeBuiltIn).toMatchObject({
      spec: { traffic: 1 },
      error: { field: "spec.traffic" },
    });
  });

  test("tells an absent object from an unknown kind", () => {
    expect(observed.absence).toMatchObject(["absent", { reason: "UnknownKind" }, { reason: "UnknownKind" }]);
  });

  test("passes the manager, preconditions and propagation, and reads the server's refusals", () => {
    expect(observed.races).toMatchObject({
      managers: ["deploywright-client", "me"],
      create: { reason: "AlreadyExists" },
      update: { reason: "Conflict" },
      delete: { reason: "Conflict" },
      finalizers: ["orphan"],
    });
  });

  test("lists in pages", () => {
    expect(observed.paging).toEqual(["Namespace kube-node-lease", "Namespace kube-public"]);
  });
});

test("the same client works on after the API server is killed and restarted", async () => {
  const created = await plane.client.create(configMap("survivor"));
  await plane.killApiServer();
  await expect(plane.client.get(refOf(created))).rejects.toMatchObject({
    reason: "ServiceUnavailable",
    message: expect.stringContaining(plane.server),
  });
  await plane.restartApiServer();
  expect(await plane.client.get(refOf(created))).toEqual(created);
});
