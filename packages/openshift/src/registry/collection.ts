import {
  DeploywrightError,
  describeInput,
  isObject,
  type KubeObject,
  type ObjectInput,
  type Query,
  toWire,
} from "@deploywright/model";
import {
  assertNoDryRun,
  callHost,
  type Client,
  type DeleteOptions,
  type Deleter,
  type GetOptions,
  type Lister,
  type ListOptions,
  type Page,
  readObject,
  understandError,
  type Watcher,
  type WatchEvent,
  type WatchOptions,
  writeObject,
  type WriteOptions,
} from "@deploywright/operations";
import { narrowWatch } from "./narrow-watch.js";
import { type ExtraFields, selectionOf } from "./selection.js";

/** Which of a collection's objects to list or watch. Without a namespace it spans all of them. */
export type CollectionQuery = {
  /** Default: all namespaces. */
  namespace?: string;
  /** As `kubectl -l` takes it. `formatLabelSelector` builds one. */
  labelSelector?: string;
  /** As `kubectl --field-selector` takes it, over the fields that the `Registry` lists for this collection. */
  fieldSelector?: string;
};

/** The objects of one kind. Writes may leave out `apiVersion` and `kind`. */
export interface Collection<T> {
  /** One page of the objects that match; without a `limit`, all of them. */
  list(query?: CollectionQuery & ListOptions): Promise<Page<T>>;
  /** The object, or undefined if it does not exist. */
  get(name: { namespace: string; name: string }, options?: GetOptions): Promise<T | undefined>;
  /** Stores a new object, and resolves with it as stored. A name that is taken is `AlreadyExists`. */
  create<Input extends ObjectInput>(object: Input, options?: WriteOptions): Promise<T>;
  /** Replaces an object, and resolves with it as stored. An outdated resourceVersion is a `Conflict`. */
  update<Input extends ObjectInput>(object: Input, options?: WriteOptions): Promise<T>;
  /** Its dependents go too, unless `propagation` says otherwise. */
  delete(name: { namespace: string; name: string }, options?: DeleteOptions): Promise<void>;
  /**
   * An object that enters the selection is ADDED, and one that leaves it is DELETED. No server can select by phase, so
   * such a watch from a resourceVersion first lists at that version. If the host ignores that option, an object's first
   * event may be MODIFIED in place of ADDED, or a needless DELETED; a cache still ends up right.
   */
  watch(query?: CollectionQuery & WatchOptions): AsyncIterable<WatchEvent<T>>;
}

export function createCollection<T>(
  client: Client & Deleter & Lister & Watcher,
  { apiVersion, kind }: Query,
  extraFields: ExtraFields,
): Collection<T> {
  const select = ({ namespace, labelSelector, fieldSelector }: CollectionQuery) =>
    selectionOf({ apiVersion, kind, namespace, labelSelector, fieldSelector }, extraFields);

  async function write(verb: "create" | "update", input: ObjectInput, options?: WriteOptions): Promise<KubeObject> {
    assertNoDryRun(options);
    const given: unknown = toWire(input);
    const object = { apiVersion, kind, ...(isObject(given) ? given : {}) } as KubeObject;
    if (object.apiVersion !== apiVersion || object.kind !== kind || !isObject(object.metadata)) {
      throw new DeploywrightError(
        "BadRequest",
        `${describeInput(given)}: expected a ${kind} of ${apiVersion}, with metadata`,
      );
    }
    return writeObject(client, verb, object, options);
  }

  const collection: Collection<KubeObject> = {
    async list(request = {}) {
      const { query, matches } = select(request);
      const { limit, signal } = request;
      const items: KubeObject[] = [];
      let position: ListOptions = { continue: request.continue, resourceVersion: request.resourceVersion };
      for (;;) {
        const options = { ...position, limit: limit && limit - items.length, signal };
        const page = await callHost("list", undefined, () => client.list(query, options));
        for (const item of page.items) if (!matches || matches(item)) items.push(item);
        if (!page.continue || (limit && items.length >= limit)) return { ...page, items };
        position = { continue: page.continue };
      }
    },
    get: async ({ namespace, name }, options) => readObject(client, { apiVersion, kind, namespace, name }, options),
    create: (object, options) => write("create", object, options),
    update: (object, options) => write("update", object, options),
    async delete({ namespace, name }, options = {}) {
      assertNoDryRun(options);
      const ref = { apiVersion, kind, namespace, name };
      await callHost("delete", ref, () =>
        client.delete(ref, { ...options, propagation: options.propagation ?? "Background" }),
      );
    },
    async *watch(request = {}) {
      const { query, matches } = select(request);
      const { resourceVersion, onHealth, signal } = request;
      const options = { resourceVersion, onHealth, signal };
      try {
        yield* matches ? narrowWatch(client, query, matches, options) : client.watch(query, options);
      } catch (error) {
        if (!options.signal?.aborted) throw understandError(error, "watch");
      }
    },
  };
  return collection as Collection<unknown> as Collection<T>;
}
