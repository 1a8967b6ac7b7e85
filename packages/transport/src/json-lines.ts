import type { IncomingMessage } from "node:http";
import { parseJson } from "@deploywright/model";
import { checkedController } from "@deploywright/operations";
import type { Call } from "./call.js";
import { cutShort } from "./exchange.js";
import { TransportError } from "./transport-error.js";

// An etcd message holds up to 1,000 revisions with their previous values, so this is far above one object.
const LONGEST_LINE = 256 * 1024 * 1024;
const IN_FLIGHT_MS = 2000;

/** How a stream's silence is judged. */
export type Silence = {
  /** How long a silence may last before it is probed. It is asked anew for each wait. */
  limitMs(): number;
  /** Whether there was nothing to say. The signal aborts if the stream speaks meanwhile. Without it, any silence is a stall. */
  probe?(signal: AbortSignal): Promise<boolean>;
};

/**
 * The lines of a streamed response, in batches as they arrive. It reads only as fast as they are taken. It throws if
 * the stream stalls while we wait. Leaving the loop closes the connection.
 */
export async function* readLines(call: Call, response: IncomingMessage, silence: Silence): AsyncGenerator<string[]> {
  const chunks = response.setEncoding("utf8")[Symbol.asyncIterator]() as AsyncIterator<string, undefined>;
  let partial = "";
  try {
    for (;;) {
      const next = chunks.next().catch((error: unknown) => Promise.reject(cutShort(error)));
      const { value } = await unlessStalled(call, next, silence);
      if (value === undefined) break;
      const lines = value.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      if (partial.length > LONGEST_LINE) throw new TransportError("the reply has a line without end", { sent: true });
      if (lines.length > 0) yield lines.filter((line) => line.trim() !== "");
    }
    if (partial.trim() === "") return;
    if (parseJson(partial) === undefined) throw cutShort(undefined);
    yield [partial];
  } finally {
    response.destroy();
  }
}

async function unlessStalled<T>(call: Call, next: Promise<T>, silence: Silence): Promise<T> {
  try {
    for (;;) {
      try {
        call.limit(silence.limitMs());
        return await call.race(next);
      } catch (error) {
        if (!(error instanceof TransportError && error.facts.timedOut) || !silence.probe) throw error;
      }
      // The probe's requests ask the caller's signal too.
      const stop = checkedController(() => {
        call.askSignal();
        call.throwIfInterrupted();
      });
      call.limit(Infinity);
      const outcome = Promise.race([next.then(() => true), silence.probe(stop.signal)]);
      if (await call.race(outcome).finally(() => stop.abort())) continue;
      // What the probe found may be on its way.
      call.limit(IN_FLIGHT_MS);
      return await call.race(next).catch((error: unknown) => {
        throw error instanceof TransportError && error.facts.timedOut
          ? new TransportError("the watch has stalled", error.facts)
          : error;
      });
    }
  } finally {
    call.limit(Infinity);
  }
}
