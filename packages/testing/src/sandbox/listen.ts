// The HTTPS server, on loopback.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { STATUS_CODES } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { DeploywrightError } from "@deploywright/model";
import type { Access } from "../control-plane/kubeconfig.js";
import type { Backing } from "./backing.js";
import { createAuthority } from "./certificates.js";
import { exchange, refuse } from "./exchange.js";
import { JSON_TYPE } from "./media.js";
import { methodNotAllowed } from "./parse.js";
import { badRequest, failureOf } from "./status.js";

const HOST = "127.0.0.1";
/** Room for the longest selector, escaped. */
const MAX_HEADER_BYTES = 256 * 1024;

export type Listening = Access & { close(): Promise<void> };

export async function listen(backing: Backing): Promise<Listening> {
  const authority = createAuthority();
  const token = randomBytes(24).toString("hex");
  // With no idle timeout, no connection is closed just as a client sends on it.
  const limits = { maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: 0, requireHostHeader: false };
  const server = createServer({ ...authority.issue("deploywright sandbox"), ...limits });
  const sockets = new Set<Socket>();

  server.on("request", (request, response) => void exchange(backing, token, request, response));
  // Node would answer these by itself, and without a Status.
  server.on("checkExpectation", (_, response) => refuse(response, badRequest("Expect must be 100-continue")));
  server.on("connect", (_, socket: Duplex) => hangUp(socket, methodNotAllowed("CONNECT")));
  server.on("clientError", ({ code }: NodeJS.ErrnoException, socket: Duplex) => {
    if (code?.startsWith("HPE_")) hangUp(socket, malformed(code));
    else socket.destroy();
  });
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, HOST), "listening");
  // A connection that could not be accepted is its client's to retry.
  server.on("error", () => {});

  return {
    server: `https://${HOST}:${(server.address() as AddressInfo).port}`,
    token,
    ca: authority.ca,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

function malformed(code: string): DeploywrightError {
  if (code !== "HPE_HEADER_OVERFLOW") return badRequest(`the request is not valid HTTP/1.1 (${code})`);
  const message = `the URL and headers of a request may take ${MAX_HEADER_BYTES} bytes`;
  return new DeploywrightError("RequestEntityTooLarge", message, { code: 431 });
}

/** Answers on a connection that no longer speaks HTTP. What else arrives is dropped. */
function hangUp(socket: Duplex, error: DeploywrightError): void {
  if (!socket.writable) return;
  const text = JSON.stringify(failureOf(error));
  const head = [
    `HTTP/1.1 ${error.code} ${STATUS_CODES[error.code]}`,
    `Content-Type: ${JSON_TYPE}`,
    `Content-Length: ${Buffer.byteLength(text)}`,
    "Connection: close",
  ];
  socket.on("error", () => socket.destroy()).resume();
  socket.end(`${head.join("\r\n")}\r\n\r\n${text}`);
}
