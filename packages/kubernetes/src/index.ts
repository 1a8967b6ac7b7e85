// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export { createKubernetesClient, type KubernetesClientOptions } from "./client/client.js";
export type { KubeConfigLike, LoadedKubeConfig, LoadKubeConfigOptions } from "./connection/kube-config.js";
export { loadKubeConfig } from "./kubeconfig/load.js";
