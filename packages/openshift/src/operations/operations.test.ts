import { describe, expect, jest, test } from "@jest/globals";
import {
  cancelRollout,
  DeploywrightError,
  ensureDeployment,
  makeDeployment,
  processTriggers,
  refOf,
  resolveImageTag,
  retryRollout,
  rollBackDeploymentConfig,
  startRollout,
  tagImage,
  undoRollout,
} from "deploywright";
import { createMemoryClient } from "deploywright/memory";
import { left, map } from "fp-ts/Either";
import {
  CANCELLED,
  configAt,
  deepFreeze,
  deploymentIn,
  ENCODED,
  imageTrigger,
  manifest,
  PHASE,
  REASON,
  template,
} from "../../../../test/support/deployment-configs.js";

function handWrittenClient(...seed: any[]) {
  const key = ({ kind, namespace, name }: any) => `${kind}/${namespace}/${name}`;
  const objects = new Map<string, any>(seed.map((object) => [key(refOf(object)), object]));
  const put = async (object: any) => (objects.set(key(refOf(object)), object), object);
  return {
    objects,
    get: async (ref: any) => objects.get(key(ref)),
    create: (object: any) => (objects.has(key(refOf(object))) ? Promise.reject({ code: 409 }) : put(object)),
    updateStatus: put,
  };
}

const failing = (code: number) => () => Promise.reject(Object.assign(new Error("from the host"), { code }));
const WEB = { namespace: "prod", name: "web" };

test("both operations take a config through two versions on a ten-line client", async () => {
  const client = handWrittenClient();
  const outcomes: string[] = [];
  let config = deepFreeze(manifest());
  const round = async () => {
    const processed = await processTriggers(client, config);
    config = deepFreeze(processed.config);
    outcomes.push(`${processed.outcome} ${(await ensureDeployment(client, config)).outcome}`);
  };
  expect(await ensureDeployment(client, config)).toEqual({ outcome: "waiting" });
  await round();
  await round();
  config = { ...config, spec: { ...config.spec, template: template("web:2") } };
  await round();
  expect(outcomes).toEqual(["triggered created", "unchanged exists", "triggered created"]);
  expect(config.status).toEqual({
    latestVersion: 2,
    details: { message: "config change", causes: [{ type: "ConfigChange" }] },
  });
  expect(client.objects.get("ReplicationController/prod/web-2").spec.template.spec.containers[0].image).toBe("web:2");
});

describe("ensureDeployment", () => {
  test("losing the race to create is success", async () => {
    expect(await ensureDeployment({ get: failing(404), create: failing(409) }, configAt(1))).toEqual({
      outcome: "exists",
    });
  });

  test("a failed read or create is retryable", async () => {
    await expect(ensureDeployment({ get: failing(503), create: failing(409) }, configAt(1))).rejects.toMatchObject({
      code: 503,
      retryable: true,
    });
    await expect(ensureDeployment({ get: failing(404), create: failing(403) }, configAt(1))).rejects.toMatchObject({
      code: 403,
      retryable: true,
    });
  });

  test.each<[string, any, any]>([
    ["without a template", configAt(1, { template: undefined }), undefined],
    ["that the host's maker refuses", configAt(1), () => left(new DeploywrightError("InternalError", "no"))],
    ["that the host's maker throws on", configAt(1), () => JSON.parse("{")],
  ])("a config %s is not retryable", async (_, config, makeDeployment) => {
    const client = handWrittenClient();
    await expect(ensureDeployment(client, config, { makeDeployment })).rejects.toMatchObject({
      reason: "Invalid",
      retryable: false,
    });
    expect(client.objects.size).toBe(0);
  });

  test("takes a maker that returns the deployment itself", async () => {
    const { deployment } = await ensureDeployment(handWrittenClient(), configAt(1), {
      makeDeployment: (config) => deploymentIn(config, "New", 3),
    });
    expect(deployment?.spec.replicas).toBe(3);
  });

  test("creates what the host's maker makes, without an owner that has no uid", async () => {
    const paced = (config: any) =>
      map((made: any) => ({ ...made, spec: { ...made.spec, minReadySeconds: 9 } }))(makeDeployment(config));
    const { deployment } = await ensureDeployment(
      createMemoryClient(),
      { ...manifest(), status: { latestVersion: 1 } },
      { makeDeployment: paced },
    );
    expect([deployment?.spec.minReadySeconds, deployment?.metadata.ownerReferences]).toEqual([9, undefined]);
  });
});

