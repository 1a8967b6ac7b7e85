// From a request to the code that answers it: the kind is resolved and the caller is authorized once, here.
import {
  DeploywrightError,
  getIn,
  isRight,
  kindOfObject,
  parseFieldSelector,
  type Query,
  quote,
  type Ref,
} from "@deploywright/model";
import { authorize } from "./context/authorize.js";
import type { Attributes } from "./context/hooks.js";
import type { Answer, ListRequest, PutRequest, Request, WatchRequest } from "./context/request.js";
import type { Store } from "./context/store.js";
import { getObject } from "./read/get.js";
import { listObjects } from "./read/list.js";
import { scaleKind } from "./read/scale.js";
import { resolveNew, resolveQuery, resolveRef, type Target } from "./storage/target.js";
import { deleteObject } from "./write/delete.js";
import { writeObject } from "./write/pipeline.js";

export async function dispatch(store: Store, request: Request): Promise<Answer> {
  if (request.verb === "list") return { page: await listObjects(store, await openQuery(store, request), request) };
  const { verb } = request;
  const ref = verb === "create" || verb === "update" ? refOfPut(store, request) : (request.target as Ref);
  const target = verb === "create" ? resolveNew(store, ref) : await resolveRef(store, ref);
  const subresource = verb === "delete" ? undefined : request.subresource;
  if (subresource !== undefined && (verb === "create" || (subresource !== "status" && subresource !== "scale"))) {
    const message = `there is no ${verb} of the subresource ${quote(String(subresource))}`;
    throw new DeploywrightError("BadRequest", message, { field: "subresource" });
  }
  const { namespace, name } = target.subject;
  await authorize(store, target.kind, {
    verb: judgedVerb(request),
    subresource,
    namespace,
    name: verb === "create" ? undefined : name,
  });
  if (request.verb === "get") return getObject(store, target, subresource);
  return request.verb === "delete" ? deleteObject(store, target, request) : writeObject(store, target, request);
}

/** Resolves and authorizes a list or a watch. To RBAC, one that selects a name is about that object. */
export async function openQuery(store: Store, request: ListRequest | WatchRequest): Promise<Target<Query>> {
  const target = resolveQuery(store, request.target);
  const { namespace, fieldSelector = "" } = target.subject;
  const terms = parseFieldSelector(fieldSelector);
  const selected = isRight(terms)
    ? terms.right.find(({ field, operator }) => field === "metadata.name" && operator !== "!=")
    : undefined;
  await authorize(store, target.kind, { verb: judgedVerb(request), namespace, name: selected?.value });
  return target;
}

const judgedVerb = (request: Request | WatchRequest): Attributes["verb"] =>
  ("stepOf" in request && request.stepOf) || request.verb;

/** What a create or update is about. A name or namespace that is no text is for the decoder to refuse. */
function refOfPut({ served }: Store, { body, target, subresource }: PutRequest): Ref {
  const text = (...path: string[]): string | undefined => {
    const value = getIn(body, path);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const name = target?.name ?? text("metadata", "name") ?? "";
  if (!target) {
    kindOfObject(served.catalog, body, "BadRequest");
    return { apiVersion: text("apiVersion")!, kind: text("kind")!, namespace: text("metadata", "namespace"), name };
  }
  const expected = subresource === "scale" ? scaleKind() : target;
  for (const field of ["apiVersion", "kind"] as const) {
    if ((text(field) ?? expected[field]) === expected[field]) continue;
    throw new DeploywrightError("BadRequest", `${field} must be ${quote(expected[field])}, as in the request`, {
      field,
    });
  }
  return { ...target, name };
}
