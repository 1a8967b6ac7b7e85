import type { KubeObject } from "@deploywright/model";
import type { ObjectKey } from "../cache/key.js";
import type { CacheChange, Watched } from "../cache/store.js";
import { eventOf, specsOf, type WatchQuery } from "./query.js";
import type { Reflector, ReflectorListener, WatchHost } from "./reflector.js";
import { subscribe, type Subscription } from "./shared-reflectors.js";

/** One user's view of a {@link WatchQuery}: a reflector for each of its namespaces, read as one. */
export class WatchGroup implements Watched {
  readonly reflectors: readonly Reflector[];
  private readonly subscriptions: readonly Subscription[];

  constructor(
    host: WatchHost,
    readonly query: WatchQuery,
    private readonly listener: ReflectorListener,
  ) {
    this.subscriptions = specsOf(query).map((spec, position) =>
      subscribe(host, spec, {
        ...listener,
        onChange(change, isInitial) {
          if (isHeardAt(position, change.object)) listener.onChange(change, isInitial);
        },
      }),
    );
    this.reflectors = this.subscriptions.map(({ reflector }) => reflector);
  }

  get synced(): boolean {
    return this.reflectors.every((reflector) => reflector.synced);
  }

  get missing(): boolean {
    return this.reflectors.some((reflector) => reflector.missing);
  }

  /** The reflector that holds an object. */
  holderOf(key: ObjectKey): Reflector | undefined {
    return this.reflectors.find(({ cache }, position) => {
      const object = cache.watched.get(key);
      return object !== undefined && isHeardAt(position, object);
    });
  }

  get(key: ObjectKey): KubeObject | undefined {
    return this.holderOf(key)?.cache.watched.get(key);
  }

  list(namespace?: string): KubeObject[] {
    return this.reflectors.flatMap(({ cache }, position) =>
      cache.watched.list(namespace).filter((object) => isHeardAt(position, object)),
    );
  }

  /** Whether the query's predicate lets a change through. */
  admits(change: CacheChange): boolean {
    try {
      return this.query.predicate === undefined || Boolean(this.query.predicate(eventOf(change)));
    } catch (error) {
      this.listener.onObjectError(error, "The predicate", change.object);
      return true;
    }
  }

  release(): void {
    for (const subscription of this.subscriptions) subscription.release();
  }
}

/** A cluster-scoped kind ignores the namespace, so each reflector would show the same objects. */
const isHeardAt = (position: number, { metadata }: KubeObject): boolean =>
  position === 0 || Boolean(metadata.namespace);
