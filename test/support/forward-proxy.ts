import { once } from "node:events";
import { createServer as createHttpServer, request } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

/**
 * An HTTP proxy and a SOCKS5 proxy on loopback. Whatever host they are asked for, they connect to that port of
 * 127.0.0.1, if it is one of `ports`. `asked` has each destination, with the login that came with it.
 */
export async function startForwardProxies(ports: number[]) {
  const asked: string[] = [];
  const sockets = new Set<Socket>();
  const note = (target: string, login = "") => asked.push(`${target} ${login}`.trim());

  function tunnel(socket: Socket, port: number, accepted: string | Buffer) {
    if (!ports.includes(port)) return socket.destroy();
    const onward = connect(port, "127.0.0.1").on("error", () => socket.destroy());
    socket.on("close", () => onward.destroy()).write(accepted);
    return socket.pipe(onward).pipe(socket);
  }

  const http = createHttpServer((incoming, response) => {
    const { host, port, pathname, search } = new URL(incoming.url!);
    note(host, incoming.headers["proxy-authorization"]);
    if (!ports.includes(Number(port))) return response.destroy();
    const { method, headers } = incoming;
    const options = { host: "127.0.0.1", port, path: pathname + search, method, headers, agent: false };
    return incoming.pipe(request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!))));
  }).on("connect", ({ url = "", headers }, socket: Socket) => {
    note(url, headers["proxy-authorization"]);
    tunnel(socket, Number(url.split(":").at(-1)), "HTTP/1.1 200 OK\r\n\r\n");
  });

  const socks = createServer((socket) =>
    socket.once("data", () => {
      socket.write(Buffer.of(5, 0));
      socket.once("data", (wanted: Buffer) => {
        const port = wanted.readUInt16BE(wanted.length - 2);
        note(`${wanted[3] === 3 ? wanted.subarray(5, -2).toString() : "an address"}:${port}`);
        tunnel(socket, port, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      });
    }),
  );

  async function listen(server: Server): Promise<string> {
    server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  return {
    http: await listen(http),
    socks: await listen(socks),
    asked,
    close() {
      for (const server of [http, socks]) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
