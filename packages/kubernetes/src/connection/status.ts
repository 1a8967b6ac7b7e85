import { DeploywrightError, getIn, isObject, type JsonObject } from "@deploywright/model";
import { redactSecret, understandError, type Verb } from "@deploywright/operations";
import { parseJson, unknownOutcome } from "@deploywright/transport";
import type { Reply } from "./connection.js";

const LONGEST_QUOTED_BODY = 200;

export const isWrite = (verb: Verb): boolean => verb === "create" || verb === "update" || verb === "delete";

/** The object in a successful reply. Throws the server's refusal otherwise. `sent` is the object that we wrote. */
export function readReply(reply: Reply, verb: Verb, sent?: object): JsonObject {
  const body = parseJson(reply.text);
  if (reply.status >= 400) throw refusal(reply, body, verb, sent);
  if (reply.status < 300 && isObject(body)) return body;
  if (reply.status < 300 && verb === "delete") return {};
  const what = reply.status < 300 ? "a body that is not a JSON object" : "a redirect, which is not followed";
  const message = `the server answered HTTP ${reply.status} with ${what}`;
  if (isWrite(verb) && reply.status < 300) throw unknownOutcome(message);
  throw new DeploywrightError("InternalError", `${message}. Check the KubeConfig's server.`);
}

/** The error in a Status. It has no `cause`, since the Status may quote a Secret. */
export function errorOfStatus(status: JsonObject, httpCode: number, verb: Verb, sent?: object): DeploywrightError {
  const understood = understandError({ body: { ...status, kind: "Status" }, code: httpCode }, verb);
  const { reason, code, field } = understood as DeploywrightError;
  const message = typeof status.message === "string" ? status.message : `HTTP ${code}`;
  return new DeploywrightError(reason, redactSecret(message, sent), { code, field });
}

/** Whether a 404 is about an object, rather than about a URL that the server does not serve. */
export function namesAnObject(reply: Reply): boolean {
  return getIn(parseJson(reply.text), ["details", "name"]) !== undefined;
}

function refusal({ status, text }: Reply, body: unknown, verb: Verb, sent?: object): DeploywrightError {
  const isStatus = isObject(body) && (body.kind === "Status" || "reason" in body || "message" in body);
  const quoted = () => `HTTP ${status} ${redactSecret(text, sent).trim().slice(0, LONGEST_QUOTED_BODY)}`.trim();
  const error = errorOfStatus(isStatus ? body : { message: quoted() }, status, verb, sent);
  // A gateway that lost the server, or a server that gave up waiting for etcd, does not know either.
  const undecided = status === 502 || status === 504 || error.reason === "ServerTimeout";
  const etcdTimedOut = status === 500 && error.message.startsWith("etcdserver: request timed out");
  return isWrite(verb) && (undecided || etcdTimedOut) ? unknownOutcome(error.message) : error;
}
