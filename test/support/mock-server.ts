import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";

export type Received = {
  method: string;
  url: URL;
  path: string;
  headers: http.IncomingHttpHeaders;
  body: any;
  socket: any;
};
export type Handler = (request: Received, response: http.ServerResponse) => unknown;
export type MockServer = Awaited<ReturnType<typeof startMockServer>>;

export function reply(response: http.ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** A loopback server that records requests and leaves the answers to `handle`, which a test may replace. */
export async function startMockServer(handle: Handler, tls?: https.ServerOptions) {
  const listener: http.RequestListener = (incoming, response) => {
    let text = "";
    incoming.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
    incoming.on("end", () => {
      const { method = "", url = "", headers, socket } = incoming;
      const request = {
        method,
        url: new URL(url, mock.url),
        path: url,
        headers,
        socket,
        body: text && JSON.parse(text),
      };
      mock.requests.push(request);
      mock.handle(request, response);
    });
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.on("connection", () => mock.connections++);
  const mock = {
    url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    handle,
    requests: [] as Received[],
    connections: 0,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return mock;
}

/** Answers discovery of the core group, and leaves the rest to `handle`. */
export function withDiscovery(handle: Handler): Handler {
  const resources = [
    { name: "configmaps/status", kind: "ConfigMap", namespaced: true },
    { name: "configmaps", kind: "ConfigMap", namespaced: true },
    { name: "secrets", kind: "Secret", namespaced: true },
    { name: "nodes", kind: "Node", namespaced: false },
  ];
  return (request, response) =>
    request.path === "/api/v1" ? reply(response, 200, { resources }) : handle(request, response);
}
