import { describe, expect, test } from "@jest/globals";
import { kindsIn } from "@deploywright/model";
import { createCatalog, type KubeObject, refOf, unwrap } from "deploywright";
import { buildDeployment, buildSecret, buildService } from "deploywright/testing";
import { createApiServer, type StoreOptions } from "./api-server.js";
import { MemoryBackend } from "./backend/memory-backend.js";
import { portsOver } from "./client.js";
import type { Attributes, ValidatingRequest } from "./context/hooks.js";
import type { Request } from "./context/request.js";

function open(options: StoreOptions = {}) {
  const server = createApiServer(new MemoryBackend(100), { isPrivate: true, seed: 1, ...options });
  return { server, client: portsOver(server) };
}

const web = buildDeployment("web");
const target = refOf(web);

describe("a dry run", () => {
  test("of any verb answers as the write would, and changes nothing", async () => {
    const { server, client } = open();
    const stored = await client.create(web);
    const { resourceVersion } = await client.list(target);
    const dry = (request: object) => server.handle({ target, ...request, dryRun: true } as Request);
    const patch = { verb: "patch", type: "merge", body: { spec: { replicas: 7 } } };

    expect((await dry(patch)).object).toMatchObject({ spec: { replicas: 7 }, metadata: { generation: 2 } });
    expect((await dry({ ...patch, subresource: "scale" })).object).toMatchObject({ kind: "Scale", ...patch.body });
    expect(await dry({ verb: "delete" })).toEqual({ object: stored, outcome: "removed" });
    expect((await dry({ verb: "delete", propagation: "Foreground" })).object?.metadata.deletionTimestamp).toBeDefined();
    expect(await client.list(target)).toEqual({ items: [stored], resourceVersion });
  });

  test("sees what is allocated, takes nothing, and does not change what a seed gives next", async () => {
    const service = (name: string) => {
      const { spec, ...rest } = buildService(name) as any;
      return { ...rest, spec: { ...spec, type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] } };
    };
    const { client } = open();
    await client.dryRun("create", service("a"));
    const created = await client.create(service("b"));
    await expect(client.dryRun("create", service("a"))).rejects.toMatchObject({ field: "spec.ports[0].nodePort" });
    expect(created.metadata.uid).toBe((await open().client.create(service("b"))).metadata.uid);
  });

  test("is announced to admission hooks", async () => {
    const seen: unknown[] = [];
    const { client } = open({ admission: [(_, { dryRun }) => void seen.push(dryRun)] });
    await client.dryRun("create", web);
    await client.create(web);
    expect(seen).toEqual([true, undefined]);
  });

  test("is no option of a write, which refuses it", async () => {
    const { client } = open();
    const stored = await client.create(web);
    const flag = { dryRun: true, type: "merge" } as any;
    const calls = [
      () => client.create(buildDeployment("other"), flag),
      () => client.update({ ...stored, spec: { ...stored.spec, replicas: 9 } }, flag),
      () => client.patch(target, { spec: { replicas: 9 } }, flag),
      () => client.delete(target, flag),
    ];
    for (const call of calls) await expect(call()).rejects.toMatchObject({ reason: "BadRequest", field: "dryRun" });
    expect((await client.list(target)).items).toEqual([stored]);
  });
});

test("fieldValidation decides what an unknown field leads to", async () => {
  const warningsOf = async (fieldValidation?: "Ignore" | "Strict") => {
    const warnings: string[] = [];
    const onWarning = (warning: string) => warnings.push(warning);
    await open().server.handle({ verb: "create", body: { ...web, spek: 1 }, fieldValidation, onWarning });
    return warnings;
  };
  expect([await warningsOf(), await warningsOf("Ignore")]).toEqual([['unknown field "spek"'], []]);
  await expect(warningsOf("Strict")).rejects.toMatchObject({ code: 400, message: expect.stringContaining('"spek"') });
});

test("a body takes its namespace from the request's target, and may not name another object", async () => {
  const { server } = open();
  const body = { ...web, metadata: { name: "web" } };
  const { object, outcome } = await server.handle({ verb: "create", target: { ...target, name: undefined }, body });
  expect([refOf(object!), outcome]).toEqual([target, "created"]);
  for (const wrong of [{ metadata: { name: "db" } }, { metadata: { name: "web", namespace: "x" } }, { kind: "Job" }]) {
    await expect(server.handle({ verb: "update", target, body: { ...web, ...wrong } })).rejects.toMatchObject({
      code: 400,
    });
  }
});

