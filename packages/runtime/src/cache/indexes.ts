import { DeploywrightError, type KubeObject, quote } from "@deploywright/model";
import { copyOut } from "./copy.js";
import { keyOf, parseKey } from "./key.js";
import type { CacheChange, Watched } from "./store.js";

/** Named functions that each give the values under which `byIndex` finds an object. */
export type Indexers<T> = Readonly<Record<string, (object: T) => readonly string[] | string | undefined>>;

/** Reads from a cache, without waiting. Every result is a copy. */
export interface CacheReader<T> {
  /** One object, if the cache holds it. */
  get(key: { readonly namespace?: string | undefined; readonly name: string }): T | undefined;
  /** All objects, or those of one namespace. */
  list(namespace?: string): T[];
  /** The objects for which the named indexer gave this value. */
  byIndex(index: string, value: string): T[];
}

type Index<T> = { indexer: Indexers<T>[string]; keysByValue: Map<string, Set<string>>; values: Map<string, string[]> };

/** One user's indexes over a cache that others may share. */
export class IndexedView<T> {
  private cache: Watched | undefined;
  private readonly indexes = new Map<string, Index<T>>();

  readonly reader: CacheReader<T> = {
    get: (key) => {
      const object = this.cache?.get(key);
      return object === undefined ? undefined : copyOut<T>(object);
    },
    list: (namespace) => this.cache?.list(namespace).map(copyOut<T>) ?? [],
    byIndex: (name, value) => {
      const index = this.indexes.get(name);
      if (index === undefined) {
        throw new DeploywrightError("BadRequest", `There is no index ${quote(name)}. Declare it under indexes.`);
      }
      return [...(index.keysByValue.get(value) ?? [])].flatMap((key) => this.reader.get(parseKey(key)) ?? []);
    },
  };

  constructor(
    indexers: Indexers<T> | undefined,
    private readonly onError: (error: unknown, index: string, object: KubeObject) => void,
  ) {
    for (const [name, indexer] of Object.entries(indexers ?? {})) {
      this.indexes.set(name, { indexer, keysByValue: new Map(), values: new Map() });
    }
  }

  /** Starts over on this cache. The caller then passes on each of its changes. */
  attach(cache: Watched): void {
    this.cache = cache;
    for (const { keysByValue, values } of this.indexes.values()) {
      keysByValue.clear();
      values.clear();
    }
    if (this.indexes.size > 0) for (const object of cache.list()) this.update({ type: "ADDED", object });
  }

  update({ type, object }: CacheChange): void {
    for (const [name, { indexer, keysByValue, values }] of this.indexes) {
      const key = keyOf(object.metadata);
      for (const value of values.get(key) ?? []) {
        const keys = keysByValue.get(value);
        if (keys?.delete(key) && keys.size === 0) keysByValue.delete(value);
      }
      values.delete(key);
      if (type === "DELETED") continue;
      try {
        const next = [indexer(copyOut<T>(object)) ?? []].flat();
        if (next.length > 0) values.set(key, next);
        for (const value of next) keysByValue.set(value, (keysByValue.get(value) ?? new Set<string>()).add(key));
      } catch (error) {
        this.onError(error, name, object);
      }
    }
  }
}
