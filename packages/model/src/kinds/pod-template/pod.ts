import type { Condition, ObjectMeta, StringMap } from "../../object/object.js";

// These types name the fields that our logic reads. Every other field passes through untouched.

/** Amounts by resource name. */
export type ResourceList = Record<string, string | number>;

/** What a container or pod asks for and may use. */
export type ResourceRequirements = { requests?: ResourceList; limits?: ResourceList };

/** A Secret or ConfigMap that a pod reads. */
export type SourceRef = { name?: string; key?: string; optional?: boolean };

/** One environment variable of a container. */
export type EnvVar = {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef?: SourceRef; configMapKeyRef?: SourceRef; [field: string]: unknown };
};

/** One container of a pod. */
export type Container = {
  name: string;
  image?: string;
  imagePullPolicy?: string;
  command?: string[];
  args?: string[];
  env?: EnvVar[];
  envFrom?: { prefix?: string; secretRef?: SourceRef; configMapRef?: SourceRef }[];
  ports?: { name?: string; containerPort: number; hostPort?: number; hostIP?: string; protocol?: string }[];
  resources?: ResourceRequirements;
  restartPolicy?: string;
  volumeMounts?: { name: string; mountPath: string; [field: string]: unknown }[];
  volumeDevices?: { name: string; devicePath: string }[];
  [field: string]: unknown;
};

/** One volume of a pod. */
export type Volume = {
  name: string;
  configMap?: SourceRef;
  secret?: { secretName?: string; optional?: boolean };
  projected?: { sources?: { secret?: SourceRef; configMap?: SourceRef }[] };
  [source: string]: unknown;
};

/** What a pod runs. */
export type PodSpec = {
  containers: Container[];
  initContainers?: Container[];
  volumes?: Volume[];
  restartPolicy?: string;
  serviceAccountName?: string;
  nodeName?: string;
  nodeSelector?: StringMap;
  activeDeadlineSeconds?: number;
  resources?: ResourceRequirements;
  overhead?: ResourceList;
  [field: string]: unknown;
};

/** The pods that a workload makes. */
export type PodTemplate = { metadata?: Partial<ObjectMeta>; spec: PodSpec };

/** A pod. */
export type Pod = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: PodSpec;
  status?: { phase?: string; conditions?: Condition[]; [field: string]: unknown };
};

/** A pod's init containers, then its regular ones. */
export function allContainers(spec: Partial<PodSpec> | undefined): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

/** Whether a pod reports Ready=True. Unknown is not ready. */
export function isPodReady(pod: Pod): boolean {
  return pod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}
