import { type KubeObject, type OptionChecker, printable, type Query, type Ref } from "@deploywright/model";
import type { Lister, Watcher } from "@deploywright/operations";
import { copyOut } from "../cache/copy.js";
import type { CacheChange } from "../cache/store.js";

/** One change that an informer saw. A DELETED carries the object's last known state. */
export type InformerEvent<T = KubeObject> =
  { type: "ADDED" | "DELETED"; object: T; previous?: undefined } | { type: "MODIFIED"; object: T; previous: T };

/**
 * What to watch: a query, and how to follow it.
 *
 * @example
 * const routes: WatchQuery = { apiVersion: "route.openshift.io/v1", kind: "Route", namespaces: ["a", "b"], optional: true };
 */
export type WatchQuery<T = KubeObject> = Query & {
  /** Several namespaces, in place of `namespace`. Each gets a watch of its own, so a Role in each is enough. */
  readonly namespaces?: readonly string[] | undefined;
  /**
   * The kind need not be installed. While it is not, it has no objects and counts as synced, and the server is asked
   * again every few seconds. When it comes or goes, a controller reconciles all of its objects.
   */
  readonly optional?: boolean | undefined;
  /**
   * Whether a change wakes anything, or reaches an informer's handlers. The cache takes it either way. The first list
   * and a resync come as ADDED. One that throws is reported, and counts as true.
   */
  predicate?(event: InformerEvent<T>): boolean;
  /**
   * What the cache keeps of each object, to save memory. Its name, uid, version, owners, finalizers and deletion time
   * always stay. Predicates, maps, indexes and an informer's readers see the result. `reconcile` and `context.client`
   * never do, since writing a trimmed object back would lose the rest: they read that kind from the server.
   */
  transform?(this: void, object: T): object;
};

/** What one list and watch are for. Users of equal ones share them. */
export type WatchSpec = Pick<WatchQuery, "optional" | "transform"> & { readonly query: Query };

/** The spec for each namespace of a query. */
export function specsOf(watched: WatchQuery): WatchSpec[] {
  const { apiVersion, kind, labelSelector, fieldSelector, optional = false, transform } = watched;
  return [...new Set(watched.namespaces ?? [watched.namespace])].map((namespace) => {
    const query: Query = { apiVersion, kind };
    if (namespace) query.namespace = namespace;
    if (labelSelector) query.labelSelector = labelSelector;
    if (fieldSelector) query.fieldSelector = fieldSelector;
    return { query, optional, transform };
  });
}

/** Whether a query's kind and namespace take in the subject's. */
export function covers(query: Query, subject: Omit<Ref, "name">): boolean {
  return isSameKind(query, subject) && (!query.namespace || query.namespace === subject.namespace);
}

export function isSameKind(a: Omit<Ref, "name">, b: Omit<Ref, "name">): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}

/** A query as messages name it: `Deployment (apps/v1) in namespace prod`. */
export function describeQuery({ apiVersion, kind, namespace, namespaces }: WatchQuery<never>): string {
  const where = namespaces?.join(", ") ?? namespace;
  return printable(`${kind} (${apiVersion}) in ${where ? `namespace ${where}` : "all namespaces"}`);
}

/** A change as users get it. Each object is copied only if they look at it. */
export function eventOf<T>({ type, object, previous }: CacheChange): InformerEvent<T> {
  let objectCopy: T | undefined;
  let previousCopy: T | undefined;
  if (previous === undefined) {
    return {
      type,
      get object() {
        return (objectCopy ??= copyOut<T>(object));
      },
    };
  }
  return {
    type,
    get object() {
      return (objectCopy ??= copyOut<T>(object));
    },
    get previous() {
      return (previousCopy ??= copyOut<T>(previous));
    },
  };
}

/** Throws unless the client can list and watch. */
export function checkWatcher(check: OptionChecker, client: Partial<Lister & Watcher> | undefined): void {
  if (typeof client?.list !== "function" || typeof client.watch !== "function")
    throw check.error("client", "needs the methods list and watch.");
}

/** Throws unless the query can be watched. */
export function checkQuery(check: OptionChecker, field: string, query: Partial<WatchQuery<never>> | undefined): void {
  const { apiVersion, kind, namespace, namespaces, optional, predicate, transform } = query ?? {};
  if (!isText(apiVersion) || !isText(kind))
    throw check.error(field, 'needs an apiVersion and a kind, such as { apiVersion: "apps/v1", kind: "Deployment" }.');
  check.ofType("boolean", { [`${field}.optional`]: optional });
  check.ofType("function", { [`${field}.predicate`]: predicate, [`${field}.transform`]: transform });
  if (namespaces === undefined) return;
  // An empty list, or an empty name, must not pass for "everywhere".
  if (!Array.isArray(namespaces) || namespaces.length === 0 || !namespaces.every(isText))
    throw check.error(`${field}.namespaces`, "must be a list of one or more names. Leave it out to watch them all.");
  if (namespace) throw check.error(`${field}.namespaces`, "takes the place of namespace. Give only one of them.");
}

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";
