import { durationOption } from "@deploywright/model";
import { type ClusterClient, silentLogger } from "@deploywright/operations";
import { createStoreClient } from "@deploywright/store";
import { EtcdBackend } from "./backend/etcd-backend.js";
import { Keyspace } from "./backend/keyspace.js";
import { Gateway } from "./gateway/gateway.js";
import { badOption, type EtcdClientOptions } from "./options.js";

/**
 * Every port, with an API server's semantics, stored durably in etcd v3. Several processes may share a prefix.
 * It connects on first use. A write is never sent twice: if its reply is lost, it rejects with `UnknownOutcome`.
 */
export function createEtcdClient(options: EtcdClientOptions): ClusterClient {
  if (typeof options !== "object" || options === null) throw badOption("endpoints", "is required");
  const { prefix = "/deploywright", logger = silentLogger, clock, catalog } = options;
  const stallMs = durationOption("watchStallMs", options.watchStallMs, 10_000);
  const backend = new EtcdBackend({ keys: new Keyspace(prefix), gateway: new Gateway(options), stallMs, logger });
  return createStoreClient(backend, { logger, clock, catalog });
}
