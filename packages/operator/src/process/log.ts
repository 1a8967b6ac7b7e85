import type { Logger } from "@deploywright/operations";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** A logger that writes one line of JSON for each entry at `least` or above. */
export function jsonLogger(least: LogLevel, write: (line: string) => void): Logger {
  const at = (level: LogLevel) => (fields: object, msg: string) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least)) return;
    const head = { time: new Date().toISOString(), level, msg };
    try {
      write(`${JSON.stringify({ ...head, ...fields, ...head }, plain)}\n`);
    } catch {
      // A field is cyclic. The message still matters.
      write(`${JSON.stringify(head)}\n`);
    }
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function plain(_: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (!(value instanceof Error)) return value;
  // Not every field: an SDK's error often holds its request, credentials included.
  const { name: type, message, stack, reason, code } = value as Error & { reason?: unknown; code?: unknown };
  return { type, message, reason, code, stack };
}
