import type { WebApp } from "./web-app.js";

const labelsOf = (app: WebApp) => ({
  "app.kubernetes.io/name": app.metadata.name,
  "app.kubernetes.io/managed-by": "web-apps",
});

// The namespace comes from the owner.
const metadataOf = (app: WebApp) => ({ name: app.metadata.name, labels: labelsOf(app) });

export function configMapFor(app: WebApp) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: metadataOf(app), data: app.spec.config ?? {} };
}

export function serviceFor(app: WebApp) {
  const spec = { selector: labelsOf(app), ports: [{ name: "http", port: 80, targetPort: "http" }] };
  return { apiVersion: "v1", kind: "Service", metadata: metadataOf(app), spec };
}

export function deploymentFor(app: WebApp) {
  const { image, port = 8080, initialReplicas = 1, secretName } = app.spec;
  const envFrom = [
    { configMapRef: { name: app.metadata.name } },
    ...(secretName ? [{ secretRef: { name: secretName } }] : []),
  ];
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: metadataOf(app),
    spec: {
      replicas: initialReplicas,
      selector: { matchLabels: labelsOf(app) },
      template: {
        metadata: { labels: labelsOf(app) },
        spec: { containers: [{ name: "web", image, ports: [{ name: "http", containerPort: port }], envFrom }] },
      },
    },
  };
}
