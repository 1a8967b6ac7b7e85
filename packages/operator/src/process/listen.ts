import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

export type Address = { readonly host: string | undefined; readonly port: number };

/** A server that is listening. `close` lets the requests in progress end, for a few seconds. */
export type Listening = { readonly port: number; close(): Promise<void> };

const DRAIN_MS = 5000;

export async function listen(server: Server, { host, port }: Address): Promise<Listening> {
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
}
