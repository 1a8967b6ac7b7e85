import { normalize } from "@deploywright/model";
import { describe, expect, test } from "@jest/globals";
import { isRight, validateDeploymentConfig } from "deploywright";
import { errorOf, execHook, imageTrigger, manifest, template } from "../../../test/support/deployment-configs.js";

const specOf = (spec: object): any => (normalize(manifest(spec)) as any).spec;
const rolling = (rollingParams: object) => ({ strategy: { rollingParams } });

describe("defaults", () => {
  test("of a bare config", () => {
    expect(specOf({ replicas: undefined })).toEqual({
      replicas: 0,
      revisionHistoryLimit: 10,
      test: false,
      selector: { app: "web" },
      triggers: [{ type: "ConfigChange" }],
      strategy: {
        type: "Rolling",
        activeDeadlineSeconds: 21600,
        resources: {},
        rollingParams: {
          intervalSeconds: 1,
          updatePeriodSeconds: 1,
          timeoutSeconds: 600,
          maxSurge: "25%",
          maxUnavailable: "25%",
        },
      },
      template: {
        metadata: { labels: { app: "web" } },
        spec: expect.objectContaining({ restartPolicy: "Always", securityContext: {} }),
      },
    });
  });

  test("null triggers are absent ones, and an empty list stays", () => {
    expect([specOf({ triggers: null }).triggers, specOf({ triggers: [] }).triggers]).toEqual([
      [{ type: "ConfigChange" }],
      [],
    ]);
  });

  test.each([
    [{}, "25%", "25%"],
    [{ maxSurge: "25%" }, "25%", 0],
    [{ maxSurge: "0%" }, "0%", "25%"],
    [{ maxUnavailable: 1 }, 0, 1],
    [{ maxUnavailable: 0 }, "25%", 0],
  ])("bounds %j", (stated, maxSurge, maxUnavailable) => {
    expect(specOf(rolling(stated)).strategy.rollingParams).toMatchObject({ maxSurge, maxUnavailable });
  });

  test("Recreate gets its own parameters only", () => {
    expect(specOf({ strategy: { type: "Recreate" } }).strategy).toEqual({
      type: "Recreate",
      recreateParams: { timeoutSeconds: 600 },
      activeDeadlineSeconds: 21600,
      resources: {},
    });
  });

  test.each([
    [{ name: "web:1", kind: undefined }, "web:1"],
    [{ name: "web", kind: "ImageStream" }, "web:latest"],
    [{ name: "web:2", kind: "ImageRepository" }, "web:2"],
  ])("a trigger from %j", (from, name) => {
    expect(specOf({ triggers: [imageTrigger("", {}, from)] }).triggers[0].imageChangeParams.from).toEqual({
      kind: "ImageStreamTag",
      namespace: "prod",
      name,
    });
  });

  test("hooks run in the only container", () => {
    const { pre, post } = specOf(
      rolling({ pre: execHook("Abort"), post: { failurePolicy: "Ignore", tagImages: [{ to: { name: "a:b" } }] } }),
    ).strategy.rollingParams;
    expect([pre.execNewPod.containerName, post.tagImages[0].containerName]).toEqual(["web", "web"]);
  });

  test("the legacy apiVersion is the same kind", () => {
    expect(normalize({ ...manifest(), apiVersion: "v1" })).toEqual(normalize(manifest()));
  });
});

describe("validateDeploymentConfig", () => {
  const to = { kind: "ImageStreamTag", name: "web:live" };
  test.each<[string, object]>([
    ["spec.template", { template: undefined }],
    ["spec.selector", { template: { spec: template().spec } }],
    ["spec.template.metadata.labels", { selector: { app: "other" } }],
    ["spec.template.spec.restartPolicy", { template: template("web", {}, { restartPolicy: "Never" }) }],
    ["spec.template.spec.containers", { template: { metadata: template().metadata } }],
    ["spec.template.spec.containers[name=web].image", { template: template("") }],
    ["spec.replicas", { replicas: -1 }],
    ["spec.replicas", { replicas: "two" }],
    ["spec.revisionHistoryLimit", { revisionHistoryLimit: -1 }],
    ["spec.minReadySeconds", { minReadySeconds: 600 }],
    ["spec.strategy.type", { strategy: { type: "RollingUpdate" } }],
    ["spec.strategy.customParams", { strategy: { type: "Custom" } }],
    ["spec.strategy.activeDeadlineSeconds", { strategy: { activeDeadlineSeconds: 600 } }],
    [
      "spec.strategy.recreateParams.timeoutSeconds",
      { strategy: { type: "Recreate", recreateParams: { timeoutSeconds: 0 } } },
    ],
    ["spec.strategy.rollingParams.updatePeriodSeconds", rolling({ updatePeriodSeconds: 0 })],
    ["spec.strategy.rollingParams.maxUnavailable", rolling({ maxSurge: 0, maxUnavailable: "0%" })],
    ["spec.strategy.rollingParams.maxUnavailable", rolling({ maxUnavailable: "101%" })],
    ["spec.strategy.rollingParams.maxSurge", rolling({ maxSurge: "1" })],
    ["spec.strategy.rollingParams.pre.failurePolicy", rolling({ pre: execHook("") })],
    ["spec.strategy.rollingParams.pre", rolling({ pre: { failurePolicy: "Abort" } })],
    ["spec.strategy.rollingParams.pre", rolling({ pre: { ...execHook("Abort"), tagImages: [{ to }] } })],
    ["spec.strategy.rollingParams.post.execNewPod.command", rolling({ post: execHook("Abort", { command: [] }) })],
    [
      "spec.strategy.rollingParams.post.tagImages[0].containerName",
      rolling({ post: { failurePolicy: "Abort", tagImages: [{ to, containerName: "x" }] } }),
    ],
    ["spec.triggers[0].imageChangeParams", { triggers: [{ type: "ImageChange" }] }],
    ["spec.triggers[0].imageChangeParams.from", { triggers: [{ type: "ImageChange", imageChangeParams: {} }] }],
    [
      "spec.triggers[0].imageChangeParams.containerNames",
      { triggers: [imageTrigger("web:1", { containerNames: [] })] },
    ],
    ["spec.triggers[0].imageChangeParams.from.name", { triggers: [imageTrigger("web")] }],
    ["spec.triggers[0].imageChangeParams.from.name", { triggers: [imageTrigger("../secrets/x:1")] }],
    [
      "spec.triggers[0].imageChangeParams.from.kind",
      { triggers: [imageTrigger("web:1", {}, { kind: "DockerImage" })] },
    ],
  ])("refuses %s in %j", (field, spec) => {
    expect(errorOf(validateDeploymentConfig(manifest(spec)))).toMatchObject({
      reason: "Invalid",
      retryable: false,
      field,
      message: expect.stringContaining("DeploymentConfig prod/web"),
    });
  });

  test.each([
    { template: template(" ") },
    { template: template(""), triggers: [imageTrigger()] },
    { strategy: { type: "Recreate", rollingParams: { maxSurge: 0, maxUnavailable: 0 } } },
    rolling({ maxSurge: "200%" }),
  ])("accepts %j", (spec) => expect(isRight(validateDeploymentConfig(manifest(spec)))).toBe(true));

  test("refuses a name that leaves no room for a version in a label", () => {
    expect(
      [61, 62].map((length) => isRight(validateDeploymentConfig(manifest({}, { name: "n".repeat(length) })))),
    ).toEqual([true, false]);
  });
});
