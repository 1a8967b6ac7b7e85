/** One occurrence of something that people should see in `kubectl describe`. */
export type EventInput = {
  /** Default: `"Normal"`. */
  readonly type?: "Normal" | "Warning";
  /** One CamelCase word, for programs. */
  readonly reason: string;
  /** A sentence for people. It is cut at 1,024 characters. */
  readonly message: string;
};

/** What is remembered of the Events of one object, type and reason. */
export type EventHistory = {
  readonly lastAt: number;
  readonly tokens: number;
  /** Each message that has an Event of its own, with its occurrences that are not yet written. */
  readonly messages: readonly { readonly text: string; readonly unwritten: number }[];
  readonly unwrittenCombined: number;
};

/** An occurrence to write, with those of its series that were held back. */
export type AdmittedEvent = { message: string; combined: boolean; count: number };

// The same budget as client-go's recorder, which cluster operators plan their etcd by.
const BURST = 25;
const REFILL_MS = 300_000;
const DISTINCT_MESSAGES = 10;
const WINDOW_MS = 600_000;
const MESSAGE_LIMIT = 1024;
const COMBINED = "(combined from similar events): ";

/**
 * Decides what one more occurrence writes. Past ten different messages with no ten minutes' rest, new ones share one
 * Event. Past 25 writes, there is one every five minutes, whose count includes the repeats that were held back.
 */
export function admitEvent(
  history: EventHistory | undefined,
  message: string,
  now: number,
): { history: EventHistory; admitted: AdmittedEvent | undefined } {
  const text = message.slice(0, MESSAGE_LIMIT);
  const restedMs = history === undefined ? Infinity : Math.max(0, now - history.lastAt);
  const tokens = Math.min(BURST, (history?.tokens ?? 0) + restedMs / REFILL_MS);
  const known = (history?.messages ?? []).filter((other) => restedMs < WINDOW_MS || other.text === text);
  const own = known.find((other) => other.text === text);
  const combined = own === undefined && known.length >= DISTINCT_MESSAGES;
  const count = 1 + (combined ? (history?.unwrittenCombined ?? 0) : (own?.unwritten ?? 0));
  const writes = tokens >= 1;
  const unwritten = writes ? 0 : count;
  return {
    history: {
      lastAt: now,
      tokens: writes ? tokens - 1 : tokens,
      messages: combined ? known : [...known.filter((other) => other !== own), { text, unwritten }],
      unwrittenCombined: combined ? unwritten : (history?.unwrittenCombined ?? 0),
    },
    admitted: writes
      ? { message: combined ? (COMBINED + text).slice(0, MESSAGE_LIMIT) : text, combined, count }
      : undefined,
  };
}
