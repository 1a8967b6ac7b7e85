import { expect, test } from "@jest/globals";
import { convertDeploymentConfig, unwrap } from "deploywright";
import {
  deepFreeze,
  errorOf,
  execHook,
  imageTrigger,
  manifest,
  template,
} from "../../../../test/support/deployment-configs.js";

const convert = (spec?: object, metadata?: object) =>
  unwrap(convertDeploymentConfig(deepFreeze(manifest(spec, metadata))));
const triggersOf = ({ deployment }: any) => JSON.parse(deployment.metadata.annotations["image.openshift.io/triggers"]);
const onChange = { type: "ConfigChange" };

test("a plain config converts without a warning, and leaves its server's metadata behind", () => {
  const annotations = {
    note: "kept",
    "kubectl.kubernetes.io/last-applied-configuration": "{}",
    "applied.deploywright/me": "1",
  };
  expect(
    convert(
      { minReadySeconds: 5, paused: true },
      { uid: "u", resourceVersion: "7", labels: { team: "a" }, annotations },
    ),
  ).toStrictEqual({
    warnings: [],
    deployment: {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web", namespace: "prod", labels: { team: "a" }, annotations: { note: "kept" } },
      spec: {
        replicas: 2,
        selector: { matchLabels: { app: "web" } },
        strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } },
        progressDeadlineSeconds: 600,
        minReadySeconds: 5,
        revisionHistoryLimit: 10,
        paused: true,
        template: template(),
      },
    },
  });
});

test("an image trigger keeps its namespace", () => {
  const pod = template("db", {}, { initContainers: [{ name: "init", image: "db" }] });
  const conversion = convert({
    template: pod,
    triggers: [onChange, imageTrigger("db:15", { containerNames: ["web", "init"] }, { namespace: "shared" })],
  });
  const from = { kind: "ImageStreamTag", name: "db:15", namespace: "shared" };
  expect(triggersOf(conversion)).toEqual([
    { from, fieldPath: 'spec.template.spec.containers[?(@.name=="web")].image' },
    { from, fieldPath: 'spec.template.spec.initContainers[?(@.name=="init")].image' },
  ]);
  expect(conversion.warnings).toEqual([]);
});

test("a manual trigger on a whole stream becomes a paused one on its latest tag", () => {
  const [entry] = triggersOf(
    convert({ triggers: [imageTrigger("db", { automatic: false }, { kind: "ImageStream" })] }),
  );
  expect([entry.from, entry.paused]).toEqual([{ kind: "ImageStreamTag", name: "db:latest" }, true]);
});

test("a blank image takes the trigger's last one", () => {
  const { deployment } = convert({
    template: template(" "),
    triggers: [imageTrigger("web:1", { lastTriggeredImage: "web@1" })],
  });
  expect(deployment.spec.template.spec.containers[0]?.image).toBe("web@1");
});

test.each([
  [{ replicas: undefined }, { replicas: 0 }],
  [
    { strategy: { rollingParams: { maxSurge: 2 } } },
    { strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } },
  ],
  [
    { strategy: { rollingParams: { maxSurge: 0 } } },
    { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: "25%" } } },
  ],
  [
    { strategy: { type: "Recreate", recreateParams: { timeoutSeconds: 90 } } },
    { strategy: { type: "Recreate" }, progressDeadlineSeconds: 90 },
  ],
  [{ revisionHistoryLimit: 0 }, { revisionHistoryLimit: 0 }],
])("keeps the meaning of %j", (spec, expected) => expect(convert(spec).deployment.spec).toMatchObject(expected));

test.each<[string, object]>([
  ["spec.replicas", { replicas: undefined }],
  ["spec.test", { test: true }],
  ["spec.triggers", { triggers: [] }],
  ["spec.triggers", { triggers: [imageTrigger()] }],
  ["spec.triggers[1]", { triggers: [onChange, imageTrigger("web:1", { automatic: false })] }],
  ["spec.triggers[1]", { triggers: [onChange, imageTrigger("web:1", { containerNames: ["gone"] })] }],
  ["spec.triggers[2]", { triggers: [onChange, imageTrigger("web:1"), imageTrigger("web:2")] }],
  ["spec.triggers[1]", { triggers: [onChange, { type: "Manual" }] }],
  ["spec.template.spec.containers[name=web].image", { template: template(""), triggers: [onChange, imageTrigger()] }],
  ["spec.strategy.type", { strategy: { type: "Custom", customParams: { image: "mine" } } }],
  ["spec.strategy.customParams", { strategy: { customParams: { image: "mine" } } }],
  ["spec.strategy.rollingParams.pre", { strategy: { rollingParams: { pre: execHook("Abort") } } }],
  ["spec.strategy.recreateParams.mid", { strategy: { type: "Recreate", recreateParams: { mid: execHook("Retry") } } }],
  ["spec.strategy.rollingParams.updatePeriodSeconds", { strategy: { rollingParams: { updatePeriodSeconds: 30 } } }],
  ["spec.strategy.activeDeadlineSeconds", { strategy: { activeDeadlineSeconds: 1000 } }],
  ["spec.strategy.resources", { strategy: { resources: { limits: { cpu: 1 } } } }],
  ["spec.strategy.labels", { strategy: { labels: { a: "b" } } }],
  ["spec.replica", { replica: 3 }],
])("warns of %s in %j", (field, spec) => {
  expect(convert(spec).warnings.map((warning) => warning.split(": ")[0])).toEqual([field]);
});

test("refuses an invalid config", () => {
  expect(errorOf(convertDeploymentConfig(manifest({ selector: { app: "other" } }))).reason).toBe("Invalid");
});

test("warns of finalizers, which nothing would remove from a Deployment", () => {
  const { deployment, warnings } = convert({}, { finalizers: ["example.com/f"] });
  expect([deployment.metadata.finalizers, warnings]).toEqual([
    undefined,
    [expect.stringContaining("metadata.finalizers")],
  ]);
});
