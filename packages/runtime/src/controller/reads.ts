import { type KubeObject, labelMatcher, parseLabelSelector, type Query, type Ref, unwrap } from "@deploywright/model";
import {
  callHost,
  type GetOptions,
  linkSignals,
  type ListOptions,
  onlyControlled,
  type Page,
  type Ports,
  readObject,
  type WatchOptions,
} from "@deploywright/operations";
import { copyOut } from "../cache/copy.js";
import { keyOf } from "../cache/key.js";
import type { Reflector } from "../watch/reflector.js";
import { type Caller, send } from "./caller.js";

/** The cached object itself, if there is one. */
export function peek({ host, attempt }: Caller, given: Ref): KubeObject | undefined {
  attempt.check();
  const ref = host.scoped(given);
  for (const { cache } of host.readableFor(ref)) {
    const object = cache.get(ref);
    if (object !== undefined) return object;
  }
  return undefined;
}

/** Copies of an owner's children as the caches have them, less any that we have just deleted. */
export function peekControlled({ host, attempt }: Caller, given: Query, ownerUid: string): KubeObject[] {
  attempt.check();
  const query = host.scoped(given);
  const matches = labelMatcher(unwrap(parseLabelSelector(query.labelSelector ?? "")));
  const found = host.declaredFor(query).flatMap(({ cache }) => cache.list(query.namespace, ownerUid).objects);
  const distinct = new Map(found.map((object) => [keyOf(object.metadata), object]));
  return copiesInOrder([...distinct.values()].filter(({ metadata }) => matches(metadata.labels)));
}

export async function get(caller: Caller, given: Ref, options: GetOptions = {}): Promise<KubeObject | undefined> {
  const { host, attempt } = caller;
  attempt.check();
  options.signal?.throwIfAborted();
  const ref = host.scoped(given);
  const following = options.triggerSource ? host.followSource(ref, attempt) : undefined;
  if (following !== undefined) await following;
  const cached = options.fresh ? undefined : peek(caller, ref);
  if (cached !== undefined) return copyOut(cached);
  const reflectors = host.readableFor(ref);
  if (!options.fresh && reflectors.some(({ missing }) => missing)) return undefined;
  const uids = reflectors.map(({ cache }) => cache.get(ref)?.metadata.uid);
  const object = await send(caller, options, (sent) => readObject(host.client, ref, sent));
  reflectors.forEach(({ cache }, i) => cache.noteRead(ref, object, uids[i]));
  return object === undefined ? undefined : copyOut(object);
}

export async function list(
  caller: Caller,
  given: Query,
  { fresh, ...options }: ListOptions & { fresh?: boolean } = {},
): Promise<Page> {
  const { host, attempt } = caller;
  attempt.check();
  options.signal?.throwIfAborted();
  const query = host.scoped(given);
  const { controlledBy, limit } = options;
  for (const reflector of fresh || options.continue ? [] : host.readableFor(query)) {
    const items = select(reflector, query, controlledBy);
    // Only the server can give a token for the rest.
    if (items === undefined || items.length > (limit || Infinity)) continue;
    return { items: copiesInOrder(items), resourceVersion: reflector.cache.resourceVersion ?? "" };
  }
  const page = await send(caller, options, (sent) => callHost("list", undefined, () => host.client.list(query, sent)));
  return onlyControlled(page, options);
}

export async function* watch(caller: Caller, query: Query, options: WatchOptions = {}): ReturnType<Ports["watch"]> {
  const either = linkSignals(options.signal, caller.attempt.asked.signal);
  try {
    yield* caller.host.client.watch(query, { ...options, signal: either.signal });
  } finally {
    either.release();
  }
}

/** The answer to a query, if the reflector is sure to hold all of it. */
function select({ query: held, cache }: Reflector, query: Query, controlledBy?: string): KubeObject[] | undefined {
  const { namespace, labelSelector = "", fieldSelector = "" } = query;
  const hasSameLabels = labelSelector === (held.labelSelector ?? "");
  if (fieldSelector !== (held.fieldSelector ?? "") || (held.labelSelector && !hasSameLabels)) return undefined;
  const { objects, complete } = cache.list(namespace, controlledBy);
  if (!complete) return undefined;
  if (hasSameLabels) return objects;
  const matches = labelMatcher(unwrap(parseLabelSelector(labelSelector)));
  return objects.filter(({ metadata }) => matches(metadata.labels));
}

function copiesInOrder(objects: KubeObject[]): KubeObject[] {
  return objects
    .map((object) => ({ object, key: keyOf(object.metadata) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ object }) => copyOut(object));
}
