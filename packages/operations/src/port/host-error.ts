import {
  DeploywrightError,
  describeRef,
  getIn,
  isObject,
  type JsonObject,
  parseJson,
  printable,
  type Reason,
  reasonForCode,
  redactError,
  type Ref,
  type Violation,
} from "@deploywright/model";

/** The call that failed. It decides what a bare 409 means. */
export type Verb = "get" | "create" | "update" | "patch" | "delete" | "list" | "watch";

// A gateway's word that it gave up on a request, or got one meant for another host. The next may well pass.
const PASSING: Readonly<Record<number, Reason>> = { 408: "Timeout", 421: "ServiceUnavailable" };

/** A host's error as ours, if it has an HTTP code or a Status body; otherwise the error itself. */
export function understandError(error: unknown, verb: Verb, subject?: Omit<Ref, "apiVersion">): unknown {
  if (error instanceof DeploywrightError || !isObject(error)) return error;
  const status = [error, error.body, getIn(error, ["response", "body"]), getIn(error, ["response", "data"])]
    .map(parseStatus)
    .find((found) => found !== undefined);
  const code = [status?.code, error.code, error.statusCode].find(isHttpError);
  if (code === undefined) return error;

  const bareReason = code === 409 ? (verb === "create" ? "AlreadyExists" : "Conflict") : reasonForCode(code);
  const reason = text(status?.reason) ?? PASSING[code] ?? bareReason;
  const detail = text(status?.message) ?? text(error.message) ?? `${verb} failed with HTTP ${code}`;
  const causes = causesOf(status);
  const field = text(causes?.[0]?.field);
  const retryable = code in PASSING ? true : undefined;
  const message = subject ? `${describeRef(subject)}: ${detail}` : detail;
  return new DeploywrightError(reason, message, { code, retryable, field, causes, cause: error });
}

function causesOf(status: JsonObject | undefined): Violation[] | undefined {
  const causes = getIn(status, ["details", "causes"]);
  if (!Array.isArray(causes) || causes.length === 0) return undefined;
  return causes.map((cause) => {
    const part = (key: string): string => text(getIn(cause, [key])) ?? "";
    return { field: part("field"), reason: part("reason"), message: printable(part("message")) };
  });
}

/**
 * Runs one call to a host, and rejects with its error as {@link understandError} reads it.
 * If `object`, which the call is about, is a Secret, the error holds none of its values.
 */
export async function callHost<T>(
  verb: Verb,
  subject: Omit<Ref, "apiVersion"> | undefined,
  call: () => Promise<T>,
  object?: unknown,
): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw redactError(understandError(error, verb, subject), object);
  }
}

function parseStatus(body: unknown): JsonObject | undefined {
  const parsed = typeof body === "string" ? parseJson(body) : body;
  if (!isObject(parsed)) return undefined;
  return parsed.kind === "Status" || parsed.status === "Failure" || ("reason" in parsed && "code" in parsed)
    ? parsed
    : undefined;
}

const isHttpError = (code: unknown): code is number => typeof code === "number" && code >= 400 && code <= 599;
const text = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined);
