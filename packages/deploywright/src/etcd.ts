// The `deploywright/etcd` entry point.
export { createEtcdClient, type EtcdClientOptions } from "@deploywright/etcd";
