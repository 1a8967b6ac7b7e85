import { quote } from "../../error/printable.js";
import type { Check } from "../../validation/check.js";
import { validateAnnotations, validateLabels } from "../../validation/metadata.js";
import { dnsSubdomainProblem, pathSegmentProblem } from "../../validation/names.js";
import { allContainers, type Container, type EnvVar, type PodTemplate } from "../pod-template/pod.js";
import { validateResources } from "../pod-template/validate-container.js";
import { isNoPods, STUCK_ROLLOUT, validateIntOrPercent, validateWorkload } from "../workload/rules.js";
import type {
  DeploymentConfig,
  DeploymentConfigSpec,
  DeploymentTrigger,
  LifecycleHook,
  RollingParams,
} from "./deployment-config.js";
import { hooksOf } from "./hook-list.js";
import { imageTriggersOf, splitTag } from "./image-trigger.js";

/** What OpenShift's API server refuses in a config that has its defaults. */
export function validateConfig(config: DeploymentConfig, root: Check): void {
  const { spec } = config;
  const check = root.at("spec");
  check.each("triggers", spec.triggers, validateTrigger);
  check.required("template", spec.template);
  if (!spec.template) return;
  validateStrategy(spec, check);
  validateWorkload({ ...spec, selector: { matchLabels: spec.selector }, template: withAwaitedImages(config) }, check);
  check.atLeast("revisionHistoryLimit", spec.revisionHistoryLimit, 0);
}

/** A container may lack an image that a trigger will supply. */
function withAwaitedImages(config: DeploymentConfig): PodTemplate {
  const { template } = config.spec;
  const followed = new Set(imageTriggersOf(config).flatMap(({ containerNames }) => containerNames ?? []));
  const fill = (container: Container) =>
    container.image || !followed.has(container.name) ? container : { ...container, image: " " };
  const { containers, initContainers } = template.spec;
  return {
    ...template,
    spec: { ...template.spec, containers: containers?.map(fill), initContainers: initContainers?.map(fill) },
  };
}

function validateTrigger({ type, imageChangeParams: params }: DeploymentTrigger, trigger: Check): void {
  trigger.required("type", type);
  if (type !== "ImageChange") return;
  trigger.required("imageChangeParams", params);
  if (!params) return;
  const check = trigger.at("imageChangeParams");
  if (!params.from.name) check.at("from").fail("must name an ImageStreamTag");
  else {
    check.at("from").oneOf("kind", params.from.kind, ["ImageStreamTag"]);
    check.at("from").text("name", params.from.name, streamTagProblem);
    check.at("from").text("namespace", params.from.namespace, dnsSubdomainProblem);
  }
  check.required("containerNames", params.containerNames);
}

/** Why text is not `stream:tag`. */
export function streamTagProblem(name: string): string | undefined {
  const { stream } = splitTag(name);
  if (!name.includes(":") || stream === "") return `must be stream:tag, such as "web:latest", not ${quote(name)}`;
  return (
    pathSegmentProblem(stream) ??
    (/^[a-z0-9]+(?:[._-][a-z0-9]+)*$/.test(stream)
      ? undefined
      : "must start with a stream's name: lower-case letters and digits, joined by '.', '_' or '-'")
  );
}

function validateStrategy(spec: DeploymentConfigSpec, parent: Check): void {
  const { strategy = {}, minReadySeconds = 0 } = spec;
  const { type, rollingParams, recreateParams, customParams, activeDeadlineSeconds = Infinity } = strategy;
  const check = parent.at("strategy");
  check.oneOf("type", type, ["Rolling", "Recreate", "Custom"]);
  if (type === "Custom") check.required("customParams", customParams);
  check.at("customParams").each("environment", customParams?.environment, validateVariable);

  const unused = { Rolling: "recreateParams", Recreate: "rollingParams" }[type as "Rolling" | "Recreate"];
  if (rollingParams && unused !== "rollingParams") validateRolling(rollingParams, check.at("rollingParams"));
  if (unused !== "recreateParams")
    check.at("recreateParams").atLeast("timeoutSeconds", recreateParams?.timeoutSeconds, 1);
  for (const { params, point, hook } of hooksOf(strategy)) {
    if (params !== unused) validateHook(hook, spec.template, check.at(params, point));
  }
  validateLabels(strategy.labels, check.at("labels"));
  validateAnnotations(strategy.annotations, check.at("annotations"));
  validateResources(strategy.resources, check.at("resources"));

  const timeout = (rollingParams ?? recreateParams)?.timeoutSeconds;
  if (activeDeadlineSeconds <= (timeout ?? 0))
    check.at("activeDeadlineSeconds").fail(`must be greater than timeoutSeconds (${timeout ?? 0})`);
  const longest = Math.min(timeout ?? 600, activeDeadlineSeconds);
  if (longest > 0 && minReadySeconds >= longest)
    parent.at("minReadySeconds").fail(`must be less than the rollout's timeout (${longest}s)`);
}

function validateRolling(params: RollingParams, check: Check): void {
  for (const field of ["intervalSeconds", "updatePeriodSeconds", "timeoutSeconds"] as const)
    check.atLeast(field, params[field], 1);
  validateIntOrPercent("maxUnavailable", params.maxUnavailable, check, 100);
  validateIntOrPercent("maxSurge", params.maxSurge, check);
  if (isNoPods(params.maxUnavailable) && isNoPods(params.maxSurge)) check.at("maxUnavailable").fail(STUCK_ROLLOUT);
}

function validateHook(
  { failurePolicy, execNewPod, tagImages }: LifecycleHook,
  template: PodTemplate,
  check: Check,
): void {
  check.required("failurePolicy", failurePolicy);
  if (!execNewPod === !tagImages) return check.fail("must have exactly one of execNewPod and tagImages");
  if (execNewPod) {
    const exec = check.at("execNewPod");
    exec.required("command", execNewPod.command);
    exec.required("containerName", execNewPod.containerName);
    exec.each("env", execNewPod.env, validateVariable);
    exec.each("volumes", execNewPod.volumes, (name, at) => at.fail(name ? undefined : "may not be empty"));
  }
  check.each("tagImages", tagImages, ({ containerName, to }, at) => {
    at.required("containerName", containerName);
    const isKnown = !containerName || allContainers(template.spec).some(({ name }) => name === containerName);
    if (!isKnown) at.at("containerName").fail(`names no container of the template: ${quote(containerName)}`);
    at.at("to").oneOf("kind", to.kind ?? "", ["ImageStreamTag"]);
    at.at("to").required("name", to.name);
  });
}

function validateVariable({ name }: EnvVar, check: Check): void {
  if (!/^[A-Za-z_]\w*$/.test(name ?? ""))
    check.at("name").fail("must be letters, digits and '_', and not start with a digit");
}
