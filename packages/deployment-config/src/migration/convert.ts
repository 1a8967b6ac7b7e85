import {
  allContainers,
  asStreamTag,
  attempt,
  type Deployment,
  DEPLOYMENT_ANNOTATIONS,
  type DeploymentConfig,
  type DeploymentStrategy,
  describeTag,
  formatPath,
  hasConfigChangeTrigger,
  hooksOf,
  type ImageChangeParams,
  imageParamsOf,
  imageTriggersOf,
  isEmpty,
  type ObjectInput,
  type ObjectMeta,
  type PodTemplate,
  printable,
  quote,
  type Result,
  tagOf,
  toWire,
  triggeredImages,
} from "@deploywright/model";
import { withoutApplyRecords } from "../apply-records.js";
import { assertValidConfig, copyConfig, withConfigDefaults } from "../read.js";

const TRIGGERS_ANNOTATION = "image.openshift.io/triggers";

/** A Deployment, and one line for each thing that it does differently. Each line starts with the config's field. */
export type Conversion = { deployment: Deployment; warnings: string[] };

type Warn = (field: string, problem: string) => void;

/**
 * The apps/v1 Deployment that comes closest to a DeploymentConfig. Defaults that differ between the two kinds are
 * spelled out. Fails for a config that OpenShift would refuse.
 */
export function convertDeploymentConfig<C extends ObjectInput>(config: C): Result<Conversion> {
  return attempt(() => {
    const warnings: string[] = [];
    const warn: Warn = (field, problem) => {
      warnings.push(printable(`${field}: ${problem}`));
    };
    const given = copyConfig(config);
    const full = withConfigDefaults(given, (position) => {
      const isCopied = position[1] === "template" && position[2] === "spec";
      if (!isCopied && position[0] !== "status") warn(formatPath(position), "this field is unknown, and is dropped.");
    });
    assertValidConfig(full);
    warnOfBehaviour(given, warn);

    const { replicas, selector, minReadySeconds, revisionHistoryLimit, paused, strategy = {} } = full.spec;
    const deployment: Deployment = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: convertMetadata(full.metadata, convertTriggers(given, warn), warn),
      spec: {
        replicas,
        selector: { matchLabels: selector },
        ...convertStrategy(strategy, warn),
        minReadySeconds,
        revisionHistoryLimit,
        paused,
        template: convertTemplate(given, warn),
      },
    };
    return { deployment: toWire(deployment), warnings };
  });
}

function warnOfBehaviour(config: DeploymentConfig, warn: Warn): void {
  const { spec } = config;
  if (spec.replicas == null)
    warn("spec.replicas", "it is absent, which means 0 here and 1 in a Deployment, so it is set to 0.");
  if (spec.test) warn("spec.test", "a Deployment has no test mode, and keeps its pods running after a rollout.");
  if (!hasConfigChangeTrigger(config)) {
    warn(
      "spec.triggers",
      "without a ConfigChange trigger, rollouts were manual. A Deployment rolls out every template change unless it is paused.",
    );
  }
}

function convertMetadata(metadata: ObjectMeta, triggers: object[], warn: Warn): ObjectMeta {
  const { name, namespace, labels } = metadata;
  for (const field of ["ownerReferences", "finalizers"] as const) {
    if (metadata[field]) warn(`metadata.${field}`, "they concern the DeploymentConfig, and are dropped.");
  }
  const annotations = withoutApplyRecords(metadata.annotations ?? {});
  if (annotations[DEPLOYMENT_ANNOTATIONS.ignoreDeployerPod] !== undefined) {
    warn(
      formatPath(["metadata", "annotations", DEPLOYMENT_ANNOTATIONS.ignoreDeployerPod]),
      "it has no effect on a Deployment.",
    );
  }
  if (triggers.length > 0) {
    if (annotations[TRIGGERS_ANNOTATION])
      warn(formatPath(["metadata", "annotations", TRIGGERS_ANNOTATION]), "it is replaced by spec.triggers.");
    annotations[TRIGGERS_ANNOTATION] = JSON.stringify(triggers);
  }
  return { name, namespace, labels, annotations: isEmpty(annotations) ? undefined : annotations };
}

