import { DeploywrightError, type Query, type Ref } from "@deploywright/model";
import type { Clock, Lister, Watcher } from "@deploywright/operations";
import { Mirror, type MirrorListener } from "./mirror.js";

/** One user's hold on a shared mirror. The last release stops it. */
export type Subscription = { readonly mirror: Mirror; release(): void };

type Shared = { mirror: Mirror; clock: Clock; key: string; stop: AbortController };

const sharedByClient = new WeakMap<object, Set<Shared>>();

/** Joins the mirror that this client already has for the query, or starts one. */
export function subscribe(
  client: Lister & Watcher,
  query: Query,
  clock: Clock,
  listener: MirrorListener,
): Subscription {
  const pool = sharedByClient.get(client) ?? new Set();
  sharedByClient.set(client, pool);
  const bare = bareQuery(query);
  const key = JSON.stringify(bare);
  let shared = [...pool].find((other) => other.key === key && other.clock === clock);
  if (shared === undefined) {
    const started = (shared = { mirror: new Mirror(client, bare, clock), clock, key, stop: new AbortController() });
    pool.add(started);
    // The caller holds its subscription before it hears anything.
    void Promise.resolve().then(() => started.mirror.run(started.stop.signal));
  }
  const held = shared;
  held.mirror.listeners.add(listener);
  return {
    mirror: held.mirror,
    release() {
      if (!held.mirror.listeners.delete(listener) || held.mirror.listeners.size > 0) return;
      pool.delete(held);
      held.stop.abort();
    },
  };
}

/** Every running mirror of this client whose kind and namespace cover the subject, whoever it runs for. */
export function mirrorsCovering(client: object, subject: Omit<Ref, "name">): Mirror[] {
  return [...(sharedByClient.get(client) ?? [])]
    .map(({ mirror }) => mirror)
    .filter(({ query }) => covers(query, subject));
}

export function covers(query: Query, { apiVersion, kind, namespace }: Omit<Ref, "name">): boolean {
  return query.kind === kind && query.apiVersion === apiVersion && (!query.namespace || query.namespace === namespace);
}

function bareQuery({ apiVersion, kind, namespace, labelSelector, fieldSelector }: Query): Query {
  return {
    apiVersion,
    kind,
    ...(namespace && { namespace }),
    ...(labelSelector && { labelSelector }),
    ...(fieldSelector && { fieldSelector }),
  };
}

/** Throws unless the client can feed a mirror. */
export function assertCanMirror(client: Partial<Lister & Watcher> | undefined, user: string): void {
  if (typeof client?.list === "function" && typeof client.watch === "function") return;
  throw new DeploywrightError("BadRequest", `${user}: client needs the methods list and watch.`, { field: "client" });
}

/** Throws unless the query names a kind. */
export function assertQuery(query: Partial<Query> | undefined, user: string, field: string): void {
  if ([query?.apiVersion, query?.kind].every((part) => typeof part === "string" && part !== "")) return;
  const message = `${user}: ${field} needs an apiVersion and a kind, such as { apiVersion: "apps/v1", kind: "Deployment" }.`;
  throw new DeploywrightError("BadRequest", message, { field });
}
