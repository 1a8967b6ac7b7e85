import { DeploywrightError } from "@deploywright/model";
import { checkedSegment } from "@deploywright/operations";

/** What discovery says of a kind. */
export type Resource = { groupPath: string; plural: string; namespaced: boolean; subresources: string[] };

export function groupPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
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

export function objectPath(
  resource: Resource,
  { namespace, name }: { namespace?: string; name?: string },
  subresource?: string,
): string {
  const path = `${homePath(resource, namespace)}/${segment(name, "metadata.name")}`;
  return subresource ? `${path}/${subresource}` : path;
}

/** A query string, with its `?`, of the parameters that have a value. */
export function queryString(parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  if (given.length === 0) return "";
  return `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString()}`;
}

const segment = (text: unknown, field: string): string => encodeURIComponent(checkedSegment(text, field));
