import { makeDeployment, unwrap } from "deploywright";

export const PHASE = "openshift.io/deployment.phase";
export const REASON = "openshift.io/deployment.status-reason";
export const CANCELLED = "openshift.io/deployment.cancelled";
export const ENCODED = "openshift.io/encoded-deployment-config";

export const template = (image = "registry.example/web:1", container: object = {}, spec: object = {}): any => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", image, ...container }], ...spec },
});

/** A manifest as people write it: no defaults, no status. */
export const manifest = (spec: object = {}, metadata: object = {}): any => ({
  apiVersion: "apps.openshift.io/v1",
  kind: "DeploymentConfig",
  metadata: { name: "web", namespace: "prod", ...metadata },
  spec: { replicas: 2, template: template(), ...spec },
});

/** A stored config at some version. */
export const configAt = (latestVersion: number, spec: object = {}): any => ({
  ...manifest(spec, { uid: "config-uid", generation: 1 }),
  status: { latestVersion },
});

export const imageTrigger = (name = "web:latest", params: object = {}, from: object = {}): any => ({
  type: "ImageChange",
  imageChangeParams: {
    automatic: true,
    containerNames: ["web"],
    from: { kind: "ImageStreamTag", name, ...from },
    ...params,
  },
});

export const stream = (name: string, images: Record<string, string>, namespace = "prod"): any => ({
  apiVersion: "image.openshift.io/v1",
  kind: "ImageStream",
  metadata: { name, namespace },
  status: {
    tags: Object.entries(images).map(([tag, dockerImageReference]) => ({ tag, items: [{ dockerImageReference }] })),
  },
});

export const execHook = (failurePolicy: string, more: object = {}): any => ({
  failurePolicy,
  execNewPod: { command: ["migrate"], ...more },
});

/** The deployment of a config, in some phase, with that many pods of which `available` are. */
export function deploymentIn(config: any, phase: string, replicas = 0, available = replicas): any {
  const deployment: any = unwrap(makeDeployment(config));
  deployment.metadata.annotations[PHASE] = phase;
  deployment.metadata.uid = `${deployment.metadata.name}-uid`;
  deployment.spec.replicas = replicas;
  deployment.status = { replicas, readyReplicas: available, availableReplicas: available };
  return deployment;
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** The error of a result that must have failed. */
export function errorOf(result: any): any {
  if (result._tag !== "Left") throw new Error(`expected a failure, but got ${JSON.stringify(result.right)}`);
  return result.left;
}
