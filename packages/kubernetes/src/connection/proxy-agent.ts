import { setMaxListeners } from "node:events";
import type { Agent } from "node:http";
import { type Address, POOLING, tlsOptions, type TlsSettings } from "@deploywright/transport";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";

/** A pool of keep-alive connections through an http, https or socks5 proxy. */
export function createProxyAgent(proxyUrl: string, server: Address, tls: TlsSettings): Agent {
  const url = new URL(proxyUrl);
  // A connection that still waits for the proxy's answer is in no pool, and would keep the process alive.
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const settings = { ...POOLING, signal: closing.signal };
  // As in kubectl, a SOCKS proxy resolves the server's name.
  const agent: Agent = url.protocol.startsWith("socks")
    ? new SocksProxyAgent(proxyUrl.replace(/^socks5:/i, "socks5h:"), { keepAlive: true })
    : new (server.secure ? HttpsProxyAgent : HttpProxyAgent)(url, settings);
  // The constructors' options are for the way to the proxy. These are for the server at the far end.
  const { options } = agent as Agent & { options: object };
  Object.assign(options, { timeout: POOLING.timeout }, server.secure ? tlsOptions(server, tls) : {});
  const destroy = agent.destroy.bind(agent);
  agent.destroy = () => {
    destroy();
    closing.abort();
  };
  return agent;
}
