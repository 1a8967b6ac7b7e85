import { builtInKind } from "../../catalog/built-in-kind.js";
import { once } from "../../catalog/catalog.js";
import { kindRules, STAGES } from "../../catalog/kind.js";
import { equal } from "../../object/equal.js";
import { type FieldTable, typeRules } from "../../schema/schema.js";
import { POD_TYPES } from "../pod-template/defaults.js";
import { pullPolicyFor } from "../pod-template/image.js";
import { allContainers } from "../pod-template/pod.js";
import { isNoPods } from "../workload/rules.js";
import type { DeploymentConfig, DeploymentStrategy, ImageChangeParams, RollingParams } from "./deployment-config.js";
import { hooksOf } from "./hook-list.js";
import { asStreamTag, imageTriggersOf, isSameTag, tagOf, triggeredImages } from "./image-trigger.js";
import { validateConfig } from "./validate.js";

const TABLE: FieldTable = {
  "openshift.DeploymentConfig": {
    apiVersion: "string",
    kind: "string",
    metadata: "meta.ObjectMeta always",
    spec: "openshift.Spec always",
    status: "openshift.Status",
  },
  "openshift.Spec": {
    strategy: "openshift.Strategy always",
    minReadySeconds: "int32",
    triggers: "[]openshift.Trigger pointer",
    replicas: "int32 pointer",
    revisionHistoryLimit: "int32 pointer",
    test: "boolean always",
    paused: "boolean",
    selector: "{}string",
    template: "PodTemplateSpec pointer",
  },
  "openshift.Strategy": {
    type: "string",
    customParams: "openshift.CustomParams pointer",
    recreateParams: "openshift.RecreateParams pointer",
    rollingParams: "openshift.RollingParams pointer",
    resources: "ResourceRequirements always",
    labels: "{}string",
    annotations: "{}string",
    activeDeadlineSeconds: "int64 pointer",
  },
  "openshift.CustomParams": { image: "string", environment: "[]EnvVar", command: "[]string" },
  "openshift.RecreateParams": {
    timeoutSeconds: "int64 pointer",
    pre: "openshift.Hook pointer",
    mid: "openshift.Hook pointer",
    post: "openshift.Hook pointer",
  },
  "openshift.RollingParams": {
    updatePeriodSeconds: "int64 pointer",
    intervalSeconds: "int64 pointer",
    timeoutSeconds: "int64 pointer",
    maxUnavailable: "intOrString pointer",
    maxSurge: "intOrString pointer",
    pre: "openshift.Hook pointer",
    post: "openshift.Hook pointer",
  },
  "openshift.Hook": {
    failurePolicy: "string required",
    execNewPod: "openshift.ExecNewPod pointer",
    tagImages: "[]openshift.TagImage",
  },
  "openshift.ExecNewPod": {
    command: "[]string required",
    env: "[]EnvVar",
    containerName: "string required",
    volumes: "[]string",
  },
  "openshift.TagImage": { containerName: "string", to: "openshift.Reference always" },
  "openshift.Trigger": { type: "string", imageChangeParams: "openshift.ImageChangeParams pointer" },
  "openshift.ImageChangeParams": {
    automatic: "boolean",
    containerNames: "[]string",
    from: "openshift.Reference always",
    lastTriggeredImage: "string",
  },
  "openshift.Reference": {
    apiVersion: "string",
    kind: "string",
    namespace: "string",
    name: "string",
    uid: "string",
    resourceVersion: "string",
    fieldPath: "string",
  },
  "openshift.Status": {
    latestVersion: "int64 always",
    observedGeneration: "int64 always",
    replicas: "int32 always",
    updatedReplicas: "int32 always",
    availableReplicas: "int32 always",
    unavailableReplicas: "int32 always",
    readyReplicas: "int32",
    selector: "string",
    details: "openshift.Details pointer",
    conditions: "[]openshift.Condition keys=type",
  },
  "openshift.Details": { message: "string", causes: "[]openshift.Cause" },
  "openshift.Cause": { type: "string", imageTrigger: "openshift.CauseImage pointer" },
  "openshift.CauseImage": { from: "openshift.Reference always" },
  "openshift.Condition": {
    type: "string required",
    status: "string required",
    lastUpdateTime: "time",
    lastTransitionTime: "time",
    reason: "string",
    message: "string",
  },
};

const isRolling = ({ type = "Rolling" }: DeploymentStrategy): boolean => type === "Rolling";

/** Beside a bound that allows a pod to be replaced, a missing one is 0. */
const otherBound = (stated: RollingParams["maxSurge"]) => (stated === undefined || isNoPods(stated) ? "25%" : 0);

