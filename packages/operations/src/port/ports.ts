import type { KubeObject, ObjectInput, Query, Ref, Stored } from "@deploywright/model";

/** Options of a read. */
export type GetOptions = {
  /** Read past any cache. */
  fresh?: boolean;
  /** The object is a rollout trigger's source: a controller runs again when it changes. Other hosts ignore this. */
  triggerSource?: boolean;
  signal?: AbortSignal;
};

/** Options of a create or update. */
export type WriteOptions = {
  /** The name that managedFields credits with the write. */
  fieldManager?: string;
  signal?: AbortSignal;
};

/** What happens to the dependents of a deleted object. */
export type Propagation = "Background" | "Foreground" | "Orphan";

/** Options of a delete. `uid` and `resourceVersion` are preconditions. */
export type DeleteOptions = { uid?: string; resourceVersion?: string; propagation?: Propagation; signal?: AbortSignal };

/** Options of a list. Pages come from one snapshot. */
export type ListOptions = {
  limit?: number;
  continue?: string;
  /** List as of exactly this version; Expired if it is too old. A host may ignore it, and report another version. */
  resourceVersion?: string;
  signal?: AbortSignal;
};

/** One page of a list. */
export type Page<T = KubeObject> = { items: T[]; resourceVersion: string; continue?: string };

/** Options of a watch. Without a resourceVersion it starts with ADDED for each object. */
export type WatchOptions = { resourceVersion?: string; signal?: AbortSignal };

/** One event of a watch. A BOOKMARK's object carries only a resourceVersion. */
export type WatchEvent<T = KubeObject> = { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T };

/** All that a host must supply. */
export interface Client {
  /** The field manager of operations that name none. A controller sets its name here. */
  readonly fieldManager?: string;
  /** The object, or nothing if it does not exist. Rejecting with a 404 means the same. */
  get(ref: Ref, options?: GetOptions): Promise<KubeObject | undefined | null>;
  create(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  update(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
}

/** A host that can delete. */
export interface Deleter {
  delete(ref: Ref, options?: DeleteOptions): Promise<void>;
}

/** A host that can write the status subresource. */
export interface StatusWriter {
  updateStatus(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
}

/** A host that can list. */
export interface Lister {
  list(query: Query, options?: ListOptions): Promise<Page>;
}

/** A host that can watch. An abort ends the iteration quietly; too old a resourceVersion throws Expired. */
export interface Watcher {
  watch(query: Query, options?: WatchOptions): AsyncIterable<WatchEvent>;
}

/** Every port. */
export type Ports = Client & Deleter & StatusWriter & Lister & Watcher;

/** Every port, as our own clients offer them: writes also take client-node models, and reads can be typed. */
export interface TypedPorts extends Client, Deleter, StatusWriter, Lister, Watcher {
  get<T extends ObjectInput = KubeObject>(ref: Ref, options?: GetOptions): Promise<Stored<T> | undefined>;
  create<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  update<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  updateStatus<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  list<T extends ObjectInput = KubeObject>(query: Query, options?: ListOptions): Promise<Page<Stored<T>>>;
  watch<T extends ObjectInput = KubeObject>(query: Query, options?: WatchOptions): AsyncIterable<WatchEvent<Stored<T>>>;
}

/** The memory, etcd and Kubernetes clients. */
export interface FullClient extends TypedPorts {
  /** Ends open watches and releases connections. */
  close(): Promise<void>;
}

/**
 * Who our clients say they are when a write names no field manager. It is not the planner's
 * default, so a direct write counts as someone else's edit.
 */
export const DIRECT_FIELD_MANAGER = "deploywright-client";
