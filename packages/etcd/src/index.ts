// What the packages above may use. What users get is picked by hand in the `deploywright` package.
export { createEtcdClient } from "./client.js";
export type { EtcdClientOptions } from "./options.js";
