import { DeploywrightError, quote } from "@deploywright/core";

/** What discovery says of a kind. */
export type Resource = { groupPath: string; plural: string; namespaced: boolean };

const API_VERSION = /^(?:[a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/i;
// The server decodes a path before it routes it, so escaping would not keep "web/status" or ".." one name.
const NOT_A_SEGMENT = /^\.{0,2}$|[/%]|\p{Surrogate}/u;

export function groupPath(apiVersion: string): string {
  if (API_VERSION.test(apiVersion)) return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const message = `apiVersion ${quote(apiVersion)} is not of the form "v1" or "apps/v1"`;
  throw new DeploywrightError("BadRequest", message, { field: "apiVersion" });
}

/** The path of a list: of one namespace, or of all. A cluster-scoped kind ignores the namespace. */
export function collectionPath({ groupPath, plural, namespaced }: Resource, namespace: string | undefined): string {
  const scope = namespaced && namespace ? `/namespaces/${segment(namespace, "metadata.namespace")}` : "";
  return `${groupPath}${scope}/${encodeURIComponent(plural)}`;
}

/** The path of the one collection that an object lives in. */
export function homePath(resource: Resource, namespace: string | undefined): string {
  if (namespace || !resource.namespaced) return collectionPath(resource, namespace);
  const field = "metadata.namespace";
  throw new DeploywrightError("Invalid", `${field} is required, since the kind is namespaced`, { field });
}

export function objectPath(resource: Resource, { namespace, name }: { namespace?: string; name?: string }): string {
  return `${homePath(resource, namespace)}/${segment(name, "metadata.name")}`;
}

/** A query string, with its `?`, of the parameters that have a value. */
export function queryString(parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  if (given.length === 0) return "";
  return `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString()}`;
}

function segment(text: unknown, field: string): string {
  if (typeof text === "string" && !NOT_A_SEGMENT.test(text)) return encodeURIComponent(text);
  const problem =
    typeof text === "string" && text
      ? `${quote(text)} may not be "." or "..", or hold "/" or "%"`
      : "must be a non-empty string";
  throw new DeploywrightError("BadRequest", `${field} ${problem}`, { field });
}
