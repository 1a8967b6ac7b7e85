import type { Query } from "@deploywright/model";
import {
  assertTarget,
  describeTarget,
  listAll,
  PARSER,
  type ParserOffer,
  type WatchEvent,
  type WatchOptions,
} from "@deploywright/operations";
import { readLines, Redial } from "@deploywright/transport";
import type { Api } from "./api.js";
import { list } from "./list.js";
import { WatchProbe } from "./watch-probe.js";
import { openWatch, parseEvent } from "./watch-request.js";

/**
 * Watches until the signal aborts or the client closes, over as many requests as that takes.
 * Throws if it cannot start, or if the server then stays away for a minute.
 */
export async function* watch(
  api: Api,
  query: Query,
  options: WatchOptions & ParserOffer,
  stallMs: number,
): AsyncGenerator<WatchEvent> {
  assertTarget(query);
  const { calls, logger } = api.connection;
  const redial = new Redial(calls.clock, options.onHealth);
  let resumeFrom = options.resourceVersion;
  if (!resumeFrom || resumeFrom === "0") resumeFrom = yield* currentObjects(api, query, options);
  if (resumeFrom === undefined) return;

  const call = calls.begin(options.signal);
  try {
    for (let timeoutSeconds = longTimeout(); ; await redial.pause(call)) {
      const probe: WatchProbe = new WatchProbe(api, query, {
        resumeFrom,
        timeoutSeconds,
        stallMs,
        onQuiet: () => redial.worked(),
      });
      try {
        call.limit(api.connection.timeoutMs);
        const response = await openWatch(api, call, query, resumeFrom, timeoutSeconds);
        redial.accepted();
        for await (const lines of readLines(call, response, probe)) {
          for (const line of lines) {
            const event = parseEvent(line, options[PARSER]);
            redial.worked();
            resumeFrom = probe.heard(event);
            call.throwIfInterrupted();
            yield event;
          }
        }
        resumeFrom = probe.ended();
        redial.worked();
        timeoutSeconds = longTimeout();
      } catch (thrown) {
        const error = api.explain(thrown, query);
        if (call.cancelled || !redial.survives(thrown, error)) throw thrown;
        logger.warn({ object: describeTarget(query), error: error.message }, "the watch was interrupted; resuming it");
        // A proxy that holds a response back until its end still passes a short one.
        timeoutSeconds = probe.foundMissedEvent ? 1 : longTimeout();
      }
    }
  } catch (error) {
    if (!call.cancelled) throw api.explain(error, query);
  } finally {
    call.end();
  }
}

/** Five to ten minutes, as in client-go, so that watches that began together do not all end together. */
const longTimeout = (): number => 300 + Math.floor(Math.random() * 300);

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
