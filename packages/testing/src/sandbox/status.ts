// An error as the Status that Kubernetes' clients branch on.
import { DeploywrightError, groupOf, type Kind, quote } from "@deploywright/model";

/** What a request is about, as far as it has been read. */
export type Subject = { readonly kind: Kind; readonly name?: string | undefined };

export type Status = {
  readonly kind: "Status";
  readonly apiVersion: "v1";
  readonly metadata: object;
  readonly status: "Success" | "Failure";
  readonly message?: string;
  readonly reason?: string;
  readonly details?: object | undefined;
  readonly code: number;
};

const HEAD = { kind: "Status", apiVersion: "v1", metadata: {} } as const;
/** Our reasons that a server has another word for. */
const SERVER_REASONS = new Map([
  ["UnknownKind", "NotFound"],
  ["UnknownOutcome", "Timeout"],
  ["Immutable", "Invalid"],
]);
const STALE = "the object has been modified; please apply your changes to the latest version and try again";

export const badRequest = (message: string): DeploywrightError => new DeploywrightError("BadRequest", message);

export function invalid(field: string, message: string, reason = "FieldValueForbidden"): DeploywrightError {
  return new DeploywrightError("Invalid", `${field} ${message}`, { field, causes: [{ field, reason, message }] });
}

/** For a URL that leads nowhere. Its Status names no object, which is how clients tell the two apart. */
export const notServed = (why: string): DeploywrightError =>
  new DeploywrightError("UnknownKind", `the server could not find the requested resource: ${why}`);

export function successOf({ kind, name }: Subject, uid: string | undefined): Status {
  const details = { name, group: groupOf(kind.apiVersion) || undefined, kind: kind.plural, uid };
  return { ...HEAD, status: "Success", details, code: 200 };
}

export function failureOf(thrown: unknown, subject?: Subject): Status {
  const error =
    thrown instanceof DeploywrightError
      ? thrown
      : new DeploywrightError("InternalError", `Internal error occurred: ${(thrown as Error)?.message ?? thrown}`);
  const about = error.reason === "UnknownKind" ? undefined : subject;
  return {
    ...HEAD,
    status: "Failure",
    message: about ? messageOf(error, about) : error.message,
    reason: SERVER_REASONS.get(error.reason) ?? error.reason,
    details: detailsOf(error, about),
    code: Number.isInteger(error.code) && error.code >= 400 && error.code < 600 ? error.code : 500,
  };
}

function detailsOf({ code, message, field = "", causes }: DeploywrightError, subject?: Subject): object | undefined {
  const isInvalid = code === 422;
  // Of a 422 with details, kubectl prints the causes alone.
  if (isInvalid && !causes && !field) return undefined;
  const start = message.indexOf(`: ${field} `);
  const problem = start < 0 ? message : message.slice(start + `: ${field} `.length);
  const details = {
    name: subject?.name,
    group: (subject && groupOf(subject.kind.apiVersion)) || undefined,
    kind: isInvalid ? subject?.kind.kind : subject?.kind.plural,
    causes: causes ?? (isInvalid ? [{ reason: "FieldValueInvalid", message: problem, field }] : undefined),
  };
  return subject || details.causes ? details : undefined;
}

/** Scripts and controllers match on these three sentences, so they are the server's. All others stay the store's. */
function messageOf({ reason, message }: DeploywrightError, { kind, name = "" }: Subject): string {
  const group = groupOf(kind.apiVersion);
  const object = `${kind.plural}${group && `.${group}`} ${quote(name)}`;
  if (reason === "NotFound" && message.endsWith(": not found")) return `${object} not found`;
  if (reason === "AlreadyExists" && message.endsWith(": already exists")) return `${object} already exists`;
  const isStale = reason === "Conflict" && message.includes("has been modified");
  return isStale ? `Operation cannot be fulfilled on ${object}: ${STALE}` : message;
}
