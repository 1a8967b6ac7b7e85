import {
  DeploywrightError,
  getIn,
  isObject,
  type JsonObject,
  parseJson,
  redactError,
  redactSecret,
} from "@deploywright/model";
import { understandError, type Verb } from "./host-error.js";

const LONGEST_QUOTED_BODY = 200;
/** How the API server says that it lost etcd, or an aggregated server, with a request under way. */
const LOST_BEHIND_THE_SERVER =
  /^(?:etcdserver: (?:request timed out|leader changed)|rpc error: code = (?:Unavailable|DeadlineExceeded|Canceled)|context (?:deadline exceeded|canceled)|error trying to reach service)/;

/** What a reply answers. With `expected`, only that object, or a Status of success, counts as the server's word. */
export type Asked = {
  verb: Verb;
  isWrite?: boolean | undefined;
  /** The object that was sent. If it is a Secret, its values stay out of errors. */
  about?: object | undefined;
  expected?: { kind: string; name?: string } | undefined;
};

/** What came back from an API server, or from something in front of it. */
export type HttpReply = { status: number; text: string };

export function unknownOutcome(why: string, cause?: unknown): DeploywrightError {
  const message = `the outcome of the write is unknown: ${why}. Read the object to see whether it was applied.`;
  return new DeploywrightError("UnknownOutcome", message, { cause });
}

/** The object in a successful reply. Throws the server's refusal otherwise. */
export function readReply(reply: HttpReply, asked: Asked, parse = parseJson): JsonObject {
  const { status } = reply;
  const body = parse(reply.text);
  if (status >= 400) throw refusal(reply, body, asked);
  if (status < 300 && isObject(body) && confirms(body, asked)) return body;
  const what = status < 300 ? "a body that is not the API server's reply" : "a redirect, which is not followed";
  const message = `the server answered HTTP ${status} with ${what}`;
  if (asked.isWrite && status < 300) throw unknownOutcome(message);
  throw new DeploywrightError("InternalError", `${message}. Check the KubeConfig's server.`);
}

/** A gateway's "200 OK" proves nothing. */
function confirms({ kind, metadata, status }: JsonObject, { verb, expected }: Asked): boolean {
  if (!expected) return true;
  // A Binding is created without being stored.
  if (kind === "Status") return status === "Success" && (verb === "delete" || verb === "create");
  if (!isObject(metadata)) return false;
  // A review has no name, and a subresource may have a kind of its own.
  return kind === expected.kind || (expected.name !== undefined && metadata.name === expected.name);
}

/** The error in a Status. It has no `cause`, since the Status may quote a Secret. */
export function errorOfStatus(status: JsonObject, httpCode: number, { verb, about }: Asked): DeploywrightError {
  const understood = understandError({ body: { ...status, kind: "Status" }, code: httpCode }, verb);
  const { reason, code, retryable, field, causes } = understood as DeploywrightError;
  const message = typeof status.message === "string" ? status.message : `HTTP ${code}`;
  return redactError(
    new DeploywrightError(reason, message, { code, retryable, field, causes }),
    about,
  ) as DeploywrightError;
}

/** Whether a 404 is about an object, rather than about a URL that the server does not serve. */
export function namesAnObject(reply: HttpReply): boolean {
  return getIn(parseJson(reply.text), ["details", "name"]) !== undefined;
}

/** Whether a body is an API server's refusal, rather than the page of something in front of it. */
export function isStatus(body: unknown): body is JsonObject {
  return isObject(body) && (body.kind === "Status" || body.status === "Failure" || typeof body.reason === "string");
}

function refusal({ status, text }: HttpReply, body: unknown, asked: Asked): DeploywrightError {
  if (!isStatus(body)) return refusalOfGateway(status, text, asked);
  const error = errorOfStatus(body, status, asked);
  const gaveUp = status === 502 || status === 504 || error.reason === "ServerTimeout";
  const isUndecided = gaveUp || (status >= 500 && LOST_BEHIND_THE_SERVER.test(error.message));
  return asked.isWrite && isUndecided ? unknownOutcome(error.message) : error;
}

/** A gateway has not judged the object, so its refusal is not final. If it failed, it may have passed the request on. */
function refusalOfGateway(code: number, text: string, asked: Asked): DeploywrightError {
  const message = `HTTP ${code} ${redactSecret(text, asked.about).trim().slice(0, LONGEST_QUOTED_BODY)}`.trim();
  if (asked.isWrite && code >= 500) return unknownOutcome(message);
  if (code === 407) return new DeploywrightError("Unauthorized", `${message}: the proxy wants another login`, { code });
  // Callers would take NotFound and AlreadyExists for facts about the object.
  if (code === 404 || code === 409) return new DeploywrightError("ServiceUnavailable", message);
  return new DeploywrightError(errorOfStatus({}, code, asked).reason, message, { code, retryable: code !== 413 });
}
