import { DeploywrightError, isObject, type JsonObject, printable, setOwn } from "@deploywright/model";
import { type Logger, silentLogger } from "@deploywright/operations";

const FIELD_DEPTH = 6;

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  try {
    return isObject(error) && typeof error.message === "string" ? error.message : String(error);
  } catch {
    return "a value that has no text";
  }
}

/**
 * A logger that adds `bound` to every line and escapes control characters in messages and fields, so that
 * users' text cannot forge a line. A logger that throws does not stop the work that it reports on.
 */
export function scopedLogger(logger: Logger | undefined, bound: object): Logger {
  if (logger === undefined) return silentLogger;
  const at =
    (level: keyof Logger) =>
    (fields: object | string, message?: string): void => {
      try {
        // pino also takes a message alone, or an error in place of the fields.
        const own = typeof fields === "string" ? {} : isError(fields) ? { err: fields } : fields;
        const text = typeof fields === "string" ? fields : (message ?? "");
        logger[level](escaped({ ...bound, ...own }, 0) as object, printable(messageOf(text)));
      } catch {
        // There is nowhere left to report it.
      }
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function escaped(value: unknown, depth: number): unknown {
  if (typeof value === "string") return printable(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth > FIELD_DEPTH) return "[nested too deeply]";
  if (Array.isArray(value)) return value.map((item) => escaped(item, depth + 1));
  if (isError(value)) return escaped(fieldsOfError(value), depth);
  if ("toJSON" in value && typeof value.toJSON === "function") return escaped(value.toJSON(), depth + 1);
  const copy: JsonObject = {};
  for (const [key, child] of Object.entries(value)) setOwn(copy, printable(key), escaped(child, depth + 1));
  return copy;
}

/** Not its `cause`: a host's error can hold the request, and with it a Secret's values. */
function fieldsOfError(error: Error): object {
  const common = { type: error.name, message: error.message };
  return error instanceof DeploywrightError
    ? { ...common, reason: error.reason, code: error.code }
    : { ...common, stack: framesOf(error) };
}

/** A list, as one text would have its line breaks escaped. The message is left out: it could forge a frame. */
function framesOf({ stack, message }: Error): string[] {
  const text = String(stack ?? "");
  const at = message ? text.indexOf(message) : -1;
  const lines = (at < 0 ? text : text.slice(at + message.length)).split("\n").slice(1);
  return lines.map((line) => line.trim());
}

const isError = (value: object): value is Error => Object.prototype.toString.call(value) === "[object Error]";
