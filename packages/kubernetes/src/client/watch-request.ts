import type { IncomingMessage } from "node:http";
import { DeploywrightError, isObject, parseJson, type Query } from "@deploywright/model";
import { describeTarget, errorOfStatus, readReply, type WatchEvent } from "@deploywright/operations";
import { type Call, readText } from "@deploywright/transport";
import type { Api } from "./api.js";
import { collectionPath, queryString } from "./paths.js";

const EVENT_TYPES = new Set<unknown>(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]);

/** One watch request, which the server ends after `timeoutSeconds`. Its body is unread. */
export async function openWatch(
  api: Api,
  call: Call,
  query: Query,
  resourceVersion: string,
  timeoutSeconds: number,
): Promise<IncomingMessage> {
  const { labelSelector, fieldSelector } = query;
  const parameters = {
    watch: true,
    allowWatchBookmarks: true,
    labelSelector,
    fieldSelector,
    resourceVersion,
    timeoutSeconds,
  };
  const path = collectionPath(await api.resolve(call, query), query.namespace) + queryString(parameters);
  const response = await api.connection.open(call, { method: "GET", path, subject: describeTarget(query) });
  const status = response.statusCode ?? 0;
  if (status === 200) return response;
  const text = await readText(call, response);
  if (status === 404) await api.discovery.refresh(call, query.apiVersion, query.kind);
  try {
    readReply({ status, text }, { verb: "watch" });
  } catch (error) {
    throw asExpired(error);
  }
  throw new DeploywrightError("InternalError", `the server answered a watch with HTTP ${status}`);
}

/** One line of a watch. Throws the error of an ERROR event. */
export function parseEvent(line: string, parse = parseJson): WatchEvent {
  const event = parse(line);
  if (isObject(event) && isObject(event.object)) {
    if (EVENT_TYPES.has(event.type) && isObject(event.object.metadata)) return event as WatchEvent;
    if (event.type === "ERROR") throw asExpired(errorOfStatus(event.object, 500, { verb: "watch" }));
  }
  throw new DeploywrightError("InternalError", "the server sent something that is not a watch event");
}

/** Older servers call it Gone, and one that is behind the version that we ask for calls it a Timeout. */
function asExpired(error: unknown): unknown {
  if (!(error instanceof DeploywrightError)) return error;
  const isLost = error.code === 410 || /too large resource version/i.test(error.message);
  return isLost ? new DeploywrightError("Expired", `${error.message}. List again.`) : error;
}
