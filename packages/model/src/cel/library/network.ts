import { type Address, containsAddress, formatAddress, networkOf } from "../text/address.js";
import { parseAddress, parsePrefix, type Prefix } from "../text/address.js";
import { escapedPath, parseQuery, parseRequestUri, parseUrl, splitHost, type Url } from "../text/url.js";
import { BuiltMap, fail, type Scalar } from "../value/value.js";
import { quote } from "./interpolate.js";
import type { Library } from "./library.js";

type UrlValue = Scalar<string> & { readonly url: Url };
type Ip = Scalar<string> & { readonly address: Address };
type Cidr = Scalar<string> & { readonly prefix: Prefix };

function readUrl(text: string): UrlValue {
  const url = parseUrl(text);
  if (typeof url === "string") fail(`URL parse error during conversion from string: parse ${quote(text)}: ${url}`);
  return { kind: "URL", value: url.scheme + text.slice(url.scheme.length), url };
}

/** Kubernetes refuses an IPv4 address that is written as IPv6, such as `::ffff:10.0.0.1`. */
function isUsable(address: Address | undefined): address is Address {
  return address !== undefined && address.value >> 32n !== 0xffffn;
}

function ipOf(address: Address): Ip {
  return { kind: "IP", value: formatAddress(address), address };
}

function cidrOf(prefix: Prefix): Cidr {
  return { kind: "CIDR", value: `${formatAddress(prefix.address)}/${prefix.length}`, prefix };
}

function readIp(text: string): Ip {
  const address = parseAddress(text);
  return isUsable(address)
    ? ipOf(address)
    : fail(`IP Address ${quote(text)} parse error during conversion from string`);
}

function readCidr(text: string): Cidr {
  const prefix = parsePrefix(text);
  if (prefix && isUsable(prefix.address)) return cidrOf(prefix);
  return fail(`network address parse error during conversion from string: ${quote(text)}`);
}

function containsCidr({ prefix: outer }: Cidr, { prefix: inner }: Cidr): boolean {
  return outer.length <= inner.length && containsAddress(outer, inner.address);
}

function within(...ranges: string[]): (ip: Ip) => boolean {
  const prefixes = ranges.map((range) => readCidr(range).prefix);
  return ({ address }) => prefixes.some((prefix) => containsAddress(prefix, address));
}

export function network(): Library {
  const isUnspecified = within("0.0.0.0/32", "::/128");
  const isLoopback = within("127.0.0.0/8", "::1/128");
  const isLinkLocal = within("169.254.0.0/16", "fe80::/10");
  const isForMany = within("224.0.0.0/4", "255.255.255.255/32", "ff00::/8");
  const isLocalV4Multicast = within("224.0.0.0/24");
  return {
    "isURL(string): bool": (text: string) => typeof parseRequestUri(text) !== "string",
    "url(string): URL": readUrl,
    "URL.getScheme(): string": ({ url }: UrlValue) => url.scheme,
    "URL.getHost(): string": ({ url }: UrlValue) => url.host,
    "URL.getHostname(): string": ({ url }: UrlValue) => splitHost(url.host).hostname,
    "URL.getPort(): string": ({ url }: UrlValue) => splitHost(url.host).port,
    "URL.getEscapedPath(): string": ({ url }: UrlValue) => escapedPath(url),
    "URL.getQuery(): map<string,list<string>>": ({ url }: UrlValue) =>
      [...parseQuery(url)].reduce((map, [name, values]) => map.set(name, values), new BuiltMap()),

    "isIP(string): bool": (text: string) => isUsable(parseAddress(text)),
    "ip(string): IP": readIp,
    "ip.isCanonical(string): bool": (text: string) => readIp(text).value === text,
    "IP.family(): int": ({ address }: Ip) => (address.bits === 32 ? 4n : 6n),
    "IP.isUnspecified(): bool": isUnspecified,
    "IP.isLoopback(): bool": isLoopback,
    "IP.isLinkLocalUnicast(): bool": isLinkLocal,
    "IP.isLinkLocalMulticast(): bool": (ip: Ip) =>
      isLocalV4Multicast(ip) || ((ip.address.value >> 112n) & 0xff0fn) === 0xff02n,
    "IP.isGlobalUnicast(): bool": (ip: Ip) =>
      !(isUnspecified(ip) || isLoopback(ip) || isLinkLocal(ip) || isForMany(ip)),

    "isCIDR(string): bool": (text: string) => isUsable(parsePrefix(text)?.address),
    "cidr(string): CIDR": readCidr,
    "CIDR.containsIP(IP): bool": ({ prefix }: Cidr, { address }: Ip) => containsAddress(prefix, address),
    "CIDR.containsIP(string): bool": ({ prefix }: Cidr, text: string) => containsAddress(prefix, readIp(text).address),
    "CIDR.containsCIDR(CIDR): bool": containsCidr,
    "CIDR.containsCIDR(string): bool": (cidr: Cidr, text: string) => containsCidr(cidr, readCidr(text)),
    "CIDR.ip(): IP": ({ prefix }: Cidr) => ipOf(prefix.address),
    "CIDR.masked(): CIDR": ({ prefix }: Cidr) => cidrOf({ ...prefix, address: networkOf(prefix) }),
    "CIDR.prefixLength(): int": ({ prefix }: Cidr) => BigInt(prefix.length),
  };
}
