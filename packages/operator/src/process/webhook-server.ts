import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import { DeploywrightError, restoreDigits } from "@deploywright/model";
import type { Logger } from "@deploywright/operations";
import type { KindDetails } from "../kind/define-kind.js";
import { webhookPath, webhooksOf, type WebhookType } from "../webhooks/paths.js";
import { answerReview } from "../webhooks/review.js";
import { readKeyPair } from "./certificate.js";
import { type Address, listen, type Listening } from "./listen.js";

export type WebhookServerOptions = {
  readonly kinds: readonly KindDetails[];
  readonly address: Address;
  readonly certificateFolder: string;
  readonly logger: Logger;
  onAnswered(path: string, code: number, seconds: number): void;
};

const MIB = 2 ** 20;
/** An admission review holds two objects of up to 3 MiB. A conversion holds a page of a list. */
const LARGEST: Readonly<Record<WebhookType, number>> = { mutate: 7 * MIB, validate: 7 * MIB, convert: 64 * MIB };
// Polled, because a mounted Secret changes by a swap of links, which file watches miss.
const RELOAD_MS = 1000;

/** Serves the kinds' webhooks over TLS, and follows the certificate as it is renewed. */
export async function serveWebhooks(options: WebhookServerOptions): Promise<Listening> {
  const { kinds, certificateFolder, logger } = options;
  const routes = new Map(
    kinds.flatMap((kind) => webhooksOf(kind).map((type) => [webhookPath(type, kind), { type, kind }] as const)),
  );

  async function answer(request: IncomingMessage, path: string): Promise<string> {
    const route = routes.get(path);
    if (!route) throw new DeploywrightError("NotFound", "There is no webhook at this path.");
    if (request.method !== "POST") throw new DeploywrightError("MethodNotAllowed", "A review must be sent by POST.");
    const text = await readBody(request, LARGEST[route.type]);
    return restoreDigits(JSON.stringify(await answerReview(route.type, route.kind, parse(text))), text);
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const startedAt = performance.now();
    const path = request.url?.split("?")[0] ?? "";
    try {
      const body = await answer(request, path);
      response.writeHead(200, { "content-type": "application/json" }).end(body);
    } catch (err) {
      const { code, reason, message } =
        err instanceof DeploywrightError
          ? err
          : new DeploywrightError("BadRequest", `The review cannot be read: ${(err as Error).message}`);
      logger.warn({ code }, `A webhook request was refused: ${message}`);
      const status = { apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message };
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(status));
    }
    if (routes.has(path)) options.onAnswered(path, response.statusCode, (performance.now() - startedAt) / 1000);
  }

  let pair = await readKeyPair(certificateFolder);
  // The API server keeps idle connections for 90 s, and a write fails if we close one just as it is used.
  const limits = { requestTimeout: 30_000, headersTimeout: 30_000, keepAliveTimeout: 120_000 };
  const server = createServer({ ...pair, ...limits }, (request, response) => void handle(request, response));
  const listening = await listen(server, options.address);

  let complaint: string | undefined;
  async function reload(): Promise<void> {
    try {
      const next = await readKeyPair(certificateFolder);
      complaint = undefined;
      if (next.cert.equals(pair.cert)) return;
      pair = next;
      server.setSecureContext(pair);
      logger.info({}, "The webhooks have a new certificate");
    } catch (err) {
      const { message } = err as Error;
      if (message !== complaint) logger.warn({}, `${message}. The last certificate stays in use.`);
      complaint = message;
    }
  }
  const timer = setInterval(() => void reload(), RELOAD_MS);
  return {
    port: listening.port,
    close() {
      clearInterval(timer);
      return listening.close();
    },
  };
}

function readBody(request: IncomingMessage, limit: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = (): void =>
      reject(new DeploywrightError("RequestEntityTooLarge", `A review may be at most ${limit / MIB} MiB.`));
    if (Number(request.headers["content-length"]) > limit) return refuse();
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) chunks.push(chunk);
      else refuse();
    });
    request.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text.
    throw new DeploywrightError("BadRequest", "The review is not JSON.");
  }
}
