import { normalize } from "@deploywright/model";
import { describe, expect, test } from "@jest/globals";
import {
  canTransitionPhase,
  decodeDeploymentConfig,
  deploymentNameFor,
  deploymentPhase,
  deploymentVersion,
  labelForDeploymentConfig,
  makeDeployment,
  unwrap,
} from "deploywright";
import fc from "fast-check";
import { dump } from "js-yaml";
import {
  configAt,
  deepFreeze,
  deploymentIn,
  ENCODED,
  errorOf,
  template,
} from "../../../test/support/deployment-configs.js";
import { readVectors } from "../../../test/support/vectors.js";

function comparable(deployment: any) {
  const normal: any = normalize(deployment);
  normal.metadata.annotations[ENCODED] = unwrap(decodeDeploymentConfig(deployment));
  return normal;
}

const holding = (text: string) => ({
  metadata: { name: "web-1", namespace: "prod", annotations: { [ENCODED]: text } },
});

describe("makeDeployment", () => {
  test.each(readVectors("make-deployment"))("$name", ({ input, expected }) => {
    expect(comparable(unwrap(makeDeployment(deepFreeze(input.config))))).toEqual(comparable(expected.deployment));
  });

  test("a legacy config's deployment names its owner by the group that servers serve", () => {
    const { metadata } = unwrap(makeDeployment({ ...configAt(1), apiVersion: "v1" }));
    expect(metadata.ownerReferences?.[0]?.apiVersion).toBe("apps.openshift.io/v1");
  });

  test.each([
    ["spec.template", configAt(1, { template: undefined })],
    ["spec.template.spec.containers", configAt(1, { template: { spec: {} } })],
    ["spec.template.spec.containers", configAt(1, { template: { spec: { containers: [null] } } })],
    ["spec.replicas", configAt(1, { replicas: "2" })],
    ["status.latestVersion", configAt(-1)],
    ["status.latestVersion", configAt(1.5)],
    ["metadata.name", { ...configAt(1), metadata: {} }],
    ["kind", { ...configAt(1), kind: "Deployment" }],
    [undefined, null],
  ])("refuses a bad %s", (field, config) => {
    const error = errorOf(makeDeployment(config));
    expect([error.reason, error.retryable, error.field]).toEqual(["Invalid", false, field]);
  });
});

describe("decodeDeploymentConfig", () => {
  test("returns the config of any made deployment", () => {
    const text = fc.string({ unit: "binary" });
    const map = fc.dictionary(fc.oneof(text, fc.constantFrom("__proto__", "constructor")), text, { maxKeys: 3 });
    const property = fc.property(
      fc.maxSafeNat(),
      map,
      text,
      fc.constantFrom("v1", "apps.openshift.io/v1"),
      (version, annotations, value, apiVersion) => {
        const config = {
          ...configAt(version, { template: template(value, { args: [value], future: annotations }) }),
          apiVersion,
        };
        config.metadata.annotations = annotations;
        expect(JSON.stringify(unwrap(decodeDeploymentConfig(unwrap(makeDeployment(config)))))).toBe(
          JSON.stringify(config),
        );
      },
    );
    fc.assert(property, { seed: 3 });
  });

  test("reads YAML as Kubernetes does", () => {
    const config = configAt(2, { template: template("web:1", { args: ["DATE"] }), paused: "YES" });
    const text = dump(config)
      .replace("DATE", "2024-03-01")
      .replace(/'?YES'?/, "yes");
    expect(unwrap(decodeDeploymentConfig(holding(text)))).toEqual(
      configAt(2, { template: template("web:1", { args: ["2024-03-01"] }), paused: true }),
    );
  });

  test.each([
    ["nothing", ""],
    ["broken text", '{"password": hunter2: ['],
    ["a scalar", "hunter2"],
    ["an empty object", "{}"],
    ["another kind", JSON.stringify({ ...configAt(1), kind: "Pod" })],
    ["a version that is no longer read", JSON.stringify({ ...configAt(1), apiVersion: "v1beta3" })],
    [
      "an alias bomb",
      Array.from({ length: 30 }, (_, i) => `a${i}: &a${i} [${i ? `*a${i - 1},*a${i - 1}` : "x"}]`).join("\n"),
    ],
    ["endless nesting", "[".repeat(5000)],
  ])("refuses %s, without quoting it", (_, text) => {
    const error = errorOf(decodeDeploymentConfig(holding(text)));
    expect(error).toMatchObject({
      retryable: false,
      message: expect.stringContaining("ReplicationController prod/web-1"),
    });
    expect(error.message).not.toContain("hunter2");
  });
});

test("names a version", () => {
  expect([
    deploymentNameFor(configAt(3)),
    deploymentNameFor(configAt(3), 1),
    labelForDeploymentConfig(configAt(3)),
  ]).toEqual(["web-3", "web-1", "prod/web:3"]);
});

test("reads a deployment's phase and version", () => {
  const deployment = deploymentIn(configAt(12), "Running");
  expect([deploymentPhase(deployment), deploymentVersion(deployment)]).toEqual(["Running", 12]);
  expect([deploymentPhase({}), deploymentVersion({})]).toEqual(["New", undefined]);
});

test("a phase moves only forward, and never on from a final one", () => {
  const phases = ["New", "Pending", "Running", "Complete", "Failed"] as const;
  expect(phases.map((from) => phases.filter((to) => canTransitionPhase(from, to)).join())).toEqual([
    "Pending,Running,Complete,Failed",
    "Running,Complete,Failed",
    "Complete,Failed",
    "",
    "",
  ]);
});
