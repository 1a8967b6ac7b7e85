import type { ObjectMeta } from "deploywright";

const namespace = "prod";

export const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace };

function build(apiVersion: string, kind: string, name: string, body: object, metadata: Partial<ObjectMeta> = {}): any {
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...body };
}

export const configMap = (name: string, metadata?: Partial<ObjectMeta>) =>
  build("v1", "ConfigMap", name, { data: { key: "1" } }, metadata);

export const widget = (name: string, spec: object = {}) => build("example.com/v1", "Widget", name, { spec });

export const service = (name: string, spec: object = {}) =>
  build("v1", "Service", name, { spec: { type: "NodePort", ports: [{ port: 80 }], ...spec } });

export function deployment(name: string) {
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: "app", image: "web:1" }] } };
  return build("apps/v1", "Deployment", name, { spec: { selector: { matchLabels: { app: name } }, template } });
}
