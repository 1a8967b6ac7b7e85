export { fromKubernetesObjectApi, type ObjectApiClient } from "../object-api/object-api.js";
export type { KubernetesObjectApiLike } from "../object-api/interception.js";
