import {
  DeploywrightError,
  type KubeObject,
  labelMatcher,
  type ObjectInput,
  parseLabelSelector,
  type Query,
  type Ref,
  type Stored,
  toWire,
  unwrap,
} from "@deploywright/model";
import {
  callHost,
  type Clock,
  type DeleteOptions,
  type GetOptions,
  type ControllerHooks,
  type ListOptions,
  type Page,
  type Ports,
  readObject,
  type TypedPorts,
  type WatchOptions,
  type WriteOptions,
  onAbort,
  withEither,
} from "@deploywright/operations";
import { copyOut } from "../cache/compact.js";
import { keyOf } from "../cache/key.js";
import type { Mirror } from "../cache/mirror.js";
import { mirrorsCovering } from "../cache/shared-mirrors.js";
import type { Attempt } from "./attempt.js";
import type { ControllerOptions } from "./options.js";

/** The client inside a reconcile. Every result is the caller's own copy. */
export interface ControllerClient extends TypedPorts {
  /** The controller's name. */
  readonly fieldManager: string;
  readonly clock: Clock;
  /** Served from the cache where that holds the whole answer, unless `fresh` is set. */
  list<T extends ObjectInput = KubeObject>(
    query: Query,
    options?: ListOptions & { fresh?: boolean },
  ): Promise<Page<Stored<T>>>;
}

/** What a running controller lends to the clients of its reconciles. */
export type ClientHost = {
  readonly client: ControllerOptions["client"];
  readonly name: string;
  readonly clock: Clock;
  /** The synced mirrors whose kind and namespace cover this. */
  mirrorsFor(subject: Omit<Ref, "name">): Mirror[];
  /** Wakes the attempt's object when the source changes. Resolves once that is in place. */
  followSource(source: Ref, attempt: Attempt): Promise<void> | undefined;
};

/** The client for one attempt. Once the attempt is cut off, calls in flight are aborted and new ones refused. */
export function createCachedClient(host: ClientHost, attempt: Attempt): ControllerClient {
  const calls = new Calls(host, attempt);
  const get: Ports["get"] = (ref, options) => calls.get(ref, options);
  // Plain functions, so that users may spread the client or take it apart.
  const client: Ports & ControllerHooks & { clock: Clock } = {
    fieldManager: host.name,
    clock: host.clock,
    get,
    peek(ref) {
      return this.get === get ? calls.cached(ref) : undefined;
    },
    list: (query, options) => calls.list(query, options),
    watch: (query, options) => calls.watch(query, options),
    create: (object, options) => calls.write("create", object, options),
    update: (object, options) => calls.write("update", object, options),
    updateStatus: (object, options) => calls.write("updateStatus", object, options),
    delete: (ref, options) => calls.delete(ref, options),
  };
  return client as ControllerClient;
}

class Calls {
  constructor(
    private readonly host: ClientHost,
    private readonly attempt: Attempt,
  ) {}

  cached(ref: Ref): KubeObject | undefined {
    this.attempt.check();
    for (const { cache } of this.host.mirrorsFor(ref)) {
      const object = cache.get(ref);
      if (object !== undefined) return object;
    }
    return undefined;
  }

  async get(ref: Ref, options: GetOptions = {}): Promise<KubeObject | undefined> {
    this.check(options.signal);
    const following = options.triggerSource ? this.host.followSource(ref, this.attempt) : undefined;
    if (following !== undefined) await following;
    const cached = options.fresh ? undefined : this.cached(ref);
    if (cached !== undefined) return copyOut(cached);
    const mirrors = this.host.mirrorsFor(ref);
    const uids = mirrors.map(({ cache }) => cache.get(ref)?.metadata.uid);
    const object = await this.send(options, (sent) => readObject(this.host.client, ref, sent));
    mirrors.forEach(({ cache }, i) => cache.noteRead(ref, object, uids[i]));
    return object && copyOut(object);
  }

