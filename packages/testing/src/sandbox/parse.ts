// From an HTTP request about a resource to what the store is asked. It is pure, and throws only DeploywrightErrors.
import { DeploywrightError, getIn, isObject, printable, type Query, quote, type Ref } from "@deploywright/model";
import type { Propagation } from "@deploywright/operations";
import type { DeleteRequest, GetRequest, ListRequest, WriteRequest } from "@deploywright/store";
import { parseBody, patchTypeOf } from "./media.js";
import { isDeletableAtOnce, isNamespaced, type Route } from "./route.js";
import { badRequest, invalid } from "./status.js";

export type Incoming = {
  readonly method: string;
  readonly query: URLSearchParams;
  readonly contentType: string | undefined;
  readonly userAgent: string | undefined;
  readonly body: string;
};

/** A list may demand a state that is no older than some revision. */
export type List = ListRequest & { readonly notOlderThan: number };

export type Watch = {
  readonly verb: "watch";
  readonly target: Query;
  readonly resourceVersion: string | undefined;
  readonly timeoutSeconds: number;
  readonly bookmarks: boolean;
  readonly sendInitialEvents: boolean | undefined;
};

export type DeleteCollection = Omit<DeleteRequest, "verb" | "target"> & {
  readonly verb: "deletecollection";
  readonly target: Query;
  /** With a limit, only that page is deleted. */
  readonly page: Pick<ListRequest, "limit" | "continue">;
};

export type Operation = GetRequest | List | Watch | WriteRequest | DeleteRequest | DeleteCollection;

const LONGEST_MANAGER = 128;

export function parseRequest(route: Route, incoming: Incoming): Operation {
  const { kind, namespace, name, subresource } = route;
  const { method, query } = incoming;
  const home = { apiVersion: kind.apiVersion, kind: kind.kind, ...(namespace && { namespace }) };
  const selectors = { labelSelector: text(query, "labelSelector"), fieldSelector: text(query, "fieldSelector") };
  const collection = { ...home, ...selectors } as Query;

  if (route.isWatch) {
    const fieldSelector = name ? `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` : selectors.fieldSelector;
    if (method === "GET" && !subresource) return parseWatch({ ...collection, fieldSelector } as Query, query);
  } else if (name) {
    const target = { ...home, name };
    if (method === "GET") return { verb: "get", target, subresource };
    if (method === "PUT") return { verb: "update", target, subresource, ...parseWrite(incoming) };
    if (method === "PATCH") return parsePatch(target, route, incoming);
    if (method === "DELETE" && !subresource) return { verb: "delete", target, ...parseDelete(incoming) };
  } else if (method === "GET") {
    return flag(query, "watch") ? parseWatch(collection, query) : parseList(collection, query);
  } else if (namespace || !isNamespaced(kind)) {
    if (method === "POST") return { verb: "create", target: home, ...parseWrite(incoming) };
    if (method === "DELETE" && isDeletableAtOnce(kind))
      return { verb: "deletecollection", target: collection, page: parsePage(query), ...parseDelete(incoming) };
  }
  throw methodNotAllowed(method);
}

export const methodNotAllowed = (method: string): DeploywrightError =>
  new DeploywrightError("MethodNotAllowed", `the server does not allow ${quote(method)} on the requested resource`);

function parsePage(query: URLSearchParams): { limit: number; continue: string | undefined } {
  return { limit: integer(query, "limit"), continue: text(query, "continue") };
}

function parseList(target: Query, query: URLSearchParams): List {
  const { limit, continue: token } = parsePage(query);
  const revision = revisionIn(query);
  const match = text(query, "resourceVersionMatch");
  if (query.has("sendInitialEvents")) throw invalid("sendInitialEvents", "is only for a watch");
  if (token && revision) throw badRequest("a list that continues must not state a resourceVersion");
  if (match && match !== "Exact" && match !== "NotOlderThan")
    throw invalid("resourceVersionMatch", "must be Exact or NotOlderThan");
  if (match && (match === "Exact" ? !revision : !text(query, "resourceVersion")))
    throw invalid("resourceVersionMatch", "needs a resourceVersion, which for Exact is not 0");
  // Without a match, a limit is what makes a version exact.
  const isExact = revision > 0 && (match ? match === "Exact" : limit > 0);
  const resourceVersion = isExact ? String(revision) : undefined;
  return { verb: "list", target, limit, continue: token, resourceVersion, notOlderThan: revision };
}

