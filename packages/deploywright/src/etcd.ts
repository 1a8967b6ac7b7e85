// The `deploywright/etcd` entry point.
export { createEtcdClient, type EtcdClientOptions } from "@deploywright/etcd";

// Lets a user's compiler name the types of other entry points when it writes declarations.
export type {} from "./index.js";
