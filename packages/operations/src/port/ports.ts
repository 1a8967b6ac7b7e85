import type { DeploywrightError, KubeObject, ObjectInput, Query, Ref, Stored, Typed } from "@deploywright/model";

/** Options of a read. */
export type GetOptions = {
  /** Read past any cache. */
  fresh?: boolean;
  /** The object is a rollout trigger's source: a controller runs again when it changes. Other hosts ignore this. */
  triggerSource?: boolean;
  /** Aborting it rejects the call with the signal's reason. */
  signal?: AbortSignal;
};

/** Options of a create or update. */
export type WriteOptions = {
  /** The name that managedFields credits with the write. */
  fieldManager?: string;
  /** Aborting it rejects the call with the signal's reason. A write that was already sent may still be applied. */
  signal?: AbortSignal;
};

/** What happens to the dependents of a deleted object. */
export type Propagation = "Background" | "Foreground" | "Orphan";

/** Options of a delete. `uid` and `resourceVersion` are preconditions. */
export type DeleteOptions = {
  /** An object with another uid is a Conflict, and stays. */
  uid?: string;
  /** An object at another version is a Conflict, and stays. */
  resourceVersion?: string;
  /** Default: the server's for the kind, which orphans the pods of a Job or a ReplicationController. */
  propagation?: Propagation;
  /** Aborting it rejects the call with the signal's reason. A write that was already sent may still be applied. */
  signal?: AbortSignal;
};

/** Options of a list. Pages come from one snapshot. */
export type ListOptions = {
  /** The most objects in a page. Default: no limit. */
  limit?: number;
  /** The `continue` of the page before. One that is too old is Expired. */
  continue?: string;
  /**
   * Only objects whose controller has this uid. A cache, and the memory and etcd clients, answer from an index. The
   * clients of an API server read all and drop the others, so a page may be empty. A host of your own may ignore it.
   */
  controlledBy?: string;
  /** List as of exactly this version; Expired if it is too old. A host may ignore it, and report another version. */
  resourceVersion?: string;
  /** Aborting it rejects the call with the signal's reason. */
  signal?: AbortSignal;
};

/** One page of a list. */
export type Page<T = KubeObject> = { items: T[]; resourceVersion: string; continue?: string };

/** Options of a watch. Without a resourceVersion it starts with ADDED for each object. */
export type WatchOptions = {
  /** Only the changes after this version, such as a list's. */
  resourceVersion?: string;
  /** Hears whether the watch follows the server. A host whose watches cannot be cut off need not call it. */
  onHealth?: (health: WatchHealth) => void;
  /** Aborting it ends the iteration, without an error. */
  signal?: AbortSignal;
};

/**
 * Where a watch over a network stands. It starts as `connecting`. It is `following` only on proof: an event, or a probe
 * of a silent watch that the server answered. It is `interrupted` after each failure that it will try to get over.
 */
export type WatchHealth = { state: "connecting" | "following" } | { state: "interrupted"; error: DeploywrightError };

/** One event of a watch. A BOOKMARK's object carries only a resourceVersion. */
export type WatchEvent<T = KubeObject> = { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: T };

