import type { KubeObject, StringMap } from "@deploywright/model";
import { CERTIFICATE_FOLDER, METRICS_PORT, PROBE_PORT, WEBHOOK_PORT } from "../defaults.js";

export type DeploymentSettings = {
  readonly name: string;
  readonly namespace: string;
  readonly image: string;
  readonly replicas: number;
  readonly watched: readonly string[] | undefined;
  /** The Secret with the webhooks' certificate, if it serves any. */
  readonly certificate: string | undefined;
  readonly converts: boolean;
};

export const podLabels = (name: string): StringMap => ({
  "app.kubernetes.io/name": name,
  "app.kubernetes.io/component": "operator",
});

/** The operator's own Deployment, which passes the `restricted` Pod Security level. */
export function deploymentFor(settings: DeploymentSettings): KubeObject {
  const { name, namespace, image, replicas, watched = [], certificate, converts } = settings;
  const labels = podLabels(name);
  const ports = [
    { name: "metrics", containerPort: METRICS_PORT },
    { name: "probes", containerPort: PROBE_PORT },
    ...(certificate ? [{ name: "webhooks", containerPort: WEBHOOK_PORT }] : []),
  ];
  const container = {
    name: "operator",
    image,
    ...(watched.length > 0 ? { args: watched.map((each) => `--namespace=${each}`) } : {}),
    ports,
    livenessProbe: { httpGet: { path: "/healthz", port: "probes" }, initialDelaySeconds: 15, periodSeconds: 20 },
    // The caches may need conversion to sync, and the Service leads only to ready pods.
    readinessProbe: { httpGet: { path: converts ? "/readyz/webhooks" : "/readyz", port: "probes" }, periodSeconds: 5 },
    resources: { requests: { cpu: "10m", memory: "128Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    ...(certificate ? { volumeMounts: [{ name: "certificate", mountPath: CERTIFICATE_FOLDER, readOnly: true }] } : {}),
  };
  const spec = {
    serviceAccountName: name,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
    ...(certificate ? { volumes: [{ name: "certificate", secret: { secretName: certificate } }] } : {}),
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
