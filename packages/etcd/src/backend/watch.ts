import { DeploywrightError, hasReason, isObject, parseJson } from "@deploywright/model";
import type { Logger, WatchOptions } from "@deploywright/operations";
import type { Change, ChangeBatch } from "@deploywright/store";
import { cutShort, readLines, Redial, TransportError } from "@deploywright/transport";
import type { Endpoint, Gateway } from "../gateway/gateway.js";
import type { KeyValue, WatchEvent, WatchResponse } from "../gateway/messages.js";
import { refusalOf } from "../gateway/refusal.js";
import { type Keyspace, valueOf } from "./keyspace.js";
import { QuietCheck } from "./quiet-check.js";
import { assertSameHistory } from "./restore-check.js";

export type WatchSetup = { gateway: Gateway; keys: Keyspace; stallMs: number; logger: Logger };

/** Every change under a prefix above revision `after`, once each and in order, over as many connections as it takes. */
export async function* watchPrefix(
  setup: WatchSetup,
  prefix: string,
  after: number,
  { signal, onHealth }: WatchOptions,
): AsyncGenerator<ChangeBatch> {
  const { gateway, keys, stallMs, logger } = setup;
  const span = keys.span(prefix);
  const call = gateway.calls.begin(signal);
  const redial = new Redial(gateway.calls.clock, onHealth);
  let lastPut: KeyValue | undefined;
  try {
    for (let renewed = false; ; await redial.pause(call)) {
      let endpoint: Endpoint | undefined;
      try {
        // From `after` itself: started right at a compaction, older etcd skips a delete there instead of refusing.
        const request = {
          ...span,
          start_revision: Math.max(1, after),
          prev_kv: true,
          progress_notify: true,
          fragment: true,
        };
        const opened = await gateway.stream(call, "/v3/watch", { create_request: request });
        endpoint = opened.endpoint;
        const check = new QuietCheck(gateway, span);
        const silence = { limitMs: () => stallMs, probe: (stop: AbortSignal) => check.isQuietSince(after, stop) };
        let held: WatchEvent[] = [];
        for await (const lines of readLines(call, opened.response, silence)) {
          for (const line of lines) {
            const response = parseResponse(line, endpoint, after);
            if (response.created && (lastPut || Number(response.header?.revision) < after)) {
              await assertSameHistory(gateway, span, { after, lastPut }, signal);
            }
            redial.accepted();
            redial.worked();
            renewed = false;
            // A revision may span fragments, and can be resumed only from its start.
            const events = held.concat(response.events ?? []);
            held = response.fragment ? events : [];
            if (response.fragment) continue;
            lastPut = events.filter(({ type }) => type !== "DELETE").at(-1)?.kv ?? lastPut;
            const batch = batchOf({ ...response, events }, keys, after);
            if (!batch) continue;
            after = batch.revision;
            call.throwIfInterrupted();
            yield batch;
          }
        }
        throw cutShort(undefined);
      } catch (thrown) {
        const error = thrown instanceof TransportError ? thrown.explain(endpoint?.name ?? "etcd", false) : thrown;
        if (call.cancelled) return;
        // Older etcd answers a watch with an expired token as if the user had no permission.
        if (hasReason(error, "Unauthorized", "Forbidden") && !renewed) {
          renewed = gateway.renewToken();
          if (renewed) continue;
        }
        if (!redial.survives(thrown, error)) throw error;
        if (endpoint) gateway.avoid(endpoint);
        logger.warn({ prefix, error: error.message }, "the watch was interrupted; resuming it");
      }
    }
  } catch (error) {
    if (!call.cancelled) throw error;
  } finally {
    call.end();
  }
}

function parseResponse(line: string, endpoint: Endpoint, after: number): WatchResponse {
  const message = parseJson(line);
  if (!isObject(message) || !isObject(message.result)) throw refusalOf(endpoint.name, 200, message, false);
  const response: WatchResponse = message.result;
  if (Number(response.compact_revision) > 0) throw compacted(after);
  if (response.canceled) throw refusalOf(endpoint.name, 200, response.cancel_reason ?? "watch cancelled", false);
  return response;
}

/** A header's revision is etcd's newest, not ours. It marks progress only in a message that is nothing else. */
function batchOf(
  { header, created, events = [] }: WatchResponse,
  keys: Keyspace,
  after: number,
): ChangeBatch | undefined {
  const changes = events
    .filter(({ kv }) => Number(kv.mod_revision) > after)
    .map((event) => changeOf(event, keys, after));
  const isProgress = !created && events.length === 0;
  const revision = changes.at(-1)?.revision ?? (isProgress ? Number(header?.revision) : after);
  return revision > after ? { changes, revision } : undefined;
}

function changeOf({ type, kv, prev_kv }: WatchEvent, keys: Keyspace, after: number): Change {
  const isCreate = type !== "DELETE" && kv.version === "1";
  if (!isCreate && !prev_kv) throw compacted(after);
  const value = type === "DELETE" ? undefined : valueOf(kv);
  return { key: keys.decode(kv.key), revision: Number(kv.mod_revision), value, previous: prev_kv && valueOf(prev_kv) };
}

function compacted(after: number): DeploywrightError {
  return new DeploywrightError("Expired", `etcd has compacted the history after revision ${after}. List again.`);
}
