// A watch as a stream of lines.
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import { type Catalog, hasReason, type Kind, type KubeObject } from "@deploywright/model";
import type { WatchEvent } from "@deploywright/operations";
import type { Caller } from "@deploywright/store";
import type { Backing } from "./backing.js";
import { isRedefined } from "./definition.js";
import { JSON_TYPE } from "./media.js";
import type { Watch } from "./parse.js";
import { list } from "./perform.js";
import type { Renderer } from "./render.js";
import { failureOf } from "./status.js";

const BOOKMARK_MS = 60_000;
/** How soon a watch of a custom kind learns that its CRD has changed. */
const CRD_CHECK_MS = 100;
const INITIAL_EVENTS_END = { "k8s.io/initial-events-end": "true" };

type NextEvent = IteratorResult<WatchEvent>;

/** The kind, as it was when the watch began. */
type Served = { readonly kind: Kind; readonly catalog: Catalog; readonly render: Renderer };

/**
 * Streams until the signal aborts, `timeoutSeconds` is over, or the kind's CRD is changed or deleted and all that came
 * before is sent. A watch that cannot start rejects, and has written nothing. One that is too old, or fails later, ends
 * with an ERROR event.
 */
export async function streamWatch(
  backing: Backing,
  watch: Watch,
  caller: Caller & { readonly signal: AbortSignal },
  { kind, catalog, render }: Served,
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

  const isOutdated = kind.crd && (async () => isRedefined(kind, catalog, await backing.catalog()));
  const events = eventsOf(backing, watch, caller);
  try {
    let next = events.next();
    if (await isWaiting(next)) open();
    let bookmarkAt = performance.now() + BOOKMARK_MS;
    while (!caller.signal.aborted) {
      const step = await within(next, Math.min(bookmarkAt, endsAt) - performance.now(), isOutdated);
      if (step?.done) break;
      const now = performance.now();
      if (step) {
        const { type, object } = step.value;
        if (type !== "BOOKMARK" || watch.bookmarks) await send(type, render.object(object));
        // The signal ends a step that nobody waits for, and it may fail first.
        (next = events.next()).catch(() => {});
      } else if (now >= Math.min(bookmarkAt, endsAt)) {
        bookmarkAt = now + BOOKMARK_MS;
        const revision = String(backing.revision());
        if (watch.bookmarks && (await isWaiting(next)))
          await send("BOOKMARK", render.object(bookmark(watch, revision)));
      }
      if (now >= endsAt) break;
      if ((await isOutdated?.()) && (await isWaiting(next))) break;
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

async function* eventsOf(backing: Backing, watch: Watch, caller: Caller): AsyncGenerator<WatchEvent> {
  const { api, revision } = backing;
  const { target, sendInitialEvents } = watch;
  let { resourceVersion } = watch;
  if (sendInitialEvents) {
    const notOlderThan = Number(resourceVersion ?? 0);
    const page = await list(backing, { verb: "list", stepOf: "watch", target, notOlderThan, ...caller });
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

/** Undefined once the time is over, or `isOutdated` holds. */
function within(
  next: Promise<NextEvent>,
  ms: number,
  isOutdated?: () => Promise<boolean>,
): Promise<NextEvent | undefined> {
  let timer: NodeJS.Timeout;
  let poll: NodeJS.Timeout | undefined;
  return new Promise<NextEvent | undefined>((resolve, reject) => {
    timer = setTimeout(resolve, Math.max(0, Math.ceil(ms)), undefined);
    poll = isOutdated && setInterval(() => isOutdated().then((is) => is && resolve(undefined), reject), CRD_CHECK_MS);
    next.then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    clearInterval(poll);
  });
}
