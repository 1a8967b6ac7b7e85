import {
  type Container,
  DEPLOYMENT_ANNOTATIONS as ANNOTATIONS,
  DEPLOYMENT_LABELS as LABELS,
  type EnvVar,
  getOwn,
  type LifecycleHook,
  type Pod,
  type PodSpec,
  REPLICATION_CONTROLLER,
  type ReplicationController,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { remove, type RolloutAction } from "../controller/action.js";
import { progressOf, type Stage } from "./progress.js";
import { deadlineAt, type Rollout } from "./rollout.js";

export const POD = { apiVersion: "v1", kind: "Pod" };

export const hasEnded = ({ status }: Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

/** Whether a pod is one of a deployment's deployer and hook pods. */
export function worksFor(pod: Pod, { metadata }: ReplicationController): boolean {
  return getOwn(pod.metadata.labels, LABELS.deployerPodFor) === metadata.name;
}

export function removePods(pods: readonly Pod[]): RolloutAction[] {
  return pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((pod) => remove({ ...POD, metadata: pod.metadata }));
}

const POD_SUFFIXES: Partial<Record<Stage, string>> = {
  pre: "hook-pre",
  mid: "hook-mid",
  post: "hook-post",
  custom: "deploy",
};

/** The name of the pod that a deployment's current stage would run, if it is a stage that runs one. */
export function stagePodName(
  deployment: ReplicationController,
  stage = progressOf(deployment)?.stage,
): string | undefined {
  const suffix = stage && POD_SUFFIXES[stage];
  return suffix && `${deployment.metadata.name}-${suffix}`;
}

function pick<T extends object>(source: T, keys: readonly (keyof T)[]): Partial<T> {
  return Object.fromEntries(keys.map((key) => [key, source[key]])) as Partial<T>;
}

/** Variables by name: a later one replaces an earlier one in its place, so that `$(NAME)` references still resolve. */
function mergeEnv(...lists: (readonly EnvVar[] | undefined)[]): EnvVar[] {
  return [...new Map(lists.flatMap((list) => list ?? []).map((variable) => [variable.name, variable])).values()];
}

function identityEnv({ deployment: { metadata } }: Rollout): EnvVar[] {
  return [
    { name: "OPENSHIFT_DEPLOYMENT_NAME", value: metadata.name },
    { name: "OPENSHIFT_DEPLOYMENT_NAMESPACE", value: metadata.namespace },
  ];
}

function stagePod(rollout: Rollout, labels: StringMap, spec: PodSpec): Pod {
  const { deployment, config, strategy, progress, now } = rollout;
  const { name, namespace, uid } = deployment.metadata;
  return toWire({
    ...POD,
    metadata: {
      name: stagePodName(deployment, progress.stage) as string,
      namespace,
      labels: { ...strategy.labels, ...labels, [LABELS.deployerPodFor]: name },
      annotations: {
        ...strategy.annotations,
        [ANNOTATIONS.deploymentName]: name,
        [ANNOTATIONS.configName]: config.metadata.name,
      },
      // Not a controller reference: a ReplicationController disowns a pod that its selector does not match.
      ownerReferences: uid ? [{ ...REPLICATION_CONTROLLER, name, uid }] : undefined,
    },
    spec: {
      ...pick(deployment.spec.template.spec, [
        "nodeSelector",
        "tolerations",
        "imagePullSecrets",
        "dnsPolicy",
        "dnsConfig",
      ]),
      activeDeadlineSeconds: Math.min(2 ** 31 - 1, Math.max(1, Math.ceil((deadlineAt(rollout) - now) / 1000))),
      terminationGracePeriodSeconds: 10,
      ...spec,
    },
  });
}

/** The pod of an `execNewPod` hook: one of the application's containers, running another command. */
export function hookPod(rollout: Rollout, hook: LifecycleHook, base: Container): Pod {
  const { command, env, volumes = [] } = hook.execNewPod ?? {};
  const template = rollout.deployment.spec.template.spec;
  const container: Container = {
    ...pick(base, ["image", "imagePullPolicy", "workingDir", "envFrom", "resources", "securityContext"]),
    name: "lifecycle",
    command,
    env: mergeEnv(base.env, env, identityEnv(rollout)),
    volumeMounts: base.volumeMounts?.filter(({ name }) => volumes.includes(name)),
  };
  return stagePod(
    rollout,
    { [LABELS.deployerPodType]: `hook-${rollout.progress.stage}` },
    {
      ...pick(template, ["serviceAccountName", "automountServiceAccountToken", "securityContext", "hostAliases"]),
      containers: [container],
      volumes: template.volumes?.filter(({ name }) => volumes.includes(name)),
      restartPolicy: hook.failurePolicy === "Retry" ? "OnFailure" : "Never",
    },
  );
}

/** The pod of the Custom strategy. It runs as the `deployer` service account, as on OpenShift. */
export function deployerPod(rollout: Rollout): Pod {
  const { customParams: { image, command, environment } = {}, resources } = rollout.strategy;
  const container = { name: "deployment", image, command, env: mergeEnv(environment, identityEnv(rollout)), resources };
  return stagePod(rollout, {}, { containers: [container], restartPolicy: "Never", serviceAccountName: "deployer" });
}
