// Users' compilers read this file, so it names nothing that needs types for Node.
import { type Catalog, type DeploywrightError, OptionChecker } from "@deploywright/model";
import type { Clock, Logger } from "@deploywright/operations";

/** Options of `createEtcdClient`. */
export type EtcdClientOptions = {
  /** Client URLs of the members of one etcd cluster, such as `http://127.0.0.1:2379`. */
  endpoints: string | readonly string[];
  /** Every key starts with this. Clients with the same prefix share their objects. Default `/deploywright`. */
  prefix?: string;
  /** For https endpoints, as PEM: the authority to trust, and a client certificate if etcd asks for one. */
  tls?: {
    ca?: string | Uint8Array;
    cert?: string | Uint8Array;
    key?: string | Uint8Array;
    passphrase?: string;
    /** The name to expect in the server's certificate, if not the endpoint's host. */
    servername?: string;
  };
  /** An etcd user who may read and write under the prefix. */
  auth?: { username: string; password: string };
  /** The deadline of each request to etcd, over all endpoints. Default 10 s. */
  timeoutMs?: number;
  /** A watch that is silent for this long is checked, and resumes on a new connection if it missed something. Default 10 s. */
  watchStallMs?: number;
  /** Gets interrupted watches, and failures of garbage collection. */
  logger?: Logger;
  /** Gives the objects' timestamps. Default: the system's. */
  clock?: Clock;
  /**
   * Custom kinds to serve by their CRDs. Only with a catalog, even one of no CRDs, does a CRD that is stored under the
   * prefix take effect: writes are then pruned, defaulted and validated, and deleting the CRD deletes its objects.
   * What is already stored is read as it is, and can always be deleted.
   */
  catalog?: Catalog;
};

export function badOption(field: string, problem: string): DeploywrightError {
  return new OptionChecker("createEtcdClient:").error(field, problem);
}
