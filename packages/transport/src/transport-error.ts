import { DeploywrightError } from "@deploywright/model";
import { unknownOutcome } from "@deploywright/operations";

/** A request that got no complete answer. */
export class TransportError extends Error {
  override readonly name = "TransportError";

  constructor(
    message: string,
    /** `sent`: a connection was up, so the server may have acted on the request. */
    readonly facts: { sent: boolean; timedOut?: boolean; reusedSocket?: boolean },
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
  }

  /** The error that users get. `server` reads like "etcd at http://127.0.0.1:2379". */
  explain(server: string, isWrite: boolean): DeploywrightError {
    const { message, cause, facts } = this;
    if (facts.sent && isWrite) return unknownOutcome(`no answer from ${server} (${message})`, cause);
    const what = facts.sent ? `no answer from ${server}` : `cannot reach ${server}`;
    return new DeploywrightError(facts.timedOut ? "Timeout" : "ServiceUnavailable", `${what}: ${message}`, { cause });
  }
}

/** A socket error in words. Node's AggregateError, from a name with several addresses, has only a code. */
export function describeFailure(error: unknown): string {
  const { message, code } = (error ?? {}) as { message?: unknown; code?: unknown };
  const text = typeof message === "string" ? message.trim() : String(error);
  return typeof code === "string" && !text.includes(code) ? `${code} ${text}`.trim() : text;
}
