import {
  type Container,
  type KubeObject,
  type ObjectMeta,
  type PodSpec,
  type PodTemplate,
  type StringMap,
  toWire,
} from "@deploywright/model";

/** What every builder takes. The namespace is `default` unless stated. */
export type BuildOptions = Pick<ObjectMeta, "namespace" | "labels" | "annotations" | "finalizers" | "ownerReferences">;

/** Options of a builder whose object runs pods. They have one container, `app`, and the label `app: <name>`. */
export type BuildPodOptions = BuildOptions & {
  /** Default `registry.example/<name>:1`. */
  readonly image?: string;
  /** The container's variables, by name. */
  readonly env?: Readonly<StringMap>;
  /** More fields of the container. */
  readonly container?: Partial<Container>;
  /** More fields of the pod's spec. */
  readonly podSpec?: Partial<PodSpec>;
};

/** Options of a workload's builder. */
export type BuildWorkloadOptions = BuildPodOptions & {
  /** More fields of the workload's spec. */
  readonly spec?: object;
};

/** Options of a builder whose workload has a size. */
export type BuildReplicatedOptions = BuildWorkloadOptions & {
  /** Left out by default, so that the server makes it 1 and a plan keeps the live count. */
  readonly replicas?: number;
};

/** What a workload's builder returns. */
export type BuiltWorkload = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: { replicas?: number; template: PodTemplate; [field: string]: unknown };
};

/** An object of any kind, such as a custom resource, with these fields beside its metadata. */
export function buildObject<Fields extends object>(
  apiVersion: string,
  kind: string,
  name: string,
  fields: Fields,
  options: BuildOptions = {},
): { apiVersion: string; kind: string; metadata: ObjectMeta } & Fields {
  const { namespace = "default", labels, annotations, finalizers, ownerReferences } = options;
  const metadata = { name, namespace: namespace || undefined, labels, annotations, finalizers, ownerReferences };
  const object = { apiVersion, kind, metadata, ...fields };
  return toWire(object) as typeof object;
}

function podSpecOf(
  name: string,
  { image = `registry.example/${name}:1`, env, container, podSpec }: BuildPodOptions,
): PodSpec {
  const variables = env && Object.entries(env).map(([key, value]) => ({ name: key, value }));
  return { containers: [{ name: "app", image, env: variables, ...container }], ...podSpec };
}

function buildWorkload(
  apiVersion: string,
  kind: string,
  name: string,
  options: BuildReplicatedOptions,
  own: object = {},
): BuiltWorkload {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpecOf(name, options) };
  const spec = { replicas: options.replicas, selector: { matchLabels: labels }, template, ...own, ...options.spec };
  return buildObject(apiVersion, kind, name, { spec }, options);
}

/** A Deployment. */
export function buildDeployment(name: string, options: BuildReplicatedOptions = {}): BuiltWorkload {
  return buildWorkload("apps/v1", "Deployment", name, options);
}

/** A StatefulSet, governed by the Service of the same name. */
export function buildStatefulSet(name: string, options: BuildReplicatedOptions = {}): BuiltWorkload {
  return buildWorkload("apps/v1", "StatefulSet", name, options, { serviceName: name });
}

/** A DaemonSet. */
export function buildDaemonSet(name: string, options: BuildWorkloadOptions = {}): BuiltWorkload {
  return buildWorkload("apps/v1", "DaemonSet", name, options);
}

/** A ReplicationController. */
export function buildReplicationController(name: string, options: BuildReplicatedOptions = {}): BuiltWorkload {
  return buildWorkload("v1", "ReplicationController", name, options, { selector: { app: name } });
}

/** A Job whose pods are not restarted. */
export function buildJob(name: string, options: BuildWorkloadOptions = {}): BuiltWorkload {
  const podSpec = { restartPolicy: "Never", ...options.podSpec };
  return buildWorkload("batch/v1", "Job", name, { ...options, podSpec }, { selector: undefined });
}

/** A Pod. */
export function buildPod(name: string, options: BuildPodOptions = {}): KubeObject & { spec: PodSpec } {
  return buildObject("v1", "Pod", name, { spec: podSpecOf(name, options) }, { labels: { app: name }, ...options });
}

/** A Service for the pods of the workload of the same name. The default port is 80. */
export function buildService(
  name: string,
  options: BuildOptions & {
    /** Default 80. */
    readonly port?: number;
    /** More fields of the Service's spec. */
    readonly spec?: object;
  } = {},
): KubeObject {
  const spec = { selector: { app: name }, ports: [{ port: options.port ?? 80 }], ...options.spec };
  return buildObject("v1", "Service", name, { spec }, options);
}

/** A ConfigMap. */
export function buildConfigMap(
  name: string,
  data: Readonly<StringMap> = {},
  options: BuildOptions = {},
): KubeObject & { data: StringMap } {
  return buildObject("v1", "ConfigMap", name, { data }, options);
}

/** A Secret. The values are plain text. */
export function buildSecret(
  name: string,
  values: Readonly<StringMap> = {},
  options: BuildOptions = {},
): KubeObject & { data: StringMap } {
  const encoded = Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")] as const);
  return buildObject("v1", "Secret", name, { data: Object.fromEntries(encoded) }, options);
}

/** A Node, for DaemonSets to run on. */
export function buildNode(
  name: string,
  options: Omit<BuildOptions, "namespace"> & {
    /** The Node's spec, such as its `taints`. */
    readonly spec?: object;
  } = {},
): KubeObject {
  return buildObject("v1", "Node", name, { spec: options.spec }, { ...options, namespace: "" });
}
