import { fromKubernetesObjectApi, reconcile, refOf } from "deploywright";
import { createKubernetesClient } from "deploywright/kubernetes";
import { outcomeOf, report, type Scenario } from "./observe.js";

function clients({ k8s, input }: Parameters<Scenario>[0]) {
  const kubeConfig = new k8s.KubeConfig();
  kubeConfig.loadFromFile(input.kubeconfig);
  const adapter = fromKubernetesObjectApi(k8s.KubernetesObjectApi.makeApiClient(kubeConfig));
  return { adapter, raw: createKubernetesClient(kubeConfig) };
}

const named = (apiVersion: string, kind: string, name: string, rest = {}): any => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default" },
  ...rest,
});

void report({
  async roundTrips(context) {
    const { adapter, raw } = clients(context);
    const results = [];
    for (const object of context.input.objects) {
      const first = await reconcile(adapter, object);
      const second = await reconcile(adapter, object);
      results.push({ actions: [first.action, second.action], stored: await raw.get(refOf(object)) });
    }
    return results;
  },
  async model(context) {
    const { V1NetworkPolicyIngressRule } = context.k8s;
    const rule = Object.assign(new V1NetworkPolicyIngressRule(), { _from: [{ podSelector: {} }] });
    const policy = named("networking.k8s.io/v1", "NetworkPolicy", "model", {
      spec: { podSelector: {}, ingress: [rule] },
    });
    return (await clients(context).adapter.create(policy)).spec.ingress;
  },
  async unknownField(context) {
    const { adapter, raw } = clients(context);
    const service = named("v1", "Service", "lossy", { spec: { ports: [{ port: 80, fieldOfTomorrow: true }] } });
    return { error: await outcomeOf(adapter.create(service)), exists: (await raw.get(refOf(service))) !== undefined };
  },
  async customKindNamedLikeBuiltIn(context) {
    const { adapter, raw } = clients(context);
    const stored = await raw.create(named("example.com/v1", "Service", "custom", { spec: { traffic: 1 } }));
    const read: any = await adapter.get(refOf(stored));
    return { spec: read.spec, error: await outcomeOf(adapter.update(read)) };
  },
  async absence(context) {
    const { adapter } = clients(context);
    const get = (apiVersion: string, kind: string) =>
      outcomeOf(
        adapter.get({ apiVersion, kind, namespace: "default", name: "none" }).then((found) => found ?? "absent"),
      );
    return [await get("v1", "ConfigMap"), await get("v1", "Widget"), await get("nowhere.example.com/v1", "Widget")];
  },
  async races(context) {
    const { adapter } = clients(context);
    const created = await adapter.create(named("v1", "ConfigMap", "raced", { data: { a: "a" } }));
    const updated = await adapter.update({ ...created, data: { a: "b" } }, { fieldManager: "me" });
    const ref = refOf(created);
    return {
      managers: updated.metadata.managedFields
        .map(({ manager }: any): string => manager)
        .sort((a: string, b: string) => a.localeCompare(b)),
      create: await outcomeOf(adapter.create(named("v1", "ConfigMap", "raced"))),
      update: await outcomeOf(adapter.update(created)),
      delete: await outcomeOf(adapter.delete(ref, { resourceVersion: created.metadata.resourceVersion })),
      finalizers: await adapter
        .delete(ref, { uid: created.metadata.uid, propagation: "Orphan" })
        .then(async () => (await adapter.get(ref))?.metadata.finalizers),
    };
  },
  async paging(context) {
    const { adapter } = clients(context);
    const query = { apiVersion: "v1", kind: "Namespace", fieldSelector: "metadata.name!=default" };
    const first = await adapter.list(query, { limit: 1 });
    const second = await adapter.list(query, { limit: 1, continue: first.continue });
    return [...first.items, ...second.items].map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  },
});
