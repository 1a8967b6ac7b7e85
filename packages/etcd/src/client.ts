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
 *
 * - A read moves on to the next endpoint after any failure to answer. A write does so only if it cannot have been applied.
 * - A watch gives each event once and in order. While it is silent, the client reads whether its keys have changed.
 *   An object that came and went during a stall leaves nothing to read, so its events wait for the next change, or at
 *   most 25 minutes.
 * - With `--client-cert-auth`, etcd's gateway lets a request without `auth` act as the user that the server's own
 *   certificate names.
 *
 * @example
 * const client = createEtcdClient({ endpoints: "http://127.0.0.1:2379", prefix: "/shop" });
 */
export function createEtcdClient(options: EtcdClientOptions): ClusterClient {
  if (typeof options !== "object" || options === null) throw badOption("endpoints", "is required");
  const { prefix = "/deploywright", logger = silentLogger, clock, catalog } = options;
  const stallMs = durationOption("watchStallMs", options.watchStallMs, 10_000);
  const backend = new EtcdBackend({ keys: new Keyspace(prefix), gateway: new Gateway(options), stallMs, logger });
  return createStoreClient(backend, { logger, clock, catalog });
}
