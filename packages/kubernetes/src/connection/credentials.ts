import type { Agent, OutgoingHttpHeaders } from "node:http";
import { DeploywrightError } from "@deploywright/model";
import {
  type Address,
  type Call,
  createAgent,
  describeFailure,
  dropIdleSockets,
  parseAddress,
  type TlsSettings,
  TransportError,
} from "@deploywright/transport";
import type { KubeConfigLike } from "./kube-config.js";
import { createProxyAgent } from "./proxy-agent.js";

/** How to make one request as the configured user. */
export type Access = { address: Address; agent: Agent; headers: OutgoingHttpHeaders; onUnauthorized(): void };

type Applied = TlsSettings & { headers: OutgoingHttpHeaders; auth?: string; agent?: Agent; signal: AbortSignal };

/** A look-up in progress. `stop` ends a plugin that it runs. It has as long as the call that began it. */
type LookUp = { access: Promise<Access>; stop: AbortController; begunBy: Call };

const TLS_SETTINGS = [
  "ca",
  "cert",
  "key",
  "pfx",
  "passphrase",
  "rejectUnauthorized",
  "servername",
  "allowPartialTrustChain",
] as const;

/** Asks the KubeConfig for credentials before each request, and keeps connections for as long as they fit them. */
export class Credentials {
  readonly address: Address;
  private readonly server: string;
  readonly proxyUrl: string | undefined;
  private pending: LookUp | undefined;
  private pool: { tls: TlsSettings; agent: Agent } | undefined;

  constructor(private readonly kubeConfig: KubeConfigLike) {
    if (typeof kubeConfig?.getCurrentCluster !== "function" || typeof kubeConfig.applyToHTTPSOptions !== "function") {
      throw new DeploywrightError(
        "BadRequest",
        "createKubernetesClient takes a KubeConfig: what loadKubeConfig returns, or that of @kubernetes/client-node",
      );
    }
    const cluster = kubeConfig.getCurrentCluster();
    if (!cluster) {
      throw new DeploywrightError("BadRequest", "the KubeConfig has no current cluster. Load one, or set its context.");
    }
    const address = parseAddress(cluster.server);
    if (!address) throw new DeploywrightError("BadRequest", "the KubeConfig's server is not an http or https URL");
    this.address = address;
    this.server = cluster.server;
    this.proxyUrl = cluster.proxyUrl;
  }

  /** Concurrent requests share one look-up, which may run an exec plugin. */
  async current(call: Call): Promise<Access> {
    call.throwIfInterrupted();
    // Callers that abort early, as an elector does, never see it time out.
    if (this.pending && this.pending.begunBy.remainingMs <= 0) this.giveUp(this.pending);
    const pending = (this.pending ??= this.begin(call));
    try {
      return await call.race(pending.access);
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      this.giveUp(pending);
      throw new DeploywrightError("Timeout", `the KubeConfig gave no credentials: it ${error.message}`);
    }
  }

  close(): void {
    this.pending?.stop.abort();
    this.pool?.agent.destroy();
  }

  /** One hung plugin must not hold up every later request. */
  private giveUp(lookUp: LookUp): void {
    lookUp.stop.abort();
    if (this.pending === lookUp) this.pending = undefined;
  }

  private begin(begunBy: Call): LookUp {
    const stop = new AbortController();
    const access = this.lookUp(stop).finally(() => {
      if (this.pending?.stop === stop) this.pending = undefined;
    });
    return { access, stop, begunBy };
  }

  private async lookUp(stop: AbortController): Promise<Access> {
    if (this.kubeConfig.getCurrentCluster()?.server !== this.server) {
      const message = `the KubeConfig no longer points at ${this.address.display}. Create a client for each cluster.`;
      throw new DeploywrightError("BadRequest", message);
    }
    try {
      const applied: Applied = { headers: {}, signal: stop.signal };
      await this.kubeConfig.applyToHTTPSOptions(applied);
      // client-node brings an agent for its proxy.
      const agent = (this.proxyUrl ? applied.agent : undefined) ?? this.agentFor(applied);
      const onUnauthorized = () => this.kubeConfig.onUnauthorized?.(applied);
      return { address: this.address, agent, headers: headersOf(applied), onUnauthorized };
    } catch (error) {
      // The JSON parser's error quotes what an exec plugin printed, which may be the token.
      const isOutput = (error as Error | undefined)?.name === "SyntaxError";
      const why = isOutput ? "its exec plugin did not print JSON" : describeFailure(error);
      const cause = isOutput ? undefined : error;
      throw new DeploywrightError("Unauthorized", `the KubeConfig gave no usable credentials: ${why}`, { cause });
    }
  }

  private agentFor(applied: Applied): Agent {
    const { pool } = this;
    if (pool && TLS_SETTINGS.every((name) => sameSetting(pool.tls[name], applied[name]))) return pool.agent;
    const tls: TlsSettings = Object.fromEntries(TLS_SETTINGS.map((name) => [name, applied[name]]));
    const { address, proxyUrl } = this;
    this.pool = { tls, agent: proxyUrl ? createProxyAgent(proxyUrl, address, tls) : createAgent(address, tls) };
    if (pool) {
      // A rotated certificate: requests in flight finish on their connections, which then close.
      pool.agent.maxFreeSockets = 0;
      dropIdleSockets(pool.agent);
    }
    return this.pool.agent;
  }
}

function headersOf({ headers, auth }: Applied): OutgoingHttpHeaders {
  const clean: OutgoingHttpHeaders = auth ? { authorization: `Basic ${Buffer.from(auth).toString("base64")}` } : {};
  // A token file usually ends in a newline, which Node refuses in a header.
  for (const [name, value] of Object.entries(headers)) {
    if (value !== undefined) clean[name.toLowerCase()] = typeof value === "string" ? value.trim() : value;
  }
  return clean;
}

function sameSetting(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((x, i) => sameSetting(x, b[i]));
  return a === b || (Buffer.isBuffer(a) && Buffer.isBuffer(b) && a.equals(b));
}
