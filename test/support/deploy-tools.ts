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
  const verbs = ["get", "list", "create", "update", "delete", "dryRun"].filter((verb) => verb in client);
  const wrap =
    (verb: string) =>
    async (...args: any[]) => {
      const argument = verb === "dryRun" ? args[1] : args[0];
      const subject = `${argument.kind}/${argument.metadata?.name ?? argument.name ?? "*"}`;
      await before(verb, subject);
      if (["create", "update", "delete"].includes(verb)) writes.push(`${verb} ${subject}`);
      return (client as any)[verb](...args);
    };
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

/** The client, with some methods wrapped. Each wrapper gets the call that it stands for, and its arguments. */
export function around<C extends object>(
  client: C,
  wrappers: Record<string, (proceed: () => Promise<any>, ...args: any[]) => unknown>,
): C {
  return new Proxy({} as C, {
    has: (_, name) => name in client,
    get(_, name: string) {
      const value = (client as any)[name];
      if (typeof value !== "function") return value;
      const wrapper = Object.hasOwn(wrappers, name) ? wrappers[name] : undefined;
      return wrapper ? async (...args: any[]) => wrapper(() => value.apply(client, args), ...args) : value.bind(client);
    },
  });
}

/**
 * A client whose process dies at its request number `at`, which the server still carries out.
 * No call returns after that, and `died` resolves when the server has answered all that were under way.
 */
export function killedAt<C extends object>(client: C, at: number) {
  let requests = 0;
  let die!: () => void;
  const underWay: Promise<unknown>[] = [];
  const died = new Promise<void>((resolve) => (die = resolve)).then(() => Promise.allSettled(underWay));
  const never = new Promise(() => {});
  async function request(proceed: () => Promise<unknown>) {
    const number = requests++;
    if (number <= at) underWay.push(proceed());
    if (number < at) return underWay.at(-1);
    die();
    return never;
  }
  const verbs = ["get", "list", "create", "update", "delete", "dryRun"];
  const mortal = around(client, Object.fromEntries(verbs.map((verb) => [verb, request])));
  return {
    /** Runs `work`, and says whether it was killed. */
    async run(work: (client: C, signal: AbortSignal) => Promise<unknown>): Promise<boolean> {
      const stop = new AbortController();
      const wasKilled = await Promise.race([work(mortal, stop.signal).then(() => false), died.then(() => true)]);
      stop.abort();
      return wasKilled;
    },
  };
}