/** All that a host must supply. */
export interface Client {
  /** The field manager of operations that name none. A controller sets its name here. */
  readonly fieldManager?: string;
  /**
   * Whether an integer past 2^53 is stored unchanged when it is read and written back, as with deploywright's own
   * clients. Otherwise an operation refuses to write back such a number, unless you declared it.
   */
  readonly keepsLargeIntegers?: boolean;
  /** The object, or nothing if it does not exist. Rejecting with a 404 means the same. */
  get(ref: Ref, options?: GetOptions): Promise<KubeObject | undefined | null>;
  /**
   * Stores a new object, and resolves with it as stored. Rejects with a 409 (`AlreadyExists`) if the name is taken.
   */
  create(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  /**
   * Replaces an object, and resolves with it as stored. Rejects with a 409 (`Conflict`) if its resourceVersion is
   * outdated.
   */
  update(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
}

/** A host that can delete. */
export interface Deleter {
  /**
   * Resolves once the server has accepted the delete: an object with finalizers is then still there. A missing one
   * is a 404 (`NotFound`).
   */
  delete(ref: Ref, options?: DeleteOptions): Promise<void>;
}

/** A host that can write the status subresource. */
export interface StatusWriter {
  /**
   * Replaces the object's status and ignores its spec. Resolves with it as stored. Its resourceVersion is a
   * precondition.
   */
  updateStatus(object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
}

/** A host that can list. */
export interface Lister {
  /** One page of the objects that match. While it has a `continue`, pass that on for the next. */
  list(query: Query, options?: ListOptions): Promise<Page>;
}

/** A host that can watch. An abort ends the iteration quietly; too old a resourceVersion throws Expired. */
export interface Watcher {
  /**
   * The changes to the objects that match, in order. One that enters the selection is ADDED, and one that leaves it
   * DELETED.
   */
  watch(query: Query, options?: WatchOptions): AsyncIterable<WatchEvent>;
}

/**
 * How a patch's body is read.
 * - `merge`: a JSON merge patch (RFC 7386). `null` removes a field, and a list is replaced whole.
 * - `json`: a list of JSON Patch operations (RFC 6902).
 * - `strategic`: a merge patch that merges lists by key, as kubectl sends. Only built-in kinds take it.
 * - `apply`: server-side apply of every field that the manager wants to own. It creates a missing object.
 */
export type PatchType = "merge" | "json" | "strategic" | "apply";

/** Options of a patch. */
export type PatchOptions = {
  /** How the body is read. */
  type: PatchType;
  /** The name that managedFields credits with the write. */
  fieldManager?: string;
  /** For `apply`: take the fields that other managers own, where it would otherwise be a Conflict. */
  force?: boolean;
  /** With `scale`, the body and the answer are about the object's `autoscaling/v1` Scale. */
  subresource?: "status" | "scale";
  /** Aborting it rejects the call with the signal's reason. A write that was already sent may still be applied. */
  signal?: AbortSignal;
};

/** A host that can change part of an object, without reading it first. */
export interface Patcher {
  /**
   * Resolves to the object as stored. A `metadata.resourceVersion` in the body is a precondition.
   *
   * @example
   * await client.patch(ref, { spec: { replicas: 3 } }, { type: "merge", subresource: "scale" });
   */
  patch(ref: Ref, body: object, options: PatchOptions): Promise<KubeObject>;
}

/** What a server would have stored, and the warnings that it sent, such as for each unknown field. */
export type DryRunResult = { object: KubeObject; warnings: string[] };

/** A host that can ask its server to judge a write. It is a port and not a flag, as a host that ignored a flag would write. */
export interface DryRunner {
  /**
   * Runs defaulting, admission and validation, and stores nothing. It rejects as the write itself would.
   *
   * @example
   * const { object, warnings } = await client.dryRun("create", deployment);
   */
  dryRun(verb: "create" | "update", object: ObjectInput, options?: WriteOptions): Promise<DryRunResult>;
}

/** The ports that controllers need. */
export type Ports = Client & Deleter & StatusWriter & Lister & Watcher;

/** {@link Ports}, as our own clients offer them: writes also take client-node models, and reads can be typed. */
export interface TypedPorts extends Client, Deleter, StatusWriter, Lister, Watcher {
  /**
   * The object, or undefined if it does not exist. `T` comes from a defined kind or from you, and is not checked.
   */
  get<T extends ObjectInput = KubeObject>(ref: Ref & Typed<T>, options?: GetOptions): Promise<Stored<T> | undefined>;
  /** Stores a new object, and resolves with it as stored. A name that is taken is `AlreadyExists`. */
  create<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  /** Replaces an object, and resolves with it as stored. An outdated resourceVersion is a `Conflict`. */
  update<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  /** Replaces the object's status and ignores its spec. An outdated resourceVersion is a `Conflict`. */
  updateStatus<T extends ObjectInput>(object: T, options?: WriteOptions): Promise<Stored<T>>;
  /** One page of the objects that match; without a `limit`, all of them. `T` is as for `get`. */
  list<T extends ObjectInput = KubeObject>(query: Query & Typed<T>, options?: ListOptions): Promise<Page<Stored<T>>>;
  /**
   * The changes to the objects that match, in order. An abort ends it quietly; too old a resourceVersion throws
   * `Expired`.
   */
  watch<T extends ObjectInput = KubeObject>(
    query: Query & Typed<T>,
    options?: WatchOptions,
  ): AsyncIterable<WatchEvent<Stored<T>>>;
}

/** {@link TypedPorts} that can be closed. */
export interface FullClient extends TypedPorts {
  /** Ends open watches and releases connections. */
  close(): Promise<void>;
}

/** What the memory, etcd and Kubernetes clients are: every port. */
export interface ClusterClient extends FullClient, Patcher, DryRunner {}

/**
 * Who our clients say they are when a write names no field manager. It is not the planner's
 * default, so a direct write counts as someone else's edit.
 */
export const DIRECT_FIELD_MANAGER = "deploywright-client";
