import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request as requestUpstream } from "node:https";
import type { AddressInfo } from "node:net";
import type { ControlPlane } from "deploywright/testing";

/** One request of a replica, as the gateway sees it. */
export type Exchange = {
  replica: string;
  method: string;
  url: string;
  isWatch: boolean;
  isLease: boolean;
  reply: ServerResponse;
};

/** What becomes of a request. `taken`: the rule has answered it, or never will. `lose`: it is applied, and then reset. */
export type Rule = (exchange: Exchange) => "taken" | "lose" | undefined;

export type Gateway = Awaited<ReturnType<typeof startGateway>>;

/** A plain HTTP door to the control plane for each replica, on loopback. It sees who holds the Lease, and when. */
export async function startGateway(plane: ControlPlane, replicas: string[]) {
  if (new URL(plane.server).hostname !== "127.0.0.1") throw new Error("the gateway is for servers on 127.0.0.1");
  const agent = new Agent({ keepAlive: true, ca: plane.ca });
  const watches = new Map<ServerResponse, IncomingMessage>();
  const gateway = {
    rules: [] as Rule[],
    urls: new Map<string, string>(),
    /** The replica whose write to the Lease the server last accepted. */
    holder: undefined as string | undefined,
    /** Requests that came from a replica while another held the Lease. */
    outsideTerm: [] as string[],
    requests: 0,
    lastRequestAt: 0,
    /** Closes every open watch. */
    cutWatches: () => watches.forEach((_, reply) => reply.destroy()),
    /** Every open watch goes silent for good. */
    silenceWatches: () => watches.forEach((upstream) => upstream.unpipe().resume()),
    close() {
      for (const server of servers) server.close().closeAllConnections();
      agent.destroy();
    },
  };

  async function serve(replica: string, request: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method = "", url = "" } = request;
    const exchange = {
      replica,
      method,
      url,
      reply,
      isWatch: url.includes("watch=true"),
      isLease: url.includes("/leases"),
    };
    // Discovery is the client's own, and is shared with the election.
    if (!exchange.isLease && url.includes("/namespaces/")) {
      if (gateway.holder !== replica) gateway.outsideTerm.push(`${replica}: ${method} ${url}`);
      if (method !== "GET") gateway.lastRequestAt = Date.now();
    }
    gateway.requests++;
    const body = Buffer.concat(await request.toArray());
    let verdict: ReturnType<Rule>;
    for (const rule of gateway.rules) verdict ??= rule(exchange);
    if (verdict === "taken") return;

    const headers = { ...request.headers, host: new URL(plane.server).host, authorization: `Bearer ${plane.token}` };
    const onward = requestUpstream(plane.server + url, { method, headers, agent }, (upstream) => {
      const status = upstream.statusCode ?? 502;
      if (exchange.isLease && method !== "GET" && status < 300) gateway.holder = replica;
      upstream.on("error", () => reply.destroy());
      if (verdict === "lose") return void reply.destroy();
      reply.writeHead(status, upstream.headers).flushHeaders();
      upstream.pipe(reply);
      if (exchange.isWatch) watches.set(reply, upstream);
    });
    reply.on("close", () => {
      watches.delete(reply);
      if (!reply.writableFinished) onward.destroy();
    });
    onward.on("error", () => reply.destroy()).end(body);
  }

  const servers = await Promise.all(
    replicas.map(async (replica) => {
      const server = createServer((request, reply) => serve(replica, request, reply).catch(() => reply.destroy()));
      // Connections outlast a pause, so a woken replica can send at once.
      server.keepAliveTimeout = 0;
      await once(server.listen(0, "127.0.0.1"), "listening");
      gateway.urls.set(replica, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
      return server;
    }),
  );
  return gateway;
}

/** Answers a request in the server's place. A text goes as a gateway's page. */
export function answer({ reply }: Exchange, code: number, body: string | object, headers: object = {}): "taken" {
  const isPage = typeof body === "string";
  reply.writeHead(code, { "content-type": isPage ? "text/html" : "application/json", ...headers });
  reply.end(isPage ? body : JSON.stringify(body));
  return "taken";
}
