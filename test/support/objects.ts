let count = 0;

/** A name that no other test in this file has used. */
export const freshName = () => `web-${++count}`;

/** A Deployment of one container. `container`, `pod` and `spec` add fields at those levels. */
export function deploymentOf(name: string, { container = {}, pod = {}, spec = {}, metadata = {} }: any = {}): any {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "default", ...metadata },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "app", image: "web:1", ...container }], ...pod },
      },
      ...spec,
    },
  };
}

export function objectOf(apiVersion: string, kind: string, name: string, { metadata = {}, ...fields }: any = {}): any {
  return { apiVersion, kind, metadata: { name, namespace: "default", ...metadata }, ...fields };
}

export const podOf = (workload) => workload.spec.template.spec;
export const appOf = (workload) => podOf(workload).containers.find(({ name }) => name === "app");
export const namesOf = (items) => (items ?? []).map(({ name }) => name);
export const envOf = (...names: string[]) => ({ env: names.map((name) => ({ name, value: name.toLowerCase() })) });
export const APP = "spec.template.spec.containers[name=app]";

export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
