import { describe, expect, test } from "@jest/globals";
import { resolveImages, resolveImageTag, planRollback, startVersion, unwrap } from "deploywright";
import {
  configAt,
  deepFreeze,
  deploymentIn,
  errorOf,
  imageTrigger,
  stream,
  template,
} from "../../../../test/support/deployment-configs.js";

const imageOf = (config: any) => config.spec.template.spec.containers[0].image;
const lastImages = (config: any) =>
  config.spec.triggers.map((trigger: any) => trigger.imageChangeParams?.lastTriggeredImage);

describe("resolveImageTag", () => {
  const tags = [
    {
      tag: "1",
      items: [{ dockerImageReference: "far/web@sha256:2", image: "sha256:2" }, { dockerImageReference: "old" }],
    },
    { tag: "empty" },
  ];
  const spec = { tags: [{ name: "1", referencePolicy: { type: "Local" } }] };
  test.each<[string, any, string, string | undefined]>([
    ["the newest item", { status: { tags, dockerImageRepository: "near/web" } }, "1", "far/web@sha256:2"],
    ["a Local tag", { spec, status: { tags, dockerImageRepository: "near/web" } }, "1", "near/web@sha256:2"],
    ["a Local tag without a repository", { spec, status: { tags } }, "1", "far/web@sha256:2"],
    ["a tag without items", { status: { tags } }, "empty", undefined],
    ["a malformed stream", { status: { tags: [null, 3, { tag: "1", items: {} }] } }, "1", undefined],
  ])("%s", (_, source, tag, expected) => expect(resolveImageTag(source, tag)).toBe(expected));
});

describe("resolveImages", () => {
  const streams = deepFreeze([stream("web", { latest: "lib/web@1" }, "lib"), stream("web", { latest: "prod/web@1" })]);

  test("writes the named containers and init containers, even while paused, and is then quiet", () => {
    const pod = template(" ", {}, { initContainers: [{ name: "init" }, { name: "other", image: "other:1" }] });
    const given = deepFreeze(
      configAt(0, {
        paused: true,
        template: pod,
        triggers: [imageTrigger("web:latest", { containerNames: ["web", "init"] })],
      }),
    );
    const { config, changed } = unwrap(resolveImages(given, streams));
    expect([changed, imageOf(config), lastImages(config)]).toEqual([true, "prod/web@1", ["prod/web@1"]]);
    expect(config.spec.template.spec.initContainers?.map(({ image }) => image)).toEqual(["prod/web@1", "other:1"]);
    expect(config.status).toEqual({ latestVersion: 0 });
    expect(unwrap(resolveImages(config, streams)).changed).toBe(false);
  });

  test("is quiet when two triggers name one container", () => {
    const given = configAt(0, { triggers: [imageTrigger(), imageTrigger("web:latest", {}, { namespace: "lib" })] });
    const { config } = unwrap(resolveImages(given, streams));
    expect([imageOf(config), unwrap(resolveImages(config, streams)).changed]).toEqual(["lib/web@1", false]);
  });

  test("a vanished tag keeps its last image, over an edit by hand", () => {
    const given = configAt(1, {
      template: template("edited:1"),
      triggers: [imageTrigger("gone:1", { lastTriggeredImage: "last@1" })],
    });
    expect(imageOf(unwrap(resolveImages(given, streams)).config)).toBe("last@1");
  });

  test("one automatic trigger that never resolved blocks the whole write", () => {
    const given = configAt(0, { triggers: [imageTrigger(), imageTrigger("db:1")] });
    expect(unwrap(resolveImages(given, streams))).toEqual({ config: given, changed: false, waitingFor: ["db:1"] });
  });

  test("leaves a manual trigger alone unless asked", () => {
    const given = configAt(0, { triggers: [imageTrigger("web:latest", { automatic: false })] });
    expect([{}, { manual: true }].map((options) => unwrap(resolveImages(given, streams, options)).changed)).toEqual([
      false,
      true,
    ]);
  });
});