function parseWatch(target: Query, query: URLSearchParams): Watch {
  const sendInitialEvents = flag(query, "sendInitialEvents");
  if (text(query, "resourceVersionMatch") !== (sendInitialEvents === undefined ? undefined : "NotOlderThan"))
    throw invalid("resourceVersionMatch", "must be NotOlderThan with sendInitialEvents, and left out without it");
  const revision = revisionIn(query);
  return {
    verb: "watch",
    target,
    resourceVersion: revision ? String(revision) : undefined,
    timeoutSeconds: integer(query, "timeoutSeconds"),
    bookmarks: flag(query, "allowWatchBookmarks") ?? false,
    sendInitialEvents,
  };
}

type WriteFields = Pick<WriteRequest, "body" | "fieldManager" | "fieldValidation" | "dryRun">;

function parseWrite({ method, query, contentType, userAgent = "", body }: Incoming): WriteFields {
  const program = printable(userAgent.split("/", 1)[0]!).replace(/\p{C}/gu, "").slice(0, LONGEST_MANAGER);
  return {
    body: parseBody(body, contentType, method === "PATCH"),
    fieldManager: text(query, "fieldManager") ?? (program || "unknown"),
    // The store judges the value.
    fieldValidation: text(query, "fieldValidation") as WriteRequest["fieldValidation"],
    dryRun: isDryRun(query.getAll("dryRun")),
  };
}

function parsePatch(target: Ref, { subresource }: Route, incoming: Incoming): WriteRequest {
  const type = patchTypeOf(incoming.contentType);
  if (type === "apply" && !text(incoming.query, "fieldManager"))
    throw invalid("fieldManager", "is required for an apply patch", "FieldValueRequired");
  return { verb: "patch", target, subresource, type, force: flag(incoming.query, "force"), ...parseWrite(incoming) };
}

/** DeleteOptions come as the body, or else as parameters. */
function parseDelete({ query, contentType, body }: Incoming): Omit<DeleteRequest, "verb" | "target"> {
  const options = body
    ? (parseBody(body, contentType) ?? {})
    : {
        propagationPolicy: text(query, "propagationPolicy"),
        orphanDependents: flag(query, "orphanDependents"),
        preconditions: { uid: text(query, "uid"), resourceVersion: text(query, "resourceVersion") },
      };
  if (!isObject(options)) throw badRequest("the body of a delete must be DeleteOptions");
  const option = <T>(fits: (value: unknown) => value is T, ...path: string[]): T | undefined => {
    const value = getIn(options, path) ?? undefined;
    if (value === undefined || fits(value)) return value;
    throw badRequest(`${path.join(".")} of DeleteOptions has the wrong type`);
  };
  const isText = (value: unknown): value is string => typeof value === "string";
  const policy = option(isText, "propagationPolicy") as Propagation | undefined;
  const orphans = option((value) => typeof value === "boolean", "orphanDependents");
  if (policy && orphans !== undefined) throw invalid("propagationPolicy", "cannot be set beside orphanDependents");
  option(isObject, "preconditions");
  return {
    uid: option(isText, "preconditions", "uid"),
    resourceVersion: option(isText, "preconditions", "resourceVersion"),
    propagation: orphans === undefined ? policy : orphans ? "Orphan" : "Background",
    dryRun: isDryRun([...(option(Array.isArray, "dryRun") ?? []), ...query.getAll("dryRun")]),
  };
}

function isDryRun(values: readonly unknown[]): boolean {
  if (values.some((value) => value !== "All")) throw invalid("dryRun", "must be All", "FieldValueNotSupported");
  return values.length > 0;
}

const text = (query: URLSearchParams, name: string): string | undefined => query.get(name) || undefined;

/** To a server, all but `false` and `0` is true. */
function flag(query: URLSearchParams, name: string): boolean | undefined {
  const value = query.get(name);
  return value === null ? undefined : !/^(?:0|false)$/i.test(value);
}

function integer(query: URLSearchParams, name: string): number {
  const value = text(query, name) ?? "0";
  if (!/^[+-]?\d{1,19}$/.test(value)) throw badRequest(`${name} must be a whole number, not ${quote(value)}`);
  return Number(value);
}

function revisionIn(query: URLSearchParams): number {
  const revision = integer(query, "resourceVersion");
  if (revision < 0) throw badRequest("resourceVersion is not one that this server gave out");
  return revision;
}
