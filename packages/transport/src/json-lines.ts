import type { IncomingMessage } from "node:http";
import type { Call } from "./call.js";
import { cutShort } from "./exchange.js";
import { TransportError } from "./transport-error.js";

// An etcd message holds up to 1,000 revisions with their previous values, so this is far above one object.
const LONGEST_LINE = 256 * 1024 * 1024;

/** Parses a server's JSON; undefined if it is not JSON. The parser's own error would quote the text, Secrets included. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The lines of a streamed response, in batches as they arrive. It reads only as fast as they are taken. It throws if
 * the server stays silent for `silenceMs` while we wait, unless `isQuiet` finds that there was nothing to say.
 * Leaving the loop closes the connection.
 */
export async function* readLines(
  call: Call,
  response: IncomingMessage,
  silenceMs: number,
  isQuiet?: () => Promise<boolean>,
): AsyncGenerator<string[]> {
  const chunks = response.setEncoding("utf8")[Symbol.asyncIterator]() as AsyncIterator<string, undefined>;
  let partial = "";
  try {
    for (;;) {
      const next = chunks.next().catch((error: unknown) => Promise.reject(cutShort(error)));
      const { value } = await unlessSilent(call, next, silenceMs, isQuiet);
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

async function unlessSilent<T>(
  call: Call,
  next: Promise<T>,
  silenceMs: number,
  isQuiet?: () => Promise<boolean>,
): Promise<T> {
  for (;;) {
    try {
      call.limit(silenceMs);
      return await call.race(next);
    } catch (error) {
      const isSilence = error instanceof TransportError && error.facts.timedOut;
      if (!isSilence || !(await isQuiet?.())) throw error;
    } finally {
      call.limit(Infinity);
    }
  }
}
