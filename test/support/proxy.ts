import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

type Link = { client: Socket; server: Socket; stalled: boolean };

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

/** A loopback TCP proxy that breaks connections on request. TLS passes through it, so `url` keeps the scheme. */
export async function startProxy(targetUrl: string) {
  const target = new URL(targetUrl);
  if (target.hostname !== "127.0.0.1") throw new Error("the proxy is for servers on 127.0.0.1");
  const links = new Set<Link>();
  let mode: "pass" | "stall" | "refuse" = "pass";
  let replyBudget = Infinity;
  let connections = 0;

  const cut = ({ client, server }: Link) => [client, server].forEach((socket) => socket.destroy());

  function forwardReply(link: Link, chunk: Buffer) {
    if (link.stalled) return;
    if (chunk.length <= replyBudget) {
      replyBudget -= chunk.length;
      link.client.write(chunk);
      return;
    }
    link.client.end(chunk.subarray(0, replyBudget));
    link.server.destroy();
    replyBudget = Infinity;
  }

  const listener = createServer({ noDelay: true }, (client) => {
    connections++;
    if (mode === "refuse") return void client.resetAndDestroy();
    const server = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    const link = { client, server, stalled: mode === "stall" };
    links.add(link);
    client.on("data", (chunk) => link.stalled || server.write(chunk));
    server.on("data", (chunk: Buffer) => forwardReply(link, chunk));
    client.on("error", () => {}).on("close", () => links.delete(link) && server.destroy());
    server.on("error", () => {}).on("close", () => link.stalled || client.end());
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  return {
    url: `${target.protocol}//127.0.0.1:${(listener.address() as AddressInfo).port}`,
    /** How many connections have come in. */
    get connections() {
      return connections;
    },
    /** Open connections go silent for good, as behind a dead router. So do new ones, until `restore()`. */
    stall() {
      mode = "stall";
      for (const link of links) link.stalled = true;
    },
    /** Closes open connections. New ones work. */
    cut: () => links.forEach(cut),
    /** Closes open connections, and resets new ones until `restore()`. */
    refuse() {
      mode = "refuse";
      links.forEach(cut);
    },
    /** New connections work again. */
    restore() {
      mode = "pass";
      replyBudget = Infinity;
    },
    /** The next request arrives, and its connection closes in place of the reply. Under TLS, make a call first. */
    dropNextReply: () => void (replyBudget = 0),
    /** Closes the connection on which the server's bytes, counted from now, pass this number. */
    cutAfter: (bytes: number) => void (replyBudget = bytes),
    async close() {
      links.forEach(cut);
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
