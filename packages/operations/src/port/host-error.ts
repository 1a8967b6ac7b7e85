import {
  DeploywrightError,
  describeRef,
  getIn,
  isObject,
  type JsonObject,
  reasonForCode,
  type Ref,
} from "@deploywright/model";

/** The call that failed. It decides what a bare 409 means. */
export type Verb = "get" | "create" | "update" | "delete" | "list" | "watch";

/** A host's error as ours, if it has an HTTP code or a Status body; otherwise the error itself. */
export function understandError(error: unknown, verb: Verb, subject?: Omit<Ref, "apiVersion">): unknown {
  if (error instanceof DeploywrightError || !isObject(error)) return error;
  const status = [error, error.body, getIn(error, ["response", "body"]), getIn(error, ["response", "data"])]
    .map(parseStatus)
    .find((found) => found !== undefined);
  const code = [status?.code, error.code, error.statusCode].find(isHttpError);
  if (code === undefined) return error;

  const bareReason = code === 409 ? (verb === "create" ? "AlreadyExists" : "Conflict") : reasonForCode(code);
  const reason = text(status?.reason) ?? bareReason;
  const detail = text(status?.message) ?? text(error.message) ?? `${verb} failed with HTTP ${code}`;
  const causes = getIn(status, ["details", "causes"]);
  const field = Array.isArray(causes) ? text(getIn(causes[0], ["field"])) : undefined;
  const message = subject ? `${describeRef(subject)}: ${detail}` : detail;
  return new DeploywrightError(reason, message, { code, field, cause: error });
}

/** Runs one call to a host, and rejects with its error as {@link understandError} reads it. */
export async function callHost<T>(
  verb: Verb,
  subject: Omit<Ref, "apiVersion"> | undefined,
  call: () => Promise<T>,
): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw understandError(error, verb, subject);
  }
}

function parseStatus(body: unknown): JsonObject | undefined {
  if (typeof body !== "string") {
    const isStatus =
      isObject(body) && (body.kind === "Status" || body.status === "Failure" || ("reason" in body && "code" in body));
    return isStatus ? body : undefined;
  }
  try {
    const parsed: unknown = JSON.parse(body);
    return isObject(parsed) ? parseStatus(parsed) : undefined;
  } catch {
    return undefined;
  }
}

const isHttpError = (code: unknown): code is number => typeof code === "number" && code >= 400 && code <= 599;
const text = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined);