  async list(query: Query, { fresh, ...options }: ListOptions & { fresh?: boolean } = {}): Promise<Page> {
    this.check(options.signal);
    for (const mirror of fresh || options.continue ? [] : this.host.mirrorsFor(query)) {
      const items = select(mirror, query);
      // Only the server can give a token for the rest.
      if (items === undefined || items.length > (options.limit || Infinity)) continue;
      return {
        items: sortedByKey(items).map(copyOut<KubeObject>),
        resourceVersion: mirror.cache.resourceVersion ?? "",
      };
    }
    return this.send(options, (sent) => callHost("list", undefined, () => this.host.client.list(query, sent)));
  }

  async *watch(query: Query, options: WatchOptions = {}): ReturnType<Ports["watch"]> {
    const either = new AbortController();
    const detach = [options.signal, this.attempt.asked.signal].map((signal) => onAbort(signal, () => either.abort()));
    try {
      yield* this.host.client.watch(query, { ...options, signal: either.signal });
    } finally {
      for (const stop of detach) stop();
    }
  }

  async write(method: "create" | "update" | "updateStatus", input: KubeObject, options: WriteOptions = {}) {
    const { client, name } = this.host;
    const write = client[method]?.bind(client) ?? missingPort(method);
    const object = toWire(input) as KubeObject;
    const subject = object.metadata?.name ? { ...object.metadata, kind: object.kind } : undefined;
    const stored = await this.send({ ...options, fieldManager: options.fieldManager ?? name }, (sent) =>
      callHost(method === "create" ? "create" : "update", subject, () => write(object, sent)),
    );
    const { apiVersion, kind, metadata } = stored;
    // Not only those that we read now: the next trigger source may be read from any of them.
    const mirrors = mirrorsCovering(client, { apiVersion, kind, namespace: metadata.namespace });
    for (const { cache } of mirrors) cache.noteWritten(stored);
    return copyOut(stored);
  }

  async delete(ref: Ref, options: DeleteOptions = {}): Promise<void> {
    const { client } = this.host;
    const remove = client.delete?.bind(client) ?? missingPort("delete");
    const mirrors = mirrorsCovering(client, ref);
    const uids = mirrors.map(({ cache }) => cache.get(ref)?.metadata.uid);
    const note = (gone: boolean): void => mirrors.forEach(({ cache }, i) => cache.noteDeleted(ref, uids[i], gone));
    try {
      await this.send(options, (sent) => callHost("delete", ref, () => remove(ref, sent)));
      note(false);
    } catch (error) {
      if (error instanceof DeploywrightError && error.reason === "NotFound") note(true);
      throw error;
    }
  }

  private check(signal: AbortSignal | undefined): void {
    this.attempt.check();
    signal?.throwIfAborted();
  }

  private send<O extends { signal?: AbortSignal }, R>(options: O, call: (options: O) => Promise<R>): Promise<R> {
    this.check(options.signal);
    const cutOff = this.attempt.cutOff.signal;
    if (options.signal === undefined) return call({ ...options, signal: cutOff });
    return withEither(options.signal, cutOff, (signal) => call({ ...options, signal }));
  }
}

/** The answer to a query, if the mirror is sure to hold all of it. */
function select({ query: held, cache }: Mirror, query: Query): KubeObject[] | undefined {
  const { namespace, labelSelector = "", fieldSelector = "" } = query;
  if (fieldSelector !== (held.fieldSelector ?? "")) return undefined;
  if (labelSelector === (held.labelSelector ?? "")) return cache.list(namespace);
  if (held.labelSelector) return undefined;
  const matches = labelMatcher(unwrap(parseLabelSelector(labelSelector)));
  return cache.list(namespace)?.filter(({ metadata }) => matches(metadata.labels));
}

function sortedByKey(objects: KubeObject[]): KubeObject[] {
  return objects
    .map((object) => ({ object, key: keyOf(object.metadata) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ object }) => object);
}

function missingPort(method: string): never {
  throw new DeploywrightError("Unsupported", `The controller's client has no ${method} method. Pass one that has.`);
}
