// The `deploywright/kubernetes` entry point.
export {
  createKubernetesClient,
  type KubernetesClientOptions,
  type KubeConfigLike,
  type LoadedKubeConfig,
  loadKubeConfig,
  type LoadKubeConfigOptions,
} from "@deploywright/kubernetes";
