import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { eventually } from "../../support/eventually.js";

export type Replica = ReturnType<typeof startReplica>;

/** An operator's bundle as a process of its own, with its probes and metrics on free loopback ports. */
export function startReplica(file: string, args: string[], env: Record<string, string> = {}) {
  const ports = ["--metrics-bind-address=127.0.0.1:0", "--health-probe-bind-address=127.0.0.1:0"];
  const child: ChildProcess = spawn(process.execPath, [file, ...ports, ...args], { env });
  let output = "";
  for (const stream of [child.stdout!, child.stderr!])
    stream.on("data", (chunk: Buffer) => (output += chunk.toString()));
  const logs = () =>
    output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    child,
    logs,
    output: () => output,
    exited: once(child, "close"),
    async fetch(path: string) {
      const serving = path === "/metrics" ? "metrics" : "probes";
      const { port } = await eventually(() => logs().find((line) => line.serving === serving) ?? false);
      return fetch(`http://127.0.0.1:${port}${path}`);
    },
  };
}

/** An object store on loopback. `before` may delay a call, or fail it by throwing. */
export async function startBucketStore() {
  const store = { names: new Set<string>(), before: async (_method: string): Promise<unknown> => undefined };
  const server = createServer(async ({ method, url }, response) => {
    try {
      await store.before(method!);
      store.names[method === "PUT" ? "add" : "delete"](url!.slice(1));
      response.end();
    } catch (error) {
      response.writeHead(500).end((error as Error).message);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(store, { url, close: () => server.close().closeAllConnections() });
}
