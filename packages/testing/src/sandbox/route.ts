// From a URL's path to the resource that it names.
import { type Catalog, type Kind, type KindEntry, type KindName, kindsIn, quote } from "@deploywright/model";
import type { Subresource } from "@deploywright/store";
import { badRequest, notServed } from "./status.js";

export type Url = { readonly segments: readonly string[]; readonly query: URLSearchParams };

export type Route = {
  readonly kind: Kind;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly subresource: Subresource | undefined;
  /** It has the older spelling of a watch: `/api/v1/watch/pods`. */
  readonly isWatch: boolean;
};

/** Not `new URL`, which would resolve `..`, and read `//name` as a host. */
export function parseUrl(text: string): Url {
  const [path = "", ...rest] = text.split("?");
  if (!path.startsWith("/")) throw badRequest("the path of a request must start with /");
  try {
    const segments = path.replace(/\/$/, "").split("/").slice(1).map(decodeURIComponent);
    return { segments, query: new URLSearchParams(rest.join("?")) };
  } catch {
    throw badRequest(`the path ${quote(path)} has a malformed % escape`);
  }
}

export function servedKindOf(entry: KindEntry): Kind {
  const kind = entry.load();
  return kind.served ?? kind;
}

export const isNamespaced = (kind: Pick<Kind, "namespaced">): boolean => kind.namespaced !== false;

/** A server takes no deletecollection of Namespaces. */
export const isDeletableAtOnce = ({ apiVersion, kind }: KindName): boolean =>
  apiVersion !== "v1" || kind !== "Namespace";

export function subresourcesOf({ scale, hasStatus }: { scale?: unknown; hasStatus: boolean }): Subresource[] {
  return [...(scale ? (["scale"] as const) : []), ...(hasStatus ? (["status"] as const) : [])];
}

/** `api/v1` or `apis/apps/v1`. */
export const pathOf = (apiVersion: string): string => `${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;

/** The API version that a path starts with, and what follows it. */
export function splitVersion(segments: readonly string[]): { apiVersion: string; rest: string[] } | undefined {
  const length = segments[0] === "api" ? 2 : 3;
  const apiVersion = segments.slice(1, length).join("/");
  const isVersion = segments.length >= length && pathOf(apiVersion) === segments.slice(0, length).join("/");
  return isVersion ? { apiVersion, rest: segments.slice(length) } : undefined;
}

/** Undefined for a path that does not go past an API version, such as discovery's. */
export function routeOf(segments: readonly string[], catalog: Catalog): Route | undefined {
  const { apiVersion, rest } = splitVersion(segments) ?? {};
  if (!rest?.length) return undefined;
  if (rest.includes("")) throw notServed("the path has an empty segment");
  const isWatch = rest[0] === "watch" && rest.length > 1;
  const steps = rest.slice(isWatch ? 1 : 0);
  const find = (plural: string | undefined): KindEntry | undefined =>
    kindsIn(catalog).find((entry) => entry.plural === plural && entry.apiVersion === apiVersion);
  // `namespaces/x/status` is about the Namespace itself.
  const isScoped = steps[0] === "namespaces" && steps.length > 2 && (steps[2] !== "status" || find("status"));
  const namespace = isScoped ? steps[1] : undefined;
  const [plural = "", name, asked, ...excess] = steps.slice(isScoped ? 2 : 0);

  const entry = find(plural);
  if (!entry) throw notServed(`${quote(apiVersion!)} has no ${quote(plural)}`);
  const kind = servedKindOf(entry);
  if (isNamespaced(kind) ? name && !namespace : namespace) {
    throw notServed(`${plural} are ${namespace ? "not " : ""}in namespaces`);
  }
  const subresource = subresourcesOf(kind).find((known) => known === asked);
  if (asked !== subresource || excess.length > 0) {
    throw notServed(`the sandbox has no subresource ${quote([asked, ...excess].join("/"))} of ${plural}`);
  }
  return { kind, namespace, name, subresource, isWatch };
}