/** OpenShift's rules for a DeploymentConfig. */
export const deploymentConfig = kindRules<DeploymentConfig>({
  apiVersion: "apps.openshift.io/v1",
  legacyApiVersion: "v1",
  kind: "DeploymentConfig",
  stage: STAGES.workloads,
  resource: {
    plural: "deploymentconfigs",
    namespaced: true,
    hasStatus: true,
    hasScale: true,
    shortNames: ["dc"],
    type: "openshift.DeploymentConfig",
    table: TABLE,
  },
  servedAsCustom: true,
  hasGeneration: true,
  templatePath: ["spec", "template"],
  types: {
    ...POD_TYPES,
    "openshift.Spec": { defaults: { triggers: [{ type: "ConfigChange" }], replicas: 0, revisionHistoryLimit: 10 } },
    "openshift.Strategy": typeRules<DeploymentStrategy>({
      defaults: {
        type: "Rolling",
        rollingParams: (strategy) => (isRolling(strategy) ? { maxUnavailable: "25%", maxSurge: "25%" } : undefined),
        recreateParams: ({ type }) => (type === "Recreate" ? {} : undefined),
        activeDeadlineSeconds: 21600,
      },
      onlyWhen: {
        rollingParams: ({ type }) => type !== "Recreate",
        recreateParams: (strategy) => !isRolling(strategy),
      },
    }),
    "openshift.RecreateParams": { defaults: { timeoutSeconds: 600 } },
    "openshift.RollingParams": typeRules<RollingParams>({
      // Each bound's default depends on whether the other was stated, which is lost once either is filled in.
      beforeDefaults(params) {
        const { maxSurge, maxUnavailable } = params;
        params.maxSurge ??= otherBound(maxUnavailable);
        params.maxUnavailable ??= otherBound(maxSurge);
      },
      defaults: {
        updatePeriodSeconds: 1,
        intervalSeconds: 1,
        timeoutSeconds: 600,
        maxUnavailable: "25%",
        maxSurge: "25%",
      },
    }),
    "openshift.Hook": { oneOf: ["execNewPod", "tagImages"], essential: ["execNewPod", "tagImages"] },
    "openshift.ImageChangeParams": typeRules<ImageChangeParams>({
      beforeDefaults(params) {
        if (params.from) params.from = asStreamTag(params.from);
      },
    }),
  },
  afterRead,
  beforeMerge,
  validate: validateConfig,
});

function afterRead(config: DeploymentConfig): void {
  const { spec } = config;
  if (!spec) return;
  const labels = spec.template?.metadata?.labels;
  if (labels) spec.selector ??= { ...labels };

  spellOutNamespaces(config);

  const [only, second] = spec.template?.spec?.containers ?? [];
  if (!only?.name || second) return;
  for (const { hook } of hooksOf(spec.strategy)) {
    for (const step of [hook.execNewPod, ...(hook.tagImages ?? [])]) if (step) step.containerName ||= only.name;
  }
}

/** A manifest names a placeholder where a trigger supplies the image. Sending it again would start two more rollouts. */
function beforeMerge(declared: DeploymentConfig, live: DeploymentConfig): void {
  if (!declared.spec?.template || !live.spec?.template) return;
  spellOutNamespaces(declared);
  const triggers = imageTriggersOf(declared);
  const liveTriggers = imageTriggersOf(live);
  for (const params of triggers) {
    const onSameTag = liveTriggers.filter((other) => isSameTag(tagOf(other, live), tagOf(params, live)));
    const twin = onSameTag.find((other) => equal(other.containerNames, params.containerNames)) ?? onSameTag[0];
    if (twin?.lastTriggeredImage) params.lastTriggeredImage = twin.lastTriggeredImage;
  }

  const followed = new Set(triggers.flatMap(({ containerNames }) => containerNames ?? []));
  const resolved = triggeredImages(triggers);
  const resolvedInLive = triggeredImages(liveTriggers);
  for (const container of allContainers(declared.spec.template.spec)) {
    if (!followed.has(container.name)) continue;
    const running = allContainers(live.spec.template.spec).find(({ name }) => name === container.name);
    const image = (resolvedInLive.has(container.name) && running?.image) || resolved.get(container.name);
    if (!image) continue;
    // OpenShift took its default from the placeholder, and kept it when the image came.
    if (running?.imagePullPolicy === pullPolicyFor(container.image))
      container.imagePullPolicy ||= running.imagePullPolicy;
    container.image = image;
  }
}

function spellOutNamespaces(config: DeploymentConfig): void {
  const { namespace } = config.metadata;
  if (namespace) for (const { from } of imageTriggersOf(config)) from.namespace ||= namespace;
}

/** The kind by itself, for logic that needs no other. */
export const deploymentConfigKind = /* @__PURE__ */ once(() =>
  builtInKind(deploymentConfig, deploymentConfig.resource, deploymentConfig),
);
