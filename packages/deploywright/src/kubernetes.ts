// The `deploywright/kubernetes` entry point.
export { createKubernetesClient, type KubernetesClientOptions, type KubeConfigLike } from "@deploywright/kubernetes";
