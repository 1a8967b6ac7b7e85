import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { printable, redactSecret } from "@deploywright/model";
import { DIRECT_FIELD_MANAGER, type HttpReply, type Logger } from "@deploywright/operations";
import { type Call, type Calls, dropIdleSockets, readText, send, TransportError } from "@deploywright/transport";
import type { Access, Credentials } from "./credentials.js";
import { parseWarnings, retryAfterMs } from "./headers.js";

const MAX_THROTTLED_ATTEMPTS = 10;
// A server that asks for no wait at all still gets one, and a longer one each time.
const SHORTEST_PAUSE_MS = 100;

/** One request to the API server. `subject` names the object in log lines. */
export type ApiRequest = {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  subject: string;
  /** JSON text. */
  body?: string | undefined;
  contentType?: string | undefined;
  /** Whether it may change something, and so must not be sent twice. */
  isWrite?: boolean;
  /** The object in the body. If it is a Secret, its values stay out of what the server says. */
  about?: object | undefined;
  /** The server packs only replies above 128 kB, which in practice are lists. */
  acceptsGzip?: boolean;
};

export type Reply = HttpReply & { warnings: string[] };

/** Requests to one API server. It sends one again only when that cannot apply a write twice. */
export class Connection {
  /** The server, as messages name it. */
  readonly server: string;

  constructor(
    private readonly credentials: Credentials,
    readonly calls: Calls,
    readonly logger: Logger,
    readonly timeoutMs: number,
  ) {
    const { address, proxyUrl = "" } = credentials;
    // Only the host, as the URL may hold a login.
    const route = URL.canParse(proxyUrl) ? ` through the proxy at ${new URL(proxyUrl).host}` : "";
    this.server = `the API server at ${address.display}${route}`;
  }

  /** Runs the steps of one call under one deadline. */
  async within<T>(signal: AbortSignal | undefined, work: (call: Call) => Promise<T>): Promise<T> {
    const call = this.calls.begin(signal);
    try {
      call.throwIfInterrupted();
      call.limit(this.timeoutMs);
      return await work(call);
    } finally {
      call.end();
    }
  }

  /** A read that is a call of its own. Its failure never passes for that of a write that waits for it. */
  read(request: ApiRequest, signal: AbortSignal): Promise<Reply> {
    return this.within(signal, (call) => this.request(call, request)).catch((error: unknown) => {
      throw error instanceof TransportError ? error.explain(this.server, false) : error;
    });
  }

  async request(call: Call, request: ApiRequest): Promise<Reply> {
    const response = await this.open(call, { ...request, acceptsGzip: true });
    const warnings = warningsOf(response, request);
    return { status: response.statusCode ?? 0, text: await readText(call, response), warnings };
  }

  /** The final response, with its body unread. */
  async open(call: Call, request: ApiRequest): Promise<IncomingMessage> {
    let access = await this.credentials.current(call);
    for (let attempt = 1, renewed = false; ; attempt++) {
      const response = await this.sendOnLiveSocket(call, access, request);
      const status = response.statusCode ?? 0;
      if (status < 400) return this.logWarnings(response, request);

      // Misdirected: this connection leads to the wrong server, and so may the idle ones.
      if (status === 421) response.once("end", () => setImmediate(dropIdleSockets, access.agent));
      const askedMs = attempt < MAX_THROTTLED_ATTEMPTS ? this.throttleMs(response, request) : Infinity;
      const delayMs = Math.max(askedMs, SHORTEST_PAUSE_MS * attempt);
      const mayRenew: boolean = status === 401 && !renewed;
      if (!mayRenew && delayMs >= call.remainingMs) return this.logWarnings(response, request);

      // The server did nothing. Credentials may have rotated since we asked for them.
      await readText(call, response).catch(() => {});
      call.sent = false;
      renewed ||= mayRenew;
      if (mayRenew) access.onUnauthorized();
      else {
        this.logger.debug({ object: request.subject, status, delayMs }, "the API server asked us to wait");
        await call.sleep(delayMs);
      }
      access = await this.credentials.current(call);
    }
  }

  /** How long the server wants us to wait before we repeat the request; forever if we must not. */
  private throttleMs({ statusCode = 0, headers }: IncomingMessage, { method }: ApiRequest): number {
    const askedMs = retryAfterMs(headers["retry-after"], this.calls.clock.now());
    if (statusCode === 429) return askedMs ?? 1000;
    return statusCode === 503 && method === "GET" ? (askedMs ?? Infinity) : Infinity;
  }

  private async sendOnLiveSocket(call: Call, access: Access, request: ApiRequest): Promise<IncomingMessage> {
    const { method, path, body, contentType = "application/json", isWrite = false } = request;
    // The server takes the default field manager from the User-Agent.
    const headers: OutgoingHttpHeaders = {
      accept: "application/json",
      "user-agent": DIRECT_FIELD_MANAGER,
      ...access.headers,
    };
    if (request.acceptsGzip) headers["accept-encoding"] ??= "gzip";
    if (body) headers["content-type"] = contentType;
    const outgoing = { method, path, headers, body, isWrite };
    try {
      return await send(call, access.address, access.agent, outgoing);
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      dropIdleSockets(access.agent);
      // The server closed an idle connection just as we used it. For a write, that looks the same as a lost reply.
      if (outgoing.isWrite || !error.facts.reusedSocket) throw error;
      return send(call, access.address, access.agent, outgoing);
    }
  }

  private logWarnings(response: IncomingMessage, request: ApiRequest): IncomingMessage {
    for (const warning of warningsOf(response, request)) this.logger.warn({ object: request.subject }, warning);
    return response;
  }
}

function warningsOf({ headers }: IncomingMessage, { about }: ApiRequest): string[] {
  return parseWarnings(headers.warning).map((warning) => printable(redactSecret(warning, about)));
}
