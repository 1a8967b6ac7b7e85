import { constants } from "node:buffer";
import * as http from "node:http";
import * as https from "node:https";
import { isIP, type Socket } from "node:net";
import { checkServerIdentity, type ConnectionOptions, createSecureContext, type SecureContextOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { gunzipSync } from "node:zlib";
import type { Call } from "./call.js";
import { describeFailure, TransportError } from "./transport-error.js";

// Below the idle limits of common load balancers (60 s), so that we close first and never write into a dead socket.
const IDLE_SOCKET_MS = 30_000;

/** Where a server is. `basePath` has no trailing slash. */
export type Address = { secure: boolean; host: string; port: number; basePath: string; display: string };

export type TlsSettings = SecureContextOptions & {
  rejectUnauthorized?: boolean;
  servername?: string;
  allowPartialTrustChain?: boolean;
};

export type Request = {
  method: string;
  path: string;
  headers: http.OutgoingHttpHeaders;
  body?: string | undefined;
  isWrite: boolean;
};

/** The address in an http or https URL; undefined for any other text. */
export function parseAddress(text: string): Address | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") return undefined;
  const secure = url.protocol === "https:";
  const basePath = url.pathname.replace(/\/+$/, "");
  const port = Number(url.port) || (secure ? 443 : 80);
  return { secure, host: urlToHttpOptions(url).hostname ?? "", port, basePath, display: url.origin + basePath };
}

export const POOLING = { keepAlive: true, keepAliveMsecs: 15_000, timeout: IDLE_SOCKET_MS } as const;

/** A pool of keep-alive connections. */
export function createAgent(address: Address, tls: TlsSettings): http.Agent {
  return address.secure ? new https.Agent({ ...POOLING, ...tlsOptions(address, tls) }) : new http.Agent(POOLING);
}

/** What `tls.connect` takes. Certificates are parsed once, not for each connection. */
export function tlsOptions(
  { host }: Address,
  { rejectUnauthorized, servername, ...material }: TlsSettings,
): ConnectionOptions {
  const name = servername ?? host;
  return {
    secureContext: createSecureContext(material),
    ...(rejectUnauthorized === undefined ? {} : { rejectUnauthorized }),
    // An address may not be sent as a name, but the certificate must still hold it, also at the end of a tunnel.
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}

/** Closes idle connections. When one of them turns out dead, so are the others, most likely. */
export function dropIdleSockets(agent: http.Agent): void {
  for (const sockets of Object.values(agent.freeSockets ?? {})) sockets?.forEach((socket) => socket.destroy());
}

/** Sends a request once, and resolves when the head of the response is in. */
export function send(call: Call, address: Address, agent: http.Agent, request: Request): Promise<http.IncomingMessage> {
  const { secure, host, port, basePath } = address;
  const { method, body } = request;
  const bytes = body === undefined ? undefined : Buffer.from(body);
  // Node leaves a DELETE's body unframed unless it is told the length.
  const headers = bytes ? { ...request.headers, "content-length": bytes.length } : request.headers;
  call.sent = false;
  call.isWrite = request.isWrite;
  return call.wait((resolve, reject) => {
    const path = basePath + request.path;
    // Without it a proxy's agent guesses, differently when it takes a connection back, and so never reuses one.
    const protocol = secure ? "https:" : "http:";
    const outgoing = (secure ? https : http).request({ protocol, host, port, path, method, headers, agent }, resolve);
    function leave(): void {
      // The last moment at which the request can be held back: the process may have been paused since it was asked for.
      call.askSignal();
      if (outgoing.destroyed) return;
      call.sent = true;
      outgoing.end(bytes);
    }
    outgoing.once("socket", (socket: Socket & { secureConnecting?: boolean }) => {
      // A proxy's agent hands over a socket that is connected already, though its handshake may not be over.
      if (socket.connecting || socket.secureConnecting)
        socket.once("encrypted" in socket ? "secureConnect" : "connect", leave);
      else leave();
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      // Under TLS 1.3 a server refuses our certificate only after we took the handshake for done.
      const refused = /^ERR_SSL_.*ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(error.code ?? "");
      const facts = { sent: call.sent && !refused, reusedSocket: outgoing.reusedSocket };
      reject(new TransportError(describeFailure(error), facts, error));
    });
    return () => outgoing.destroy();
  });
}

/** The whole body of a response, unpacked if it came with gzip. */
export async function readText(call: Call, response: http.IncomingMessage): Promise<string> {
  const bytes = await readBytes(call, response);
  if (response.headers["content-encoding"] !== "gzip") return bytes.toString();
  try {
    // At once, since parsing the JSON blocks for longer, and a thread's round trips cost more than the work.
    return gunzipSync(bytes, { chunkSize: 1024 * 1024, maxOutputLength: constants.MAX_STRING_LENGTH }).toString();
  } catch (error) {
    throw new TransportError(`the reply cannot be unpacked: ${describeFailure(error)}`, { sent: true }, error);
  }
}

async function readBytes(call: Call, response: http.IncomingMessage): Promise<Buffer> {
  try {
    return await call.wait<Buffer>((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      if (response.destroyed) return reject(cutShort(response.errored));
      response.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        if ((size += chunk.length) <= constants.MAX_STRING_LENGTH) return;
        reject(new TransportError("the reply is too large to hold. List with a limit.", { sent: true }));
      });
      response.on("end", () => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)));
      response.on("error", (error) => reject(cutShort(error)));
    });
  } catch (error) {
    response.destroy();
    throw error;
  }
}

export function cutShort(cause: unknown): TransportError {
  return new TransportError("the connection was cut in the middle of the reply", { sent: true }, cause ?? undefined);
}
