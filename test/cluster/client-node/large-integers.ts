import { fromKubernetesObjectApi } from "deploywright";
import { report } from "./observe.js";

void report({
  async update({ k8s, input }) {
    const kubeConfig = new k8s.KubeConfig();
    kubeConfig.loadFromFile(input.kubeconfig);
    const adapter = fromKubernetesObjectApi(k8s.KubernetesObjectApi.makeApiClient(kubeConfig));
    const read: any = await adapter.get(input.ref);
    return (await adapter.update({ ...read, spec: { ...read.spec, by: "adapter" } })).spec.by;
  },
});
