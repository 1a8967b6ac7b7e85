import { equal, type Ref } from "@deploywright/model";
import { checkedController, type Lister, type Watcher } from "@deploywright/operations";
import { covers, type WatchSpec } from "./query.js";
import { Reflector, type ReflectorListener, type WatchHost } from "./reflector.js";

/** One user's hold on a shared reflector. The last release stops it. */
export type Subscription = { readonly reflector: Reflector; release(): void };

type Reader = Lister & Watcher;
/** The running reflectors of clients that read alike, each with the means to stop it. */
type Pool = Map<Reflector, AbortController>;

const poolByClient = new WeakMap<Reader, Pool>();
const poolsByWatch = new WeakMap<Reader["watch"], { client: Reader; pool: Pool }[]>();

/** Joins the reflector that this client already has for the spec, or starts one. */
export function subscribe(host: WatchHost, spec: WatchSpec, listener: ReflectorListener): Subscription {
  const pool = poolOf(host.client);
  const reflector =
    [...pool.keys()].find((other) => other.host.clock === host.clock && isSameSpec(other.spec, spec)) ??
    start(pool, new Reflector(host, spec));
  reflector.listeners.add(listener);
  return {
    reflector,
    release() {
      if (!reflector.listeners.delete(listener) || reflector.listeners.size > 0) return;
      pool.get(reflector)?.abort();
      pool.delete(reflector);
    },
  };
}

/** Every running reflector of this client that covers the subject, whoever it runs for. */
export function reflectorsCovering(client: Reader, subject: Omit<Ref, "name">): Reflector[] {
  return [...poolOf(client).keys()].filter(({ query }) => covers(query, subject));
}

function start(pool: Pool, reflector: Reflector): Reflector {
  const stop = checkedController(() => reflector.listeners.forEach((listener) => listener.beforeRequest?.()));
  pool.set(reflector, stop);
  // The caller holds its subscription before it hears anything.
  void Promise.resolve().then(() => reflector.run(stop.signal));
  return reflector;
}

function isSameSpec(a: WatchSpec, b: WatchSpec): boolean {
  return a.transform === b.transform && !a.optional === !b.optional && equal(a.query, b.query);
}

/** A wrapper such as `{ ...client, update }` shares the caches of the client inside it. */
function poolOf(client: Reader): Pool {
  let pool = poolByClient.get(client);
  if (pool !== undefined) return pool;
  // An inherited method is the same for every instance of a class, whichever server it talks to.
  const watch = Object.getOwnPropertyDescriptor(client, "watch")?.value as Watcher["watch"] | undefined;
  const candidates = watch && (poolsByWatch.get(watch) ?? []);
  pool = candidates?.find((other) => readsAlike(other.client, client))?.pool;
  if (pool === undefined) {
    pool = new Map();
    if (watch && candidates) poolsByWatch.set(watch, [...candidates, { client, pool }]);
  }
  poolByClient.set(client, pool);
  return pool;
}

/** Methods may read `this`, so the data that both objects hold must be the same too. */
function readsAlike(a: Reader, b: Reader): boolean {
  const isSame = ([key, value]: [string, unknown]): boolean =>
    typeof value === "function" || key === "fieldManager" || !(key in b) || Reflect.get(b, key) === value;
  return a.list === b.list && Object.entries(a).every(isSame);
}