describe("startVersion", () => {
  const streams = [stream("web", { latest: "web@2" })];
  const following = (params: object = {}) =>
    deepFreeze(
      configAt(4, {
        template: template("web@1"),
        triggers: [imageTrigger("web:latest", { lastTriggeredImage: "web@1", ...params })],
      }),
    );

  test("starts nothing when no trigger calls for it", () => {
    expect(unwrap(startVersion(following(), { previous: following(), streams }))).toEqual({
      started: false,
      config: following(),
      causes: [],
    });
  });

  test("with latest, a moved tag is the cause", () => {
    const { config } = unwrap(startVersion(following(), { previous: following(), latest: true, streams }));
    const causes = [
      {
        type: "ImageChange",
        imageTrigger: { from: { kind: "ImageStreamTag", namespace: "prod", name: "web:latest" } },
      },
    ];
    expect([imageOf(config), config.status]).toEqual([
      "web@2",
      { latestVersion: 5, details: { message: "image change", causes } },
    ]);
  });

  test("a manual trigger moves only with latest and force, and ImageChange not excluded", () => {
    const config = following({ automatic: false });
    const images = [
      { latest: true },
      { force: true },
      { latest: true, force: true, excludeTriggers: ["ImageChange"] },
      { latest: true, force: true },
    ].map((options) => imageOf(unwrap(startVersion(config, { previous: config, streams, ...options })).config));
    expect(images).toEqual(["web@1", "web@1", "web@1", "web@2"]);
  });

  test("records a forced version as manual, and drops the last rollout's verdict", () => {
    const config = configAt(1);
    config.status.conditions = [
      { type: "Progressing", status: "True" },
      { type: "Available", status: "True" },
    ];
    expect(unwrap(startVersion(config, { force: true })).config.status).toEqual({
      latestVersion: 2,
      details: { message: "manual change", causes: [{ type: "Manual" }] },
      conditions: [{ type: "Available", status: "True" }],
    });
  });

  test("a template change is a config change, but spelling out a default is not", () => {
    const start = (pod: object) =>
      unwrap(startVersion(configAt(1, { template: pod }), { previous: configAt(1) })).config.status?.details?.message;
    expect([start(template("web:2")), start(template(undefined, {}, { restartPolicy: "Always" }))]).toEqual([
      "config change",
      undefined,
    ]);
  });

  test("refuses a paused config, an unresolved trigger even with force, and a missing previous config", () => {
    expect(errorOf(startVersion(configAt(1, { paused: true }), { force: true }))).toMatchObject({
      code: 422,
      field: "spec.paused",
    });
    expect(errorOf(startVersion(following({ lastTriggeredImage: "" }), { force: true }))).toMatchObject({
      code: 400,
      message: expect.stringContaining("web:latest"),
    });
    expect(errorOf(startVersion(configAt(1)))).toMatchObject({ reason: "NotFound", retryable: true });
  });
});

describe("planRollback", () => {
  const version = (n: number) =>
    configAt(n, {
      replicas: n,
      selector: { v: `${n}` },
      template: template(`web@${n}`),
      strategy: { activeDeadlineSeconds: 1000 + n },
      triggers: [imageTrigger(`web:${n}`)],
    });
  const history = deepFreeze([
    deploymentIn(version(2), "Complete"),
    deploymentIn(version(3), "Failed"),
    deploymentIn(version(4), "Complete"),
  ]);
  const manual = (name: string) => [imageTrigger(name, { automatic: false })];

  test("takes the template of the version before, whatever became of it, and makes image triggers manual", () => {
    const { spec, status } = unwrap(planRollback(deepFreeze(version(4)), history));
    expect(spec).toEqual({ ...version(4).spec, template: template("web@3"), triggers: manual("web:4") });
    expect(status?.latestVersion).toBe(5);
  });

  test("takes the other parts on request", () => {
    const options = {
      toVersion: 2,
      includeTemplate: false,
      includeTriggers: true,
      includeStrategy: true,
      includeReplicas: true,
    };
    expect(unwrap(planRollback(version(4), history, options)).spec).toEqual({
      ...version(2).spec,
      template: template("web@4"),
      triggers: manual("web:2"),
    });
  });

  test.each([
    [0, undefined, "no earlier version"],
    [1, undefined, "no earlier version"],
    [4, 4, "from 1 to 3"],
    [4, -1, "from 1 to 3"],
    [4, 1, "version 1 does not exist"],
  ])("refuses at version %s, to %s", (latest, toVersion, message) => {
    expect(errorOf(planRollback(version(latest), history, { toVersion }))).toMatchObject({
      retryable: false,
      message: expect.stringContaining(message),
    });
  });
});
