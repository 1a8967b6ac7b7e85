// URLs as Go's net/url reads them. The WHATWG parser mends what Go refuses, and drops default ports.
import { decodeUtf8, encodeUtf8, toHex } from "./bytes.js";

export type Url = {
  readonly scheme: string;
  /** With its port, and an IPv6 address's brackets. */
  readonly host: string;
  /** As written. */
  readonly path: string;
  readonly query: string;
};

const CONTROL = /[^\x20-\x7e\u0080-\uffff]/;
const BAD_ESCAPE = /%(?![0-9a-fA-F]{2})/;
const USER_INFO = /^[\w.:~!$&'()*+,;=%@-]*$/;
const NOT_IN_HOST = /[^\w.~!$&'()*+,;=:[\]<>"%\u0080-\uffff-]/;

/** An absolute URL or an absolute path, in which `#` means nothing. Text says why it is neither. */
export function parseRequestUri(text: string): Url | string {
  if (CONTROL.test(text)) return "net/url: invalid control character in URL";
  if (text === "") return "empty url";
  if (text === "*") return { scheme: "", host: "", path: "*", query: "" };
  if (text.startsWith(":")) return "missing protocol scheme";
  const [, scheme = "", rest = "", query = ""] = /^(?:([a-z][a-z0-9+.-]*):)?([^?]*)\??(.*)$/is.exec(text) ?? [];
  const url = { scheme: scheme.toLowerCase(), host: "", path: "", query };
  if (!rest.startsWith("/")) return scheme ? url : "invalid URI for request";
  return withHostAndPath(url, rest, scheme !== "");
}

/** Like {@link parseRequestUri}, but a fragment is split off, and `//host` needs no scheme. */
export function parseUrl(text: string): Url | string {
  const whole = parseRequestUri(text);
  if (typeof whole === "string") return whole;
  const [reference = ""] = text.split("#", 1);
  if (BAD_ESCAPE.test(text.slice(reference.length))) return "invalid URL escape";
  const url = parseRequestUri(reference);
  if (typeof url === "string" || url.scheme || !/^\/\/(?!\/)/.test(url.path)) return url;
  return withHostAndPath(url, url.path, true);
}

function withHostAndPath(url: Url, rest: string, mayHaveHost: boolean): Url | string {
  const [prefix = "", authority = ""] = (mayHaveHost && /^\/\/([^/]*)/.exec(rest)) || [];
  const at = authority.lastIndexOf("@");
  const host = authority.slice(at + 1);
  const problem = hostProblem(host);
  if (problem) return problem;
  if (!USER_INFO.test(authority.slice(0, at + 1))) return "net/url: invalid userinfo";
  if (BAD_ESCAPE.test(rest)) return "invalid URL escape";
  return { ...url, host: unescapeText(host), path: rest.slice(prefix.length) };
}

function hostProblem(host: string): string | undefined {
  const isBracketed = host.startsWith("[");
  if (isBracketed && !host.includes("]")) return "missing ']' in host";
  const portAt = isBracketed ? host.lastIndexOf("]") + 1 : host.lastIndexOf(":");
  const port = portAt === -1 ? "" : host.slice(portAt);
  if (!/^(?::\d*)?$/.test(port)) return `invalid port ${JSON.stringify(port)} after host`;
  const [stray] = NOT_IN_HOST.exec(host) ?? [];
  if (stray) return `invalid character ${JSON.stringify(stray)} in host name`;
  const [name = ""] = isBracketed ? host.split("%25", 1) : [host];
  return /%(?!25)[0-7]/.test(name) ? "invalid URL escape" : undefined;
}

export function splitHost(host: string): { hostname: string; port: string } {
  const colon = host.lastIndexOf(":");
  const hasPort = colon !== -1 && /^\d*$/.test(host.slice(colon + 1));
  const name = hasPort ? host.slice(0, colon) : host;
  return { hostname: name.replace(/^\[(.*)\]$/s, "$1"), port: hasPort ? host.slice(colon + 1) : "" };
}

/** The path as written if that is a valid encoding, else encoded afresh. */
export function escapedPath({ path }: Url): string {
  if (/^[\w.~!$&'()*+,;=:@[\]%/-]*$/.test(path)) return path;
  return unescapeBytes(path).replace(/[^\w.~$&+,/:;=@-]/g, (byte) => `%${toHex(byte).toUpperCase()}`);
}

/** The values of each parameter. A malformed one is left out. */
export function parseQuery({ query }: Url): Map<string, string[]> {
  const parameters = new Map<string, string[]>();
  for (const pair of query.replaceAll("+", " ").split("&")) {
    if (pair === "" || pair.includes(";") || BAD_ESCAPE.test(pair)) continue;
    const [key = ""] = pair.split("=", 1);
    const name = unescapeText(key);
    const values = parameters.get(name) ?? [];
    values.push(unescapeText(pair.slice(key.length + 1)));
    parameters.set(name, values);
  }
  return parameters;
}

function unescapeBytes(text: string): string {
  return encodeUtf8(text).replace(/%(..)/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

function unescapeText(text: string): string {
  return text.includes("%") ? (decodeUtf8(unescapeBytes(text)) ?? text) : text;
}
