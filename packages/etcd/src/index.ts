// The `deploywright/etcd` entry point.
export { createEtcdClient } from "./client.js";
export type { EtcdClientOptions } from "./options.js";
