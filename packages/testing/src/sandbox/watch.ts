// A watch as a stream of lines.
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import { hasReason, type KubeObject } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import type { Caller } from "@deploywright/store";
import type { Backing } from "./backing.js";
import { JSON_TYPE } from "./media.js";
import type { Watch } from "./parse.js";
import type { Renderer } from "./render.js";
import { failureOf } from "./status.js";

const BOOKMARK_MS = 60_000;
const INITIAL_EVENTS_END = { "k8s.io/initial-events-end": "true" };

type NextEvent = IteratorResult<WatchEvent>;

/**
 * Streams until the signal aborts or `timeoutSeconds` is over. A watch that cannot start rejects, and has written
 * nothing. One that is too old, or fails later, ends with an ERROR event.
 */
export async function streamWatch(
  backing: Backing,
  watch: Watch,
  caller: Caller & { readonly signal: AbortSignal },
  render: Renderer,
  response: ServerResponse,
): Promise<void> {
  const endsAt = watch.timeoutSeconds > 0 ? performance.now() + watch.timeoutSeconds * 1000 : Infinity;
  const open = (): void => {
    if (!response.headersSent) response.writeHead(200, { "Content-Type": JSON_TYPE }).flushHeaders();
  };
  const send = async (type: string, json: string): Promise<void> => {
    open();
    // A slow reader falls behind in the store's history, and not in a buffer.
    if (!response.write(`{"type":"${type}","object":${json}}\n`)) await once(response, "drain", caller);
  };

  const events = eventsOf(backing, watch, caller);
  try {
    let next = events.next();
    if (await isWaiting(next)) open();
    while (!caller.signal.aborted) {
      const leftMs = endsAt - performance.now();
      const step = await within(next, Math.min(BOOKMARK_MS, leftMs));
      if (step?.done) break;
      if (step) {
        const { type, object } = step.value;
        if (type !== "BOOKMARK" || watch.bookmarks) await send(type, render.object(object));
        // The signal ends a step that nobody waits for, and it may fail first.
        (next = events.next()).catch(() => {});
      } else if (watch.bookmarks) {
        const revision = String(backing.revision());
        if (await isWaiting(next)) await send("BOOKMARK", render.object(bookmark(watch, revision)));
      }
      if (leftMs <= (step ? 0 : BOOKMARK_MS)) break;
    }
  } catch (error) {
    if (!response.headersSent && !hasReason(error, "Expired")) throw error;
    if (!caller.signal.aborted) await send("ERROR", JSON.stringify(failureOf(error)));
  } finally {
    // It waits behind the last step, which the end of the response aborts.
    events.return(undefined).catch(() => {});
  }
  open();
  response.end();
}

async function* eventsOf({ api, revision }: Backing, watch: Watch, caller: Caller): AsyncGenerator<WatchEvent> {
  const { target, sendInitialEvents } = watch;
  let { resourceVersion } = watch;
  if (sendInitialEvents) {
    const page = (await api.handle({ verb: "list", target, ...caller })).page!;
    resourceVersion = page.resourceVersion;
    for (const object of page.items) yield { type: "ADDED", object };
    yield { type: "BOOKMARK", object: bookmark(watch, resourceVersion, INITIAL_EVENTS_END) };
  } else if (sendInitialEvents === false) resourceVersion ??= String(revision());
  yield* api.watch({ verb: "watch", target, resourceVersion, ...caller });
}

function bookmark({ target: { apiVersion, kind } }: Watch, resourceVersion: string, annotations?: object): KubeObject {
  return { apiVersion, kind, metadata: { resourceVersion, annotations } } as KubeObject;
}

/** Whether the store has nothing to say as of now. It is in memory, so it takes a turn of the event loop at most. */
function isWaiting(next: Promise<NextEvent>): Promise<boolean> {
  return Promise.race([next.then(() => false), setImmediate().then(() => setImmediate(true))]);
}

function within(next: Promise<NextEvent>, ms: number): Promise<NextEvent | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(0, Math.ceil(ms)), undefined);
    void next.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
