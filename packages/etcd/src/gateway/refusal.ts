import { DeploywrightError, isObject, type Reason } from "@deploywright/model";
import { unknownOutcome } from "@deploywright/operations";

const CHECK_AUTH = "Check `auth`.";
const LONGEST_QUOTED_BODY = 200;

/** What etcd says when it has not acted on a request, and the way out. Its gRPC codes are too coarse to tell. */
const REFUSALS: readonly (readonly [RegExp, Reason, string])[] = [
  [/has been compacted|future revision/, "Expired", "List again."],
  [
    /request is too large|larger than max/,
    "RequestEntityTooLarge",
    "Split the object, or raise etcd's --max-request-bytes.",
  ],
  [/too many operations/, "RequestEntityTooLarge", "Give the object fewer owners, or raise etcd's --max-txn-ops."],
  [/invalid auth token|revision of auth store is old|user name is empty/, "Unauthorized", CHECK_AUTH],
  [/authentication failed|authentication is not enabled/, "Unauthorized", CHECK_AUTH],
  [/CommonName of client/, "Unauthorized", "Use a client certificate without a common name, and `auth`."],
  [/permission denied/, "Forbidden", "Check `auth`, and that its user may read and write under the prefix."],
  [/too many requests/, "TooManyRequests", ""],
  [/no leader|not supported for learner/, "ServiceUnavailable", ""],
];

/** The error in a reply. Unless etcd clearly refused a write, it may yet apply it. */
export function refusalOf(server: string, status: number, body: unknown, isWrite: boolean): DeploywrightError {
  const detail = messageIn(body).trim().slice(0, LONGEST_QUOTED_BODY);
  const said = `${server} answered ${detail === "" ? `HTTP ${status}` : `"${detail}"`}`;
  const known = REFUSALS.find(([pattern]) => pattern.test(detail));
  if (known) return new DeploywrightError(known[1], `${said}. ${known[2]}`.trim());
  if (detail.includes("database space exceeded")) {
    // The write that crosses the quota gets this answer although it is applied.
    const why = `${said}. Compact and defragment etcd, then disarm its alarm`;
    return isWrite ? unknownOutcome(why) : new DeploywrightError("InternalError", why);
  }
  if (status >= 300 && status < 500 && status !== 408 && status !== 499) {
    return new DeploywrightError(
      "InternalError",
      `${said}. Is this the client URL of etcd 3.4 or later, with its gRPC gateway on?`,
    );
  }
  return isWrite ? unknownOutcome(said) : new DeploywrightError("ServiceUnavailable", said);
}

function messageIn(body: unknown): string {
  if (!isObject(body)) return typeof body === "string" ? body : "";
  return messageIn(body.message ?? body.error);
}
