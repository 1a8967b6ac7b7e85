// The `deploywright/kubernetes` entry point.
export {
  createKubernetesClient,
  type KubernetesClientOptions,
  type KubeConfigLike,
  type LoadedKubeConfig,
  loadKubeConfig,
  type LoadKubeConfigOptions,
} from "@deploywright/kubernetes";

// Lets a user's compiler name the types of other entry points when it writes declarations.
export type {} from "./index.js";
