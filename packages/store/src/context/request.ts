// A request to the API server, and its answer. Clients and HTTP servers are translations onto these.
import type { KubeObject, Query, Ref } from "@deploywright/model";
import type { Page, PatchType, Propagation, WatchEvent, WatchOptions } from "@deploywright/operations";
import type { Subresource, User } from "./hooks.js";

/** What any request may state. */
export type Caller = {
  /** Without one, the request is an administrator's. */
  readonly user?: User | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gets each warning once, whether or not the request then fails. */
  readonly onWarning?: ((warning: string) => void) | undefined;
};

export type GetRequest = Caller & {
  readonly verb: "get";
  readonly target: Ref;
  readonly subresource?: Subresource | undefined;
  /** For a cache in front of the store. */
  readonly fresh?: boolean | undefined;
};

export type ListRequest = Caller & {
  readonly verb: "list";
  /** The request that this is a step of, which is then what RBAC judges. */
  readonly stepOf?: "watch" | "deletecollection" | undefined;
  readonly target: Query;
  readonly limit?: number | undefined;
  readonly continue?: string | undefined;
  readonly controlledBy?: string | undefined;
  readonly resourceVersion?: string | undefined;
};

export type WatchRequest = Caller & {
  readonly verb: "watch";
  readonly target: Query;
  readonly resourceVersion?: string | undefined;
  readonly onHealth?: WatchOptions["onHealth"];
};

type Write = Caller & {
  /** Untrusted: an object, a Scale or a patch. */
  readonly body: unknown;
  readonly subresource?: Subresource | undefined;
  readonly fieldManager?: string | undefined;
  /** What an unknown field leads to. Default Warn. */
  readonly fieldValidation?: "Ignore" | "Warn" | "Strict" | undefined;
  readonly dryRun?: boolean | undefined;
  /** Decides what this request picks at random, in place of the store's own sequence. */
  readonly seed?: number | undefined;
};

export type PutRequest = Write & {
  readonly verb: "create" | "update";
  /** What a URL says, with which the body must agree. Without it, the body alone names the object. */
  readonly target?: (Omit<Ref, "name"> & { readonly name?: string | undefined }) | undefined;
};

export type PatchRequest = Write & {
  readonly verb: "patch";
  readonly target: Ref;
  readonly type: PatchType;
  readonly force?: boolean | undefined;
};

export type DeleteRequest = Caller & {
  readonly verb: "delete";
  /** As for a list. */
  readonly stepOf?: "deletecollection" | undefined;
  readonly target: Ref;
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
  readonly propagation?: Propagation | undefined;
  readonly dryRun?: boolean | undefined;
};

export type WriteRequest = PutRequest | PatchRequest;

/** Every request that has one answer. */
export type Request = GetRequest | ListRequest | WriteRequest | DeleteRequest;

/** What a {@link Request} gives. */
export type Answer = {
  /** Missing for a list, and for a get of what does not exist. A delete gives the object's last state. */
  readonly object?: KubeObject | undefined;
  readonly page?: Page;
  /** Set if the object began or ceased to exist, or would have but for a dry run. */
  readonly outcome?: "created" | "removed";
};

/** Whatever answers requests: a store, or something in front of one. */
export interface Api {
  handle(request: Request): Promise<Answer>;
  /** An abort ends it quietly. */
  watch(request: WatchRequest): AsyncIterable<WatchEvent>;
}

/** Whether a request can change the cluster. */
export function isWriting(request: Request | WatchRequest): boolean {
  return request.verb !== "get" && request.verb !== "list" && request.verb !== "watch" && !request.dryRun;
}
