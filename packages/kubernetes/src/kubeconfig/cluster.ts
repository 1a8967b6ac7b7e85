import { X509Certificate } from "node:crypto";
import { type Address, parseAddress, type TlsSettings } from "@deploywright/transport";
import { type Entry, pemSource } from "./files.js";
import { isProxyUrl, proxyFromVariables, type Variables } from "./proxy.js";
import type { Cluster } from "./shape.js";

/** How to reach a cluster, and whom to trust there. */
export type Endpoint = { address: Address; proxyUrl: string | undefined; tls: TlsSettings & { ca?: Buffer } };

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

export function endpointOf(entry: Entry<Cluster>, variables: Variables): Endpoint {
  const { value: cluster, refuse } = entry;
  const { server, "proxy-url": proxyUrl, "tls-server-name": servername } = cluster;
  if (!server) return refuse("server", "is missing");
  // kubectl takes a bare host for plain HTTP.
  const address = parseAddress(server.includes("://") ? server : `http://${server}`);
  if (!address) return refuse("server", "must be an http or https URL");
  if (proxyUrl && !isProxyUrl(proxyUrl)) refuse("proxy-url", "must be an http, https or socks5 URL");

  const tls: Endpoint["tls"] = {};
  const authority = pemSource(entry, "certificate-authority");
  const ca = authority?.read();
  if (authority && ca && address.secure) {
    if (cluster["insecure-skip-tls-verify"])
      refuse("insecure-skip-tls-verify", `cannot be true beside ${authority.key}. Keep one`);
    const certificates = ca.toString().match(CERTIFICATE)?.filter(isCertificate) ?? [];
    if (certificates.length === 0) refuse(authority.key, "holds no PEM certificate");
    // Go trusts any certificate in the bundle, and not only a root.
    Object.assign(tls, { ca: Buffer.from(`${certificates.join("\n")}\n`), allowPartialTrustChain: true });
  }
  if (cluster["insecure-skip-tls-verify"]) tls.rejectUnauthorized = false;
  if (servername) tls.servername = servername;
  return { address, proxyUrl: proxyUrl || proxyFromVariables(address, variables), tls };
}

export function isCertificate(pem: string | Buffer): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}
