// The `deploywright/kubernetes` entry point.
export { createKubernetesClient, type KubernetesClientOptions } from "./client/client.js";
export type { KubeConfigLike } from "./connection/kube-config.js";
