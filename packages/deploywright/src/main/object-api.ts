export { fromKubernetesObjectApi, type KubernetesObjectApiLike, type ObjectApiClient } from "@deploywright/operations";
