// What a store can be given to stand for the parts of a cluster that are not the API server.
import type { KubeObject } from "@deploywright/model";

/** What an {@link AdmissionHook} is told besides the object. */
export type AdmissionRequest = {
  readonly operation: "CREATE" | "UPDATE";
  /** The stored object, on an update. */
  readonly oldObject?: KubeObject;
  /** Set on a dry run, where a hook must have no side effect. */
  readonly dryRun?: true;
};

/**
 * A mutating admission webhook. It edits the object that it is given, or returns another, or throws to refuse the
 * write. It runs after defaults and managedFields and before validation, so no manager is credited with its edits.
 * A patch reaches it as an UPDATE, or as a CREATE if it creates the object. It does not see writes to a subresource,
 * and it runs again if the write loses a race.
 */
export type AdmissionHook = (
  object: KubeObject,
  request: AdmissionRequest,
) => KubeObject | void | Promise<KubeObject | void>;

export type Subresource = "status" | "scale";

/** Who sends a request. */
export type User = { readonly name: string; readonly groups?: readonly string[] | undefined };

/** What a {@link ValidatingHook} judges. Its objects are whole, even for a subresource, and are copies at the request's version. */
export type ValidatingRequest = {
  readonly operation: "CREATE" | "UPDATE" | "DELETE";
  /** As it would be stored. Missing on a delete. */
  readonly object: KubeObject | undefined;
  /** Missing on a create. */
  readonly oldObject: KubeObject | undefined;
  readonly subresource: "status" | "scale" | undefined;
  /** On a dry run a hook must have no side effect. */
  readonly dryRun: boolean;
  /** Missing for an administrator. */
  readonly user: { readonly name: string; readonly groups?: readonly string[] | undefined } | undefined;
  /** Sends the caller a warning. */
  readonly warn: (warning: string) => void;
};

/**
 * A validating admission webhook: it throws to refuse. It sees every write that has passed validation, those to a
 * subresource too, and every delete but the garbage collector's. It runs again if the write loses a race.
 *
 * @example
 * const protect: ValidatingHook = ({ operation, oldObject }) => {
 *   if (operation === "DELETE" && oldObject?.metadata.labels?.keep) throw new DeploywrightError("Forbidden", "kept");
 * };
 */
export type ValidatingHook = (request: ValidatingRequest) => void | Promise<void>;

/** A request as RBAC sees it. */
export type Attributes = {
  readonly user: User;
  readonly verb: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "deletecollection";
  readonly group: string;
  /** The kind's plural. */
  readonly resource: string;
  readonly subresource: Subresource | undefined;
  readonly namespace: string | undefined;
  /** Missing for a create and a deletecollection, and for a list or watch that does not select one name. */
  readonly name: string | undefined;
};

/** Whether a request is allowed. It is not asked about one without a user. */
export type Authorizer = (attributes: Attributes) => boolean | Promise<boolean>;

/**
 * Stands for the conversion webhook of one custom kind, whose CRD must be known. It is called whenever a request names
 * another version than the one that is stored. What it returns is pruned by that version's schema.
 */
export type ConversionHook = {
  readonly group: string;
  readonly kind: string;
  /** Gets a copy, which it may edit. Of the metadata that it returns, only labels and annotations count. */
  readonly convert: (object: KubeObject, apiVersion: string) => KubeObject;
};

/** The lists are read at each request, so their owner may change them. */
export type Hooks = {
  readonly admission?: readonly AdmissionHook[] | undefined;
  readonly validating?: readonly ValidatingHook[] | undefined;
  readonly authorize?: Authorizer | undefined;
  readonly conversions?: readonly ConversionHook[] | undefined;
};
