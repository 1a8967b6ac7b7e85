// Go's reading of the proxy variables, which kubectl inherits. Node's libraries differ on loopback and address ranges.
import { BlockList, isIP } from "node:net";
import { DeploywrightError } from "@deploywright/model";
import type { Address } from "@deploywright/transport";

export type Variables = Readonly<Record<string, string | undefined>>;

const SCHEMES = ["http:", "https:", "socks5:", "socks5h:"];

export function isProxyUrl(text: string): boolean {
  try {
    const { protocol, hostname, username, password } = new URL(text);
    decodeURIComponent(username + password);
    return SCHEMES.includes(protocol) && hostname !== "";
  } catch {
    return false;
  }
}

/** The proxy that HTTPS_PROXY or HTTP_PROXY names for a server, unless it is on loopback or in NO_PROXY. */
export function proxyFromVariables(server: Address, variables: Variables): string | undefined {
  const read = (name: string): string => variables[name] || variables[name.toLowerCase()] || "";
  const name = server.secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = read(name).trim();
  const exemptions = ["127.0.0.0/8", "::1", ...read("NO_PROXY").toLowerCase().split(",")];
  if (!given || server.host === "localhost" || exemptions.some((entry) => exempts(entry.trim(), server)))
    return undefined;
  const url = given.includes("://") ? given : `http://${given}`;
  if (isProxyUrl(url)) return url;
  throw new DeploywrightError("BadRequest", `${name} must be an http, https or socks5 URL.`, { field: name });
}

function exempts(entry: string, { host, port }: Address): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d{1,3})$/.exec(entry) ?? [];
  if (network) return isWithin(host, network, Number(bits));
  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (name === "" || (onlyPort !== undefined && Number(onlyPort) !== port)) return false;
  if (isIP(name) || isIP(host)) return isWithin(host, name, isIP(name) === 4 ? 32 : 128);
  // With a leading dot it covers only subdomains.
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function isWithin(host: string, network: string, bits: number): boolean {
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}
