// What a user of client-node does, on any server.
import { eventually } from "../../support/eventually.js";
import { report } from "./observe.js";

const namespace = "default";

function load(k8s: any, { kubeconfig }: any) {
  const config = new k8s.KubeConfig();
  config.loadFromFile(kubeconfig);
  return { config, core: config.makeApiClient(k8s.CoreV1Api), apps: config.makeApiClient(k8s.AppsV1Api) };
}

void report({
  async typed({ k8s, input }) {
    const { config, core, apps } = load(k8s, input);
    const name = "typed";
    const labels = { app: name };
    const body = { metadata: { name, labels }, data: { a: "1" } };
    const created = await core.createNamespacedConfigMap({ namespace, body });
    const patch = [{ op: "add", path: "/data/b", value: "2" }];
    const patched = await core.patchNamespacedConfigMap({ namespace, name, body: patch });
    const stale = await core
      .replaceNamespacedConfigMap({ namespace, name, body: created })
      .catch(({ code }: any) => code);
    await core.deleteCollectionNamespacedConfigMap({ namespace, labelSelector: "app=typed" });

    const template = { metadata: { labels }, spec: { containers: [{ name, image: "web:1" }] } };
    const spec = { selector: { matchLabels: labels }, template };
    await apps.createNamespacedDeployment({ namespace, body: { metadata: { name }, spec } });
    const scale = { metadata: { name, namespace }, spec: { replicas: 2 } };
    await apps.replaceNamespacedDeploymentScale({ namespace, name, body: scale });
    const replicas = await eventually(async () => {
      const { status } = await apps.readNamespacedDeploymentStatus({ namespace, name });
      return status.readyReplicas === 2 && status.replicas;
    });
    await core.createNamespacedServiceAccount({ namespace, body: { metadata: { name } } });
    const objects = k8s.KubernetesObjectApi.makeApiClient(config);
    return {
      kind: created.kind,
      manager: created.metadata.managedFields[0].manager,
      patched: patched.data,
      stale,
      replicas,
      deleted: (await objects.delete({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, namespace } }))
        .status,
      missing: await core.readNamespacedConfigMap({ namespace, name }).catch(({ code }: any) => code),
      left: (await core.listConfigMapForAllNamespaces({ labelSelector: "app=typed" })).items.length,
      lastState: (await core.deleteNamespacedServiceAccount({ namespace, name })).metadata.name,
      major: (await config.makeApiClient(k8s.VersionApi).getCode()).major,
    };
  },

  async informer({ k8s, input }) {
    const { config, core } = load(k8s, input);
    const labelSelector = "app=informed";
    const name = "informed";
    const body = (a: string) => ({ metadata: { name, labels: { app: name } }, data: { a } });
    await core.createNamespacedConfigMap({ namespace, body: body("1") });
    const list = () => core.listNamespacedConfigMap({ namespace, labelSelector });
    const informer = k8s.makeInformer(config, `/api/v1/namespaces/${namespace}/configmaps`, list, labelSelector);
    const seen: string[] = [];
    for (const verb of ["add", "update", "delete"])
      informer.on(verb, ({ data }: any) => seen.push(`${verb} ${data.a}`));
    await informer.start();
    await core.replaceNamespacedConfigMap({ namespace, name, body: body("2") });
    await core.deleteNamespacedConfigMap({ namespace, name });
    await eventually(() => seen.length >= 3);
    await informer.stop();
    return seen;
  },
});
