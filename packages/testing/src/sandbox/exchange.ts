// One HTTP request, from its token to its reply.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { DeploywrightError, getIn } from "@deploywright/model";
import type { User } from "@deploywright/store";
import { userOf } from "../rbac/policy.js";
import type { Backing } from "./backing.js";
import { documentAt, jsonReply, type Reply } from "./documents.js";
import { JSON_TYPE } from "./media.js";
import { methodNotAllowed, parseRequest } from "./parse.js";
import { perform } from "./perform.js";
import { createRenderer } from "./render.js";
import { answerReview, reviewAt } from "./reviews.js";
import { parseUrl, routeOf } from "./route.js";
import { badRequest, failureOf, type Subject } from "./status.js";
import { streamWatch } from "./watch.js";

/** kube-apiserver's limit. */
const MAX_BODY_BYTES = 3 * 1024 * 1024;
/** Node's own client refuses a reply whose headers take more than 16 kB. */
const MAX_WARNINGS = 20;
const LONGEST_WARNING = 512;

/** Answers a request. It never rejects: whatever goes wrong becomes a Status. */
export async function exchange(
  backing: Backing,
  token: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method = "", headers } = request;
  const ended = new AbortController();
  response.on("close", () => ended.abort());
  const warnings: string[] = [];
  let subject: Subject | undefined;
  try {
    authenticate(request, token);
    const { segments, query } = parseUrl(request.url ?? "");
    const body = await readBody(request);
    const { "content-type": contentType, "user-agent": userAgent, accept } = headers;
    const review = reviewAt(segments);
    if (review) {
      if (method !== "POST") throw methodNotAllowed(method);
      const answer = answerReview(review, { body, contentType }, await backing.policy(), impersonated(request));
      return send(response, { code: 201, ...jsonReply(answer) });
    }

    const catalog = await backing.catalog();
    const route = routeOf(segments, catalog);
    if (!route) {
      const document = documentAt(segments, accept, catalog);
      if (method !== "GET") throw methodNotAllowed(method);
      return send(response, document);
    }

    subject = route;
    const text = body.toString();
    let operation = parseRequest(route, { method, query, contentType, userAgent, body: text });
    if ("body" in operation) {
      const stated = ["name", "generateName"].map((field) => getIn(operation, ["body", "metadata", field]));
      const name = route.name ?? stated.find((value): value is string => typeof value === "string" && value !== "");
      subject = { kind: route.kind, name };
      const holder = { ...operation.target!, name };
      operation = { ...operation, body: backing.integers.read(holder, text, operation.body) };
    }
    const asked = { ...route, accept, includeObject: query.get("includeObject") };
    const render = createRenderer(asked, { ...backing, catalog });
    const caller = { user: impersonated(request), onWarning: (warning: string) => void warnings.push(warning) };
    // A write goes through even if its sender hangs up.
    if (operation.verb !== "watch")
      return send(response, await perform(backing, { ...operation, ...caller }, subject, render), warnings);
    await streamWatch(
      backing,
      operation,
      { ...caller, signal: ended.signal },
      { kind: route.kind, catalog, render },
      response,
    );
  } catch (error) {
    if (response.headersSent) response.destroy();
    else refuse(response, error, subject, warnings);
  }
}

export function refuse(response: ServerResponse, error: unknown, subject?: Subject, warnings?: string[]): void {
  const status = failureOf(error, subject);
  if (status.code === 429) response.setHeader("Retry-After", "1");
  send(response, { code: status.code, ...jsonReply(status) }, warnings);
}

function send(response: ServerResponse, { code = 200, type = JSON_TYPE, text }: Reply, warnings: string[] = []): void {
  response.writeHead(code, {
    "Content-Type": type,
    "Content-Length": Buffer.byteLength(text),
    "Cache-Control": "no-cache, private",
    Warning: warnings.slice(0, MAX_WARNINGS).map(warningHeader),
  });
  response.end(text);
}

function warningHeader(warning: string): string {
  const ascii = warning.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `299 - ${JSON.stringify(ascii.slice(0, LONGEST_WARNING))}`;
}

function authenticate({ headers }: IncomingMessage, token: string): void {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const [, given = ""] = /^bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  if (!timingSafeEqual(digest(given), digest(token))) throw new DeploywrightError("Unauthorized", "Unauthorized");
}

/** Whom `kubectl --as` names. The token itself is an administrator's. */
function impersonated({ headersDistinct }: IncomingMessage): User | undefined {
  // Node reads a header as Latin-1.
  const [[name] = [], stated] = ["impersonate-user", "impersonate-group"].map((header) =>
    headersDistinct[header]?.map((value) => Buffer.from(value, "latin1").toString()),
  );
  if (!name && stated) throw badRequest("a request that impersonates a group must also name a user");
  if (!name || stated?.includes("system:masters")) return undefined;
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name) ?? [];
  if (namespace && account && !stated) return userOf({ namespace, name: account });
  const isAnonymous = name === "system:anonymous" || stated?.includes("system:unauthenticated");
  return { name, groups: [...(stated ?? []), isAnonymous ? "system:unauthenticated" : "system:authenticated"] };
}

/** Past the limit it rejects at once, and lets the rest go by, so that a client that is still sending hears why. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const fits = (bytes: number): boolean => {
      if (bytes <= MAX_BODY_BYTES) return true;
      reject(new DeploywrightError("RequestEntityTooLarge", `Request entity too large: limit is ${MAX_BODY_BYTES}`));
      return false;
    };
    if (!fits(Number(request.headers["content-length"] ?? 0))) return;
    request.on("data", (chunk: Buffer) => fits((size += chunk.length)) && chunks.push(chunk));
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}
