import { printable } from "./printable.js";
import type { Violation } from "./violation.js";

const REASONS: Readonly<Record<Reason, { code: number; retryable: boolean } | undefined>> = {
  BadRequest: { code: 400, retryable: false },
  Unauthorized: { code: 401, retryable: true },
  Forbidden: { code: 403, retryable: true },
  NotFound: { code: 404, retryable: true },
  UnknownKind: { code: 404, retryable: true },
  MethodNotAllowed: { code: 405, retryable: false },
  AlreadyExists: { code: 409, retryable: true },
  Conflict: { code: 409, retryable: true },
  Terminating: { code: 409, retryable: true },
  NotOwned: { code: 409, retryable: false },
  Expired: { code: 410, retryable: true },
  RequestEntityTooLarge: { code: 413, retryable: false },
  Invalid: { code: 422, retryable: false },
  Immutable: { code: 422, retryable: false },
  RolloutFailed: { code: 422, retryable: false },
  MissingSource: { code: 424, retryable: true },
  TooManyRequests: { code: 429, retryable: true },
  InternalError: { code: 500, retryable: true },
  Corrupt: { code: 500, retryable: false },
  Unsupported: { code: 501, retryable: false },
  ServiceUnavailable: { code: 503, retryable: true },
  Timeout: { code: 504, retryable: true },
  UnknownOutcome: { code: 504, retryable: true },
};

/** Why something failed. A server may send reasons of its own, so the set is open. */
export type Reason =
  | "BadRequest"
  | "Unauthorized"
  | "Forbidden"
  | "NotFound"
  | "UnknownKind"
  | "MethodNotAllowed"
  | "AlreadyExists"
  | "Conflict"
  | "Terminating"
  | "NotOwned"
  | "Expired"
  | "RequestEntityTooLarge"
  | "Invalid"
  | "Immutable"
  | "RolloutFailed"
  | "MissingSource"
  | "TooManyRequests"
  | "InternalError"
  | "Corrupt"
  | "Unsupported"
  | "ServiceUnavailable"
  | "Timeout"
  | "UnknownOutcome"
  | (string & {});

/** What a {@link DeploywrightError} takes beyond its reason. `code` and `retryable` default by reason. */
export type ErrorDetails = {
  /** The HTTP status. Default: that of the reason, else 500. */
  readonly code?: number | undefined;
  /** Default: that of the reason, else whether `code` is 429, or 500 or more. */
  readonly retryable?: boolean | undefined;
  /** The path of the field at fault. */
  readonly field?: string | undefined;
  /** Every fault that was found in the object. */
  readonly causes?: readonly Violation[] | undefined;
  /** The error that led to this one. */
  readonly cause?: unknown;
};

/** The one error type: the left side of every Either, and the rejection of every operation. */
export class DeploywrightError extends Error {
  /** The same for every reason. */
  override readonly name = "DeploywrightError";
  /** Why it failed, for programs to branch on. The wording of `message` may change. */
  readonly reason: Reason;
  /** The HTTP status that an API server gives, or would give. */
  readonly code: number;
  /**
   * Whether the same input can succeed later. When it is false a controller gives up, unless the error is the server's
   * refusal, `NotOwned` or `Immutable`, which others can end.
   */
  readonly retryable: boolean;
  /** The path of the field at fault, where there is one. */
  declare readonly field?: string;
  /** Every fault that was found in the object, with the server's paths. The message lists only the first few. */
  declare readonly causes?: readonly Violation[];

  /**
   * Control characters in `message` are escaped. A reason of your own has the code 500, and is retryable, unless
   * `details` says otherwise.
   */
  constructor(reason: Reason, message: string, details: ErrorDetails = {}) {
    super(printable(message), details.cause === undefined ? undefined : { cause: details.cause });
    const known = Object.hasOwn(REASONS, reason) ? REASONS[reason] : undefined;
    this.reason = reason;
    this.code = details.code ?? known?.code ?? 500;
    this.retryable = details.retryable ?? known?.retryable ?? (this.code >= 500 || this.code === 429);
    if (details.field !== undefined) this.field = details.field;
    if (details.causes?.length) this.causes = details.causes;
  }
}

/** Whether `error` is a {@link DeploywrightError} with one of these reasons. */
export function hasReason(error: unknown, ...reasons: Reason[]): error is DeploywrightError {
  return error instanceof DeploywrightError && reasons.includes(error.reason);
}

/** The usual reason for an HTTP status that came without one. */
export function reasonForCode(code: number): Reason {
  const match = Object.entries(REASONS).find(([, known]) => known?.code === code);
  return match?.[0] ?? (code >= 500 ? "InternalError" : "BadRequest");
}
