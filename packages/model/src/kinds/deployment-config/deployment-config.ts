import type { Condition, ObjectMeta, Query, StringMap } from "../../object/object.js";
import type { EnvVar, PodTemplate, ResourceRequirements } from "../pod-template/pod.js";
import type { IntOrPercent } from "../workload/workload.js";

/** The apiVersion and kind that servers know DeploymentConfigs by. Old manifests say `v1`. */
export const DEPLOYMENT_CONFIG: Query = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig" };

/** The apiVersion and kind of a config's deployments. */
export const REPLICATION_CONTROLLER: Query = { apiVersion: "v1", kind: "ReplicationController" };

/** Names an image: an ImageStreamTag as `stream:tag`, or a DockerImage. */
export type ImageReference = { kind?: string; namespace?: string; name: string };

/** Which tag an ImageChange trigger follows, and which containers get its image. */
export type ImageChangeParams = {
  /** Whether a new image starts a rollout by itself. */
  automatic?: boolean;
  containerNames?: string[];
  from: ImageReference;
  /** The image that the tag last resolved to. The platform writes it. */
  lastTriggeredImage?: string;
};

/** What starts a new version: `ConfigChange`, or `ImageChange` with its parameters. */
export type DeploymentTrigger = { type: string; imageChangeParams?: ImageChangeParams };

/** Why a version started: `ConfigChange`, `ImageChange` or `Manual`. */
export type DeploymentCause = { type: string; imageTrigger?: { from: ImageReference } };

/** Work done at a fixed point of a rollout. It has exactly one of `execNewPod` and `tagImages`. */
export type LifecycleHook = {
  /** `Abort`, `Retry` or `Ignore`. */
  failurePolicy: string;
  execNewPod?: { command: string[]; containerName?: string; env?: EnvVar[]; volumes?: string[] };
  tagImages?: { containerName?: string; to: ImageReference }[];
};

/** Settings of the Rolling strategy. */
export type RollingParams = {
  maxSurge?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
  updatePeriodSeconds?: number;
  intervalSeconds?: number;
  timeoutSeconds?: number;
  pre?: LifecycleHook;
  post?: LifecycleHook;
};

/** Settings of the Recreate strategy. */
export type RecreateParams = {
  timeoutSeconds?: number;
  pre?: LifecycleHook;
  mid?: LifecycleHook;
  post?: LifecycleHook;
};

/** How one version replaces another. */
export type DeploymentStrategy = {
  /** `Rolling`, `Recreate` or `Custom`. */
  type?: string;
  rollingParams?: RollingParams;
  recreateParams?: RecreateParams;
  customParams?: { image?: string; command?: string[]; environment?: EnvVar[] };
  /** Of the deployer pod. */
  resources?: ResourceRequirements;
  /** Of the deployer and hook pods. */
  labels?: StringMap;
  /** Of the deployer and hook pods. */
  annotations?: StringMap;
  activeDeadlineSeconds?: number;
};

/** What a DeploymentConfig asks for. */
export type DeploymentConfigSpec = {
  /** Absent means 0, unlike a Deployment's. */
  replicas?: number;
  selector?: StringMap;
  template: PodTemplate;
  strategy?: DeploymentStrategy;
  /** Absent means one ConfigChange trigger; empty means that rollouts are manual. */
  triggers?: DeploymentTrigger[];
  minReadySeconds?: number;
  revisionHistoryLimit?: number;
  paused?: boolean;
  /** Pods run only during a rollout. */
  test?: boolean;
};

/** What the controllers report of a DeploymentConfig. On plain Kubernetes a new one has none. */
export type DeploymentConfigStatus = {
  latestVersion?: number;
  observedGeneration?: number;
  replicas?: number;
  updatedReplicas?: number;
  readyReplicas?: number;
  availableReplicas?: number;
  unavailableReplicas?: number;
  /** Selects the pods of every version. On a CRD, an autoscaler finds them by it. */
  selector?: string;
  details?: { message?: string; causes?: DeploymentCause[] };
  conditions?: Condition[];
};

/** An apps.openshift.io/v1 DeploymentConfig. Each of its versions is a ReplicationController, called a deployment. */
export type DeploymentConfig = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: DeploymentConfigSpec;
  status?: DeploymentConfigStatus;
};

/** A config's newest version; 0 before its first rollout. */
export function latestVersionOf(config: { status?: { latestVersion?: number } }): number {
  return config.status?.latestVersion ?? 0;
}