describe("processTriggers", () => {
  test.each([{ paused: true }, { triggers: [] }])("skips %j without a call", async (spec) => {
    expect((await processTriggers({ get: failing(500), updateStatus: failing(500) }, configAt(1, spec))).outcome).toBe(
      "skipped",
    );
  });

  test("says which image it waits for", async () => {
    expect(await processTriggers(handWrittenClient(), configAt(0, { triggers: [imageTrigger()] }))).toMatchObject({
      outcome: "waiting",
      waitingFor: ["web:latest"],
    });
  });

  test("a missing deployment is retryable, and an undecodable one is not", async () => {
    await expect(processTriggers(handWrittenClient(), configAt(1))).rejects.toMatchObject({
      reason: "NotFound",
      retryable: true,
    });
    const deployment = deploymentIn(configAt(1), "Complete");
    deployment.metadata.annotations[ENCODED] = "{";
    await expect(processTriggers(handWrittenClient(deployment), configAt(1))).rejects.toMatchObject({
      retryable: false,
    });
  });

  test.each([true, false])("racing callers start one version (with a resourceVersion: %s)", async (isStored) => {
    const client = createMemoryClient();
    const stored = await client.create(manifest());
    const results = await Promise.all([1, 2, 3].map(() => processTriggers(client, isStored ? stored : manifest())));
    expect(results.map(({ outcome }) => outcome).sort()).toEqual(["triggered", "unchanged", "unchanged"]);
    expect(await client.get(refOf(stored))).toMatchObject({ status: { latestVersion: 1 } });
  });

  test("decides again after an unrelated write", async () => {
    const client = createMemoryClient();
    const stale = await client.create(manifest());
    await client.update({ ...stale, spec: { ...stale.spec, replicas: 5 } });
    expect(await processTriggers(client, stale)).toMatchObject({
      outcome: "triggered",
      config: { spec: { replicas: 5 }, status: { latestVersion: 1 } },
    });
  });
});

