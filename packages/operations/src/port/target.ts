import { DeploywrightError, describeRef, isObject, quote } from "@deploywright/model";

/** What a request to an API server is about: an object, or without a name a set of them. */
export type Target = { apiVersion: string; kind: string; namespace?: string; name?: string };

const API_VERSION = /^(?:[a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/i;
// The server decodes a path before it routes it, so escaping would not keep "web/status" or ".." one name.
const NOT_A_SEGMENT = /^\.{0,2}$|[/%]|\p{Surrogate}/u;

/** Checks that a caller's ref, query or object has a kind, and an apiVersion that can stand in a URL. */
export function assertTarget(target: unknown): asserts target is Target {
  const { apiVersion, kind } = isObject(target) ? target : {};
  if (typeof kind !== "string" || kind === "") {
    throw new DeploywrightError("BadRequest", "expected an object with a kind", { field: "kind" });
  }
  if (typeof apiVersion !== "string" || !API_VERSION.test(apiVersion)) {
    const message = `${quote(kind)} needs an apiVersion of the form "v1" or "apps/v1"`;
    throw new DeploywrightError("BadRequest", message, { field: "apiVersion" });
  }
}

/** A name or namespace that stays one segment of a URL's path once it is escaped. */
export function checkedSegment(text: unknown, field: string): string {
  if (typeof text === "string" && !NOT_A_SEGMENT.test(text)) return text;
  const problem =
    typeof text === "string" && text
      ? `${quote(text)} may not be "." or "..", or hold "/" or "%"`
      : "must be a non-empty string";
  throw new DeploywrightError("BadRequest", `${field} ${problem}`, { field });
}

export function describeTarget({ kind, namespace, name }: Target): string {
  return describeRef({ kind, namespace, name: name ?? "*" });
}

/** The same error, with a message that starts by naming its object. */
export function aboutTarget(target: Target, error: DeploywrightError): DeploywrightError {
  return new DeploywrightError(error.reason, `${describeTarget(target)}: ${error.message}`, error);
}

export function unknownKind({ apiVersion, kind }: Target): DeploywrightError {
  const message = `the server has no kind ${quote(kind)} in ${quote(apiVersion)}. Check the spelling, or install its CustomResourceDefinition.`;
  return new DeploywrightError("UnknownKind", message);
}
