import { DeploywrightError, getIn, type JsonObject, type KubeObject, type Query } from "@deploywright/model";
import {
  describeTarget,
  type ListOptions,
  onlyControlled,
  type Page,
  PARSER,
  type ParserOffer,
} from "@deploywright/operations";
import type { Api } from "./api.js";
import { collectionPath, queryString } from "./paths.js";

/** One page of a list. */
export async function list(api: Api, query: Query, options: ListOptions & ParserOffer = {}): Promise<Page> {
  const { signal, [PARSER]: parse } = options;
  const { body } = await api.call({ verb: "list", target: query, signal, parse }, (resource) => {
    const { labelSelector, fieldSelector } = query;
    const { limit, resourceVersion } = options;
    // A token names its own snapshot, and "0" means any.
    const isExact = !options.continue && resourceVersion && resourceVersion !== "0";
    const snapshot = isExact ? { resourceVersion, resourceVersionMatch: "Exact" } : { continue: options.continue };
    const parameters = queryString({ labelSelector, fieldSelector, limit, ...snapshot });
    return { method: "GET", path: collectionPath(resource, query.namespace) + parameters };
  });
  // Go writes an empty list as null.
  const found = body?.items === null ? [] : body?.items;
  if (!Array.isArray(found)) {
    throw new DeploywrightError("InternalError", `${describeTarget(query)}: the server's reply is not a list`);
  }
  const { apiVersion, kind } = query;
  // The items of a built-in kind do not say what they are.
  const items = (found as JsonObject[]).map((item) => ({ apiVersion, kind, ...item }) as KubeObject);
  const metadata = (getIn(body, ["metadata"]) ?? {}) as { resourceVersion?: string; continue?: string };
  const page = { items, resourceVersion: metadata.resourceVersion ?? "" };
  return onlyControlled(metadata.continue ? { ...page, continue: metadata.continue } : page, options);
}