describe("commands", () => {
  async function withVersions(images: string[], spec: object = {}) {
    const client = createMemoryClient();
    let config: any = await client.create(manifest(spec));
    for (const image of images) {
      await client.update({ ...config, spec: { ...config.spec, template: template(image) } });
      ({ config } = await startRollout(client, WEB));
      await ensureDeployment(client, config);
    }
    const deployment = (name: string): Promise<any> =>
      client.get({ apiVersion: "v1", kind: "ReplicationController", namespace: "prod", name });
    const annotate = async (name: string, annotations: object) => {
      const stored = await deployment(name);
      await client.update({
        ...stored,
        metadata: { ...stored.metadata, annotations: { ...stored.metadata.annotations, ...annotations } },
      });
    };
    return { client, config, deployment, annotate };
  }

  test("startRollout resolves a manual trigger, and saves both the image and the version", async () => {
    const { client, config } = await withVersions([], { triggers: [imageTrigger("web:latest", { automatic: false })] });
    await expect(startRollout(client, config)).rejects.toMatchObject({ code: 400 });
    await tagImage(client, { namespace: "prod", name: "web:latest" }, "web@sha256:1");
    await startRollout(client, config);
    expect(await client.get(refOf(config))).toMatchObject({
      spec: { template: template("web@sha256:1") },
      status: { latestVersion: 1, details: { message: "manual change" } },
    });
  });

  test("startRollout refuses a config that is missing, paused, unnamed or a version ahead of its deployments", async () => {
    const { client } = await withVersions([]);
    await expect(startRollout(client, { ...WEB, name: "other" })).rejects.toMatchObject({ reason: "NotFound" });
    await expect(startRollout(client, { name: "web" })).rejects.toMatchObject({ reason: "BadRequest" });
    await expect(startRollout((await withVersions([], { paused: true })).client, WEB)).rejects.toMatchObject({
      field: "spec.paused",
    });
    await startRollout(client, WEB);
    await expect(startRollout(client, WEB)).rejects.toMatchObject({ reason: "NotFound", retryable: true });
  });

  test("force gets past an undecodable deployment", async () => {
    const { client, annotate } = await withVersions(["web:1"]);
    await annotate("web-1", { [ENCODED]: "{" });
    await expect(startRollout(client, WEB, { force: false })).rejects.toMatchObject({ reason: "Invalid" });
    expect((await startRollout(client, WEB)).config.status?.latestVersion).toBe(2);
  });

  test("a rollback that a trigger answers first is still one version", async () => {
    const { client } = await withVersions(["web:1", "web:2"]);
    const racing = {
      get: (ref: any) => client.get(ref),
      updateStatus: (object: any) => client.updateStatus(object),
      async update(object: any) {
        const stored = await client.update(object);
        await ensureDeployment(client, (await processTriggers(client, stored)).config);
        return stored;
      },
    };
    expect(await rollBackDeploymentConfig(racing, WEB)).toMatchObject({
      spec: { template: template("web:1") },
      status: { latestVersion: 3 },
    });
  });

  test.each([
    ["may not write the status", () => true, 0],
    ["is refused only the new version", (config: any) => config.status.latestVersion === 3, 2],
  ])("a rollback that %s leaves the spec as it was", async (_, isRefused, specWrites) => {
    const { client, config } = await withVersions(["web:1", "web:2"]);
    const update = jest.fn((object: any) => client.update(object));
    const updateStatus = (object: any) => (isRefused(object) ? failing(403)() : client.updateStatus(object));
    const limited = { get: (ref: any) => client.get(ref), update, updateStatus };
    await expect(rollBackDeploymentConfig(limited, WEB)).rejects.toMatchObject({ reason: "Forbidden" });
    expect(await client.get(refOf(config))).toMatchObject({ spec: config.spec, status: { latestVersion: 2 } });
    expect(update).toHaveBeenCalledTimes(specWrites);
  });

  test("no command takes dryRun for leave to write", async () => {
    const { client, config } = await withVersions(["web:1", "web:2"]);
    const options: object = { dryRun: true };
    const refusal = { reason: "BadRequest", field: "dryRun" };
    for (const command of [startRollout, rollBackDeploymentConfig, cancelRollout])
      await expect(command(client, WEB, options)).rejects.toMatchObject(refusal);
    await expect(undoRollout(client, config, options)).rejects.toMatchObject(refusal);
    await expect(tagImage(client, { ...WEB, name: "web:1" }, "web", options)).rejects.toMatchObject(refusal);
    expect(await client.get(refOf(config))).toEqual(config);
  });

  test("cancelRollout marks only unfinished rollouts, and retryRollout only a failed one", async () => {
    const { client, deployment, annotate } = await withVersions(["web:1", "web:2"]);
    await annotate("web-1", { [PHASE]: "Complete" });
    expect(await cancelRollout(client, WEB)).toEqual({ cancelled: ["web-2"] });
    expect((await deployment("web-2")).metadata.annotations).toMatchObject({
      [CANCELLED]: "true",
      [REASON]: "cancelled by the user",
    });
    await expect(retryRollout(client, WEB)).rejects.toThrow("version 2 is New");

    await annotate("web-2", { [PHASE]: "Failed" });
    expect(await cancelRollout(client, WEB)).toEqual({ cancelled: [] });
    const { annotations = {} } = (await retryRollout(client, WEB)).metadata;
    expect([annotations[PHASE], annotations[CANCELLED], annotations[REASON]]).toEqual(["New", undefined, undefined]);
  });
});

describe("tagImage", () => {
  test("makes the stream, keeps other tags and a tag's history, and repeats without a write", async () => {
    const client = createMemoryClient();
    const tag = (name: string, image: string) => tagImage(client, { namespace: "prod", name }, image);
    await tag("web:old", "web:0");
    await tag("web", "web:1");
    const stream = await tag("web:latest", "web:2");
    expect([
      resolveImageTag(stream, "old"),
      resolveImageTag(stream, "latest"),
      stream.status?.tags?.[1]?.items?.length,
    ]).toEqual(["web:0", "web:2", 2]);
    expect(await tag("web:latest", "web:2")).toEqual(stream);
  });

  test.each([
    [{ name: "web:1" }, "web:1"],
    [{ namespace: "prod", name: "../web:1" }, "web:1"],
    [{ namespace: "prod", name: "web:" }, "web:1"],
    [{ namespace: "prod", name: "web:1" }, " "],
  ])("refuses %j at %j", async (to, image) => {
    await expect(tagImage(createMemoryClient(), to, image)).rejects.toMatchObject({ reason: "Invalid" });
  });
});
