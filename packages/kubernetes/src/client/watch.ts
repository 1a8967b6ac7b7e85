import type { IncomingMessage } from "node:http";
import { DeploywrightError, isObject, type Query } from "@deploywright/model";
import { assertTarget, describeTarget, listAll, type WatchEvent, type WatchOptions } from "@deploywright/operations";
import { type Call, parseJson, readLines, readText, Redial } from "@deploywright/transport";
import { errorOfStatus, readReply } from "../connection/status.js";
import type { Api } from "./api.js";
import { list } from "./list.js";
import { collectionPath, queryString } from "./paths.js";

const EVENT_TYPES = new Set<unknown>(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]);

/**
 * Watches until the signal aborts or the client closes, over as many requests as that takes.
 * Throws if it cannot start, or if the server then stays away for a minute.
 */
export async function* watch(
  api: Api,
  query: Query,
  options: WatchOptions,
  stallMs: number,
): AsyncGenerator<WatchEvent> {
  assertTarget(query);
  const { calls, logger } = api.connection;
  let resumeFrom = options.resourceVersion;
  if (!resumeFrom || resumeFrom === "0") resumeFrom = yield* currentObjects(api, query, options);
  if (resumeFrom === undefined) return;

  const call = calls.begin(options.signal);
  const redial = new Redial(calls.clock);
  try {
    for (; ; await redial.pause(call)) {
      try {
        const response = await open(api, call, query, resumeFrom, stallMs);
        redial.accepted();
        for await (const lines of readLines(call, response, stallMs)) {
          for (const line of lines) {
            const event = parseEvent(line);
            redial.worked();
            resumeFrom = event.object.metadata.resourceVersion ?? resumeFrom;
            call.throwIfInterrupted();
            yield event;
          }
        }
        redial.worked();
      } catch (error) {
        if (call.cancelled || !redial.survives(error)) throw error;
        logger.warn({ object: describeTarget(query), error: error.message }, "the watch was interrupted; resuming it");
      }
    }
  } catch (error) {
    if (!call.cancelled) throw api.explain(error, query);
  } finally {
    call.end();
  }
}

/**
 * An ADDED for each object, then the resourceVersion to watch from; undefined if the watch was ended meanwhile.
 * The server can send these itself, but in no order of time, which leaves no place to resume from after a cut.
 * On an older etcd it refuses to.
 */
async function* currentObjects(
  api: Api,
  query: Query,
  { signal }: WatchOptions,
): AsyncGenerator<WatchEvent, string | undefined> {
  const call = api.connection.calls.begin(signal);
  try {
    const page = await listAll({ list: (...given) => list(api, ...given) }, query, { signal });
    for (const object of page.items) {
      call.throwIfInterrupted();
      yield { type: "ADDED", object };
    }
    return page.resourceVersion;
  } catch (error) {
    if (call.cancelled) return undefined;
    throw error;
  } finally {
    call.end();
  }
}

async function open(
  api: Api,
  call: Call,
  query: Query,
  resourceVersion: string,
  stallMs: number,
): Promise<IncomingMessage> {
  const { labelSelector, fieldSelector } = query;
  // The server ends each request before our patience does, so a healthy watch is never silent for `stallMs`.
  const timeoutSeconds = Math.max(1, Math.floor((stallMs * 0.8) / 1000));
  const parameters = { labelSelector, fieldSelector, resourceVersion, timeoutSeconds };
  call.limit(api.connection.timeoutMs);
  const resource = await api.resolve(call, query);
  const path =
    collectionPath(resource, query.namespace) + queryString({ watch: true, allowWatchBookmarks: true, ...parameters });
  const response = await api.connection.open(call, { method: "GET", path, subject: describeTarget(query) });
  const status = response.statusCode ?? 0;
  if (status === 200) return response;
  const text = await readText(call, response);
  if (status === 404) await api.discovery.refresh(call, query.apiVersion, query.kind);
  readReply({ status, text }, { verb: "watch" });
  throw new DeploywrightError("InternalError", `the server answered a watch with HTTP ${status}`);
}

function parseEvent(line: string): WatchEvent {
  const event = parseJson(line);
  if (isObject(event) && isObject(event.object)) {
    if (EVENT_TYPES.has(event.type) && isObject(event.object.metadata)) return event as WatchEvent;
    if (event.type === "ERROR") {
      const error = errorOfStatus(event.object, 500, { verb: "watch" });
      // Older servers call it Gone.
      throw error.code === 410 ? new DeploywrightError("Expired", `${error.message}. List again.`) : error;
    }
  }
  throw new DeploywrightError("InternalError", "the server sent something that is not a watch event");
}
