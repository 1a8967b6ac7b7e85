import { type Address, parseAddress } from "@deploywright/transport";
import { badOption, type EtcdClientOptions } from "../options.js";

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
