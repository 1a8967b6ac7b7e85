import { isPodReady, type Pod } from "@deploywright/model";
import type { TypedPorts } from "deploywright";

/** A small Deployment, StatefulSet or DaemonSet whose pods run anywhere. */
export function workload(kind: string, name: string, image: string, spec: object = {}, podSpec: object = {}): any {
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "app", image }], tolerations: [{ operator: "Exists" }], ...podSpec },
      },
      ...spec,
    },
  };
}

export function inNamespace(namespace: string, object: any): any {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

export const namespaceNamed = (name: string): any => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

export const configMap = (name: string, data: object = { key: "value" }): any => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data,
});

export const secret = (name: string, password: string): any => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData: { password },
});

export const service = (name: string): any => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { ports: [{ port: 80 }] },
});

/** Plays the kubelet: marks up to `most` pods ready, but never one whose image is `bad`. Gives how many it marked. */
export async function markPodsReady(client: TypedPorts, namespace: string, most = Infinity): Promise<number> {
  const { items } = await client.list<Pod>({ apiVersion: "v1", kind: "Pod", namespace });
  const waiting = items
    .filter((pod) => !isPodReady(pod) && !pod.spec.containers[0]!.image!.startsWith("bad"))
    .slice(0, most);
  for (const pod of waiting) {
    const conditions = [{ type: "Ready", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" }];
    await client.updateStatus({ ...pod, status: { ...pod.status, phase: "Running", conditions } }).catch((error) => {
      if (error.reason !== "Conflict" && error.reason !== "NotFound") throw error;
    });
  }
  return waiting.length;
}

/** The client with a log of its writes, and a hook that runs before each call and may throw. */
export function observed(
  client: TypedPorts,
  before: (verb: string, subject: string) => unknown = () => {},
): { client: TypedPorts; writes: string[] } {
  const writes: string[] = [];
  const wrap = (verb: "get" | "list" | "create" | "update" | "delete") => async (argument: any, options: any) => {
    const subject = `${argument.kind}/${argument.metadata?.name ?? argument.name ?? "*"}`;
    await before(verb, subject);
    if (verb !== "get" && verb !== "list") writes.push(`${verb} ${subject}`);
    return (client[verb] as any)(argument, options);
  };
  const verbs = ["get", "list", "create", "update", "delete"] as const;
  return { client: Object.fromEntries(verbs.map((verb) => [verb, wrap(verb)])) as any, writes };
}

/** A CustomResourceDefinition in example.com that takes any content. */
export const definitionOf = (kind: string, scope = "Namespaced"): any => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: "example.com",
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});