/** The entries of the annotation by which OpenShift sets a Deployment's images. It allows one for each container. */
function convertTriggers(config: DeploymentConfig, warn: Warn): object[] {
  const { spec } = config.spec.template;
  const entries = new Map<string, object>();
  config.spec.triggers?.forEach((trigger, index) => {
    const field = `spec.triggers[${index}]`;
    const params = imageParamsOf(trigger);
    if (!params) {
      if (trigger.type !== "ConfigChange") warn(field, `a trigger of type ${quote(trigger.type)} is dropped.`);
      return;
    }
    if (!params.automatic)
      warn(
        field,
        `the manual trigger on ${params.from.name} becomes a paused one, and no rollout will fetch its image. Set the image yourself.`,
      );
    for (const name of new Set(params.containerNames)) {
      const list = (["containers", "initContainers"] as const).find((key) =>
        spec[key]?.some((container) => container.name === name),
      );
      if (!list) warn(field, `it names the container ${quote(name)}, which does not exist, so that part is dropped.`);
      else if (entries.has(name))
        warn(field, `it replaces an earlier trigger for the container ${quote(name)}, which is dropped.`);
      if (list) entries.set(name, annotationEntry(params, `spec.template.spec.${list}[?(@.name=="${name}")].image`));
    }
  });
  return [...entries.values()];
}

function annotationEntry({ from, automatic }: ImageChangeParams, fieldPath: string): object {
  const { kind, name, namespace } = asStreamTag(from);
  return { from: { kind, name, ...(namespace && { namespace }) }, fieldPath, ...(!automatic && { paused: true }) };
}

function convertTemplate(config: DeploymentConfig, warn: Warn): PodTemplate {
  const { metadata, spec } = config.spec.template;
  const triggers = imageTriggersOf(config);
  const resolved = triggeredImages(triggers);
  for (const container of allContainers(spec)) {
    // The server wants some text here. A made-up name could be someone's image.
    container.image = container.image?.trim() || resolved.get(container.name) || " ";
    if (container.image !== " ") continue;
    const source = triggers.find(({ containerNames }) => containerNames?.includes(container.name));
    const advice = source
      ? `OpenShift fills it in from ${describeTag(tagOf(source, config))}; anywhere else, set it`
      : "Set it";
    const list = spec.containers.includes(container) ? "containers" : "initContainers";
    warn(`spec.template.spec.${list}[name=${container.name}].image`, `it is blank, so no pod can start. ${advice}.`);
  }
  // The rest of a config's template metadata never reached its pods.
  return { metadata: { labels: metadata?.labels, annotations: metadata?.annotations ?? undefined }, spec };
}

function convertStrategy(
  strategy: DeploymentStrategy,
  warn: Warn,
): Pick<Deployment["spec"], "strategy" | "progressDeadlineSeconds"> {
  warnOfDeployer(strategy, (field, problem) => warn(`spec.strategy.${field}`, problem));
  const { type, rollingParams, recreateParams } = strategy;
  if (type === "Recreate" || (type === "Custom" && recreateParams && !rollingParams)) {
    return { strategy: { type: "Recreate" }, progressDeadlineSeconds: asInt32(recreateParams?.timeoutSeconds) };
  }
  const { maxSurge = "25%", maxUnavailable = "25%", timeoutSeconds } = rollingParams ?? {};
  return {
    strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge, maxUnavailable } },
    progressDeadlineSeconds: asInt32(timeoutSeconds),
  };
}

const asInt32 = (seconds = 600): number => Math.min(seconds, 2 ** 31 - 1);

function warnOfDeployer(strategy: DeploymentStrategy, warn: Warn): void {
  const { type, customParams, rollingParams, activeDeadlineSeconds } = strategy;
  if (type === "Custom")
    warn("type", "a Deployment has no Custom strategy, so customParams is dropped and a built-in strategy is used.");
  else if (customParams) warn("customParams", "a Deployment runs no custom deployer, so it is dropped.");
  for (const { params, point } of hooksOf(strategy)) {
    warn(
      `${params}.${point}`,
      `a Deployment has no lifecycle hooks, so the ${point} hook is dropped. Use a Job, an init container or a pipeline step.`,
    );
  }
  for (const field of ["updatePeriodSeconds", "intervalSeconds"] as const) {
    if (type !== "Recreate" && (rollingParams?.[field] ?? 1) !== 1)
      warn(`rollingParams.${field}`, "it is dropped. minReadySeconds can slow a rollout instead.");
  }
  if (activeDeadlineSeconds !== 21600)
    warn("activeDeadlineSeconds", "a Deployment has no overall deadline, so it is dropped.");
  for (const field of ["resources", "labels", "annotations"] as const) {
    if (!isEmpty(strategy[field] ?? {}))
      warn(field, "it applies to deployer and hook pods, which a Deployment does not have, and is dropped.");
  }
}