test("the scale subresource can be read and replaced", async () => {
  const { server, client } = open();
  await client.create(web);
  const { object: scale } = await server.handle({ verb: "get", target, subresource: "scale" });
  expect(scale).toMatchObject({ kind: "Scale", spec: { replicas: 1 }, status: { replicas: 0, selector: "app=web" } });
  const put = () => server.handle({ verb: "update", target, subresource: "scale", body: { ...scale, spec: {} } });
  await put();
  expect((await client.get(target))?.spec).toMatchObject({ replicas: 0 });
  await expect(put()).rejects.toMatchObject({ reason: "Conflict" });
});

test("the authorizer is asked about each request of a user, and an apply that creates needs both verbs", async () => {
  const asked: string[] = [];
  const authorize = ({ user, verb, group, resource, subresource, namespace, name }: Attributes) => {
    asked.push([user.name, verb, group, resource, subresource, namespace, name].filter(Boolean).join(" "));
    return verb !== "delete";
  };
  const { server, client: admin } = open({ authorize });
  const client = portsOver(server, { user: { name: "ann" } });
  await client.updateStatus(await client.patch(target, web, { type: "apply" }));
  await client.list({ ...target, namespace: undefined });
  await client
    .watch({ ...target, fieldSelector: "metadata.name=web" })
    [Symbol.asyncIterator]()
    .next();
  await expect(client.delete(target)).rejects.toMatchObject({
    reason: "Forbidden",
    message: expect.stringContaining('User "ann" cannot delete resource "deployments" in API group "apps"'),
  });
  await admin.delete(target);
  expect(asked).toEqual([
    "ann patch apps deployments default web",
    "ann create apps deployments default web",
    "ann update apps deployments status default web",
    "ann list apps deployments",
    "ann watch apps deployments default web",
    "ann delete apps deployments default web",
  ]);
});

describe("a validating hook", () => {
  test("sees the object as it would be stored, only if it is valid, and can warn", async () => {
    const seen: ValidatingRequest[] = [];
    const { client } = open({
      validating: [
        (request) => {
          seen.push(request);
          request.warn("careful");
        },
      ],
    });
    await expect(client.create(buildDeployment("web", { replicas: -1 }))).rejects.toMatchObject({ reason: "Invalid" });
    const { object, warnings } = await client.dryRun("create", web);
    expect(warnings).toEqual(["careful"]);
    expect(seen).toMatchObject([{ operation: "CREATE", dryRun: true, object }]);
  });

  test("can refuse a delete, without showing a Secret's values", async () => {
    const refuse = ({ operation, oldObject }: ValidatingRequest) => {
      if (operation === "DELETE") throw { code: 403, message: `in use: ${JSON.stringify(oldObject!.data)}` };
    };
    const { client } = open({ validating: [refuse] });
    const secret = await client.create(buildSecret("a", { password: "swordfish" }));
    const error = await client.delete(refOf(secret)).catch((thrown) => thrown);
    expect(error).toMatchObject({ reason: "Forbidden", message: expect.stringContaining("in use") });
    expect(error.message).not.toContain(btoa("swordfish"));
    expect(await client.get(refOf(secret))).toEqual(secret);
  });
});

test("a conversion carries an object between its CRD's versions, in reads, writes and watches", async () => {
  const version = (name: string, field: string) => ({
    name,
    served: true,
    storage: name === "v2",
    schema: {
      openAPIV3Schema: {
        type: "object",
        properties: { spec: { type: "object", properties: { [field]: { type: "integer" } } } },
      },
    },
  });
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { plural: "widgets", kind: "Widget" },
      versions: [version("v1", "size"), version("v2", "replicas")],
    },
  };
  const convert = ({ spec, ...object }: any, apiVersion: string): KubeObject => ({
    ...object,
    spec: apiVersion.endsWith("v2") ? { replicas: spec.size } : { size: spec.replicas },
  });
  const { server, client } = open({
    catalog: unwrap(createCatalog([crd])),
    conversions: [{ group: "example.com", kind: "Widget", convert }],
  });
  const old = { apiVersion: "example.com/v1", kind: "Widget", name: "a" };
  const created = await client.create({ ...old, name: undefined, metadata: { name: "a" }, spec: { size: 1 } });
  expect(await client.update(created)).toEqual(created);
  expect((await client.patch(old, { spec: { size: 2 } }, { type: "merge" })).spec).toEqual({ size: 2 });
  expect((await client.get({ ...old, apiVersion: "example.com/v2" }))?.spec).toEqual({ replicas: 2 });
  const events = client.watch(old, { resourceVersion: created.metadata.resourceVersion })[Symbol.asyncIterator]();
  expect((await events.next()).value.object).toMatchObject({ apiVersion: old.apiVersion, spec: { size: 2 } });
  expect(kindsIn(await server.catalog()).filter(({ plural }) => plural === "widgets")).toHaveLength(2);
  await server.close();
});
