import {
  controllerOf,
  DEPLOYMENT_ANNOTATIONS as ANNOTATIONS,
  DEPLOYMENT_LABELS as LABELS,
  type DeploymentConfig,
  deploymentNameFor,
  deploymentPhase,
  deploymentVersion,
  getOwn,
  REPLICATION_CONTROLLER,
  type ReplicationController,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { type RolloutAction, update } from "./action.js";

/** Holds an unfinished rollout's progress on its deployment, as JSON with a format version in `v`. */
export const PROGRESS_ANNOTATION = "deployer.deploywright/progress";

type Config = Pick<DeploymentConfig, "metadata">;

export function hasConfigLabel({ metadata }: ReplicationController, config: Config): boolean {
  return (
    metadata.namespace === config.metadata.namespace &&
    getOwn(metadata.labels, LABELS.configName) === config.metadata.name
  );
}

export function isControlledByConfig(deployment: ReplicationController, config: Config): boolean {
  return Boolean(config.metadata.uid) && controllerOf(deployment)?.uid === config.metadata.uid;
}

/** On a host that assigns no uids, nothing can be owned, and the label alone decides. */
export function belongsTo(deployment: ReplicationController, config: Config): boolean {
  return hasConfigLabel(deployment, config) && (!config.metadata.uid || isControlledByConfig(deployment, config));
}

/** A private copy of a ReplicationController that a host listed. client-node leaves the kind off those. */
export function copyDeployment(deployment: ReplicationController): ReplicationController {
  return { ...toWire(deployment), ...REPLICATION_CONTROLLER };
}

/** Copies of a config's own deployments, newest first. */
export function historyOf(config: Config, candidates: readonly ReplicationController[]): ReplicationController[] {
  const own = candidates.filter((deployment) => belongsTo(deployment, config)).map(copyDeployment);
  return own.sort((a, b) => versionOf(b) - versionOf(a));
}

export const versionOf = (deployment: ReplicationController): number => deploymentVersion(deployment) ?? -1;

export function latestOf(config: DeploymentConfig, history: readonly ReplicationController[]) {
  const name = deploymentNameFor(config);
  return history.find(({ metadata }) => metadata.name === name);
}

/** The newest Complete deployment: the one that should be serving. */
export function activeOf(history: readonly ReplicationController[]): ReplicationController | undefined {
  return history.find((deployment) => deploymentPhase(deployment) === "Complete");
}

export const replicasOf = (deployment: ReplicationController): number => deployment.spec.replicas ?? 1;

export function total(
  deployments: readonly ReplicationController[],
  count: (one: ReplicationController) => number | undefined,
): number {
  return deployments.reduce((sum, deployment) => sum + (count(deployment) ?? 0), 0);
}

export function withReplicas(deployment: ReplicationController, replicas: number): ReplicationController {
  return { ...deployment, spec: { ...deployment.spec, replicas } };
}

/** The write, if one is needed, that gives a deployment this count. */
export function scale(deployment: ReplicationController, replicas: number): RolloutAction[] {
  return replicasOf(deployment) === replicas ? [] : [update(withReplicas(deployment, replicas))];
}

/** A deployment with some annotations set, and those given as undefined removed. */
export function annotated(
  deployment: ReplicationController,
  changes: Record<string, string | undefined>,
): ReplicationController {
  const entries = Object.entries({ ...deployment.metadata.annotations, ...changes });
  const annotations = Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as StringMap;
  return { ...deployment, metadata: { ...deployment.metadata, annotations } };
}

/** A deployment that asks its deployer to stop. */
export function cancelled(deployment: ReplicationController, reason: string): ReplicationController {
  return annotated(deployment, { [ANNOTATIONS.cancelled]: "true", [ANNOTATIONS.statusReason]: reason });
}

/** A Failed deployment that asks its deployer to start again. */
export function retried(deployment: ReplicationController): ReplicationController {
  return annotated(deployment, {
    [ANNOTATIONS.phase]: "New",
    [ANNOTATIONS.cancelled]: undefined,
    [ANNOTATIONS.statusReason]: undefined,
  });
}
