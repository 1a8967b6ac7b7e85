import { DeploywrightError } from "@deploywright/core";
import { type Address, parseAddress } from "@deploywright/http";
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
  clock?: Clock;
};

export function badOption(field: string, problem: string): DeploywrightError {
  return new DeploywrightError("BadRequest", `createEtcdClient: ${field} ${problem}`, { field });
}

/** As etcdctl takes them: a list or a comma-separated string, with or without a scheme. */
export function addressesOf({ endpoints, tls }: EtcdClientOptions): Address[] {
  // Node takes any text as an authority, and then trusts nobody.
  if (typeof tls?.ca === "string" && !tls.ca.includes("-----BEGIN"))
    throw badOption("tls", "must hold PEM text, not paths");
  const given: unknown = typeof endpoints === "string" ? endpoints.split(",") : endpoints;
  if (!Array.isArray(given) || given.length === 0) throw badOption("endpoints", "must list at least one URL");
  return given.map((endpoint: unknown, index) => {
    const field = `endpoints[${index}]`;
    const text = typeof endpoint === "string" ? endpoint.trim() : "";
    if (text.includes("@")) throw badOption(field, "holds credentials. Pass them as `auth`.");
    const address = parseAddress(text.includes("://") ? text : `${tls ? "https" : "http"}://${text}`);
    if (!address) throw badOption(field, "is not an http or https URL");
    if (tls && !address.secure) throw badOption(field, "must be https, since `tls` is set");
    return address;
  });
}
