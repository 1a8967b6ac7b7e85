import type { PlanOptions, StatusInput } from "@deploywright/core";
import {
  OptionChecker,
  isObject,
  type KubeObject,
  type ObjectInput,
  type Query,
  type Typed,
} from "@deploywright/model";
import type {
  ControllerOptions,
  OwnedKind,
  ReconcileContext,
  Requeue,
  RetryOptions,
  WatchedKind,
  WatchQuery,
} from "@deploywright/runtime";

/** The options of `plan` that a child may have. The controller sets the others. A namespace goes in the object. */
export type ChildOptions = Omit<PlanOptions, "owner" | "catalog" | "fieldManager" | "sources" | "namespace">;

/** An object that a resource should have, alone or with options of `plan`. A falsy one is left out. */
export type Child =
  | (ObjectInput & { readonly kind: string })
  | ({ readonly object: ObjectInput | false | null | undefined | 0 | ""; readonly kind?: undefined } & ChildOptions)
  | { readonly apiVersion?: string | undefined; readonly kind?: string | undefined; readonly object?: undefined }
  | false
  | null
  | undefined
  | 0
  | "";

/** What a resource should have. */
export type DesiredState<Status = StatusInput> = Requeue & {
  /**
   * Every child. One that exists and is not listed is deleted, Namespaces and CRDs aside; without a list, all are left
   * alone. One that is listed and gone is made again, so a Job with a `ttlSecondsAfterFinished` runs again.
   */
  readonly children?: readonly Child[] | undefined;
  /**
   * The status. A field of the kind's schema that it lacks is removed; without it, all stay. `conditions` merge by type.
   * `observedGeneration` and `Ready` are set for you, and a `Ready` of your own that is not true comes first. One that is
   * only copied from the stored status is not your own.
   */
  readonly status?: Status | undefined;
};

/** What may be written as a resource's status. */
export type StatusOf<Resource> = Resource extends { readonly "~status"?: infer Status extends object }
  ? Status
  : StatusInput;

/**
 * The fields of `Given` that `Allowed` lacks, ten levels deep, as a type may be recursive. The compiler misses them in
 * what a function returns.
 */
type UnknownFields<Allowed, Given, Above extends unknown[] = []> = unknown extends Allowed | Given
  ? never
  : Above["length"] extends 10
    ? never
    : Given extends readonly (infer Item)[]
      ? UnknownFields<Extract<Allowed, readonly unknown[]>[number], Item, [...Above, 0]>
      : Given extends object
        ? {
            [Key in keyof Given]-?: [Exclude<Given[Key], undefined>] extends [never]
              ? never
              : [Allowed extends unknown ? Key & keyof Allowed : never] extends [never]
                ? Key
                : UnknownFields<
                    Allowed extends unknown ? Allowed[Key & keyof Allowed] : never,
                    Exclude<Given[Key], undefined>,
                    [...Above, 0]
                  >;
          }[keyof Given]
        : never;

/** What a controller's functions are given beside the resource. */
export type OperatorContext = ReconcileContext & {
  /** The resource's children as they now are, from the cache. Each is your own copy. */
  readonly observed: readonly KubeObject[];
};

/** One rule of a Role. */
export type PolicyRule = {
  /** `""` is the core group. */
  readonly apiGroups?: readonly string[];
  /** Plurals, such as `pods`, or `pods/log` for a subresource. */
  readonly resources?: readonly string[];
  /** Only the objects of these names. Default: all. */
  readonly resourceNames?: readonly string[];
  /** Paths such as `/metrics`, in place of `resources`. Only a ClusterRole can grant them. */
  readonly nonResourceURLs?: readonly string[];
  /** Such as `get`, `list` and `update`. */
  readonly verbs: readonly string[];
};

/** A controller as plain data and functions, which a test can call. See {@link defineController}. */
export type ControllerDefinition<
  Resource = KubeObject,
  Result = DesiredState<StatusOf<Resource>> | void,
> = RetryOptions &
  Pick<ControllerOptions<Resource>, "concurrency" | "indexes" | "resyncMs" | "timeoutMs"> & {
    /** Its field manager, and its name in logs and metrics. Default: the kind, in lower case. */
    readonly name?: string;
    /** The resources: a defined kind, or any query. */
    readonly for: WatchQuery<Resource> & Typed<Resource>;
    /** Every kind of child. Keep a kind here until its last object is pruned. */
    readonly owns?: readonly OwnedKind[];
    /** Other objects that `reconcile` reads, rollout triggers included, and whom a change to one wakes. */
    readonly watches?: readonly WatchedKind<Resource>[];
    /**
     * RBAC rules for calls that the functions make themselves. To make a Role, grant what it grants. To recreate a
     * StatefulSet with another selector, grant `get` and `delete` on pods.
     */
    readonly permissions?: readonly PolicyRule[];
    /**
     * Whether it writes the resource's status. Default: true, unless the kind is built in or its CRD has no status
     * subresource. Where several controllers of an operator write one status, each sets only the fields that it returns,
     * and all but the first report in a condition of their own: `BackupsReady` for the name `backups`.
     */
    readonly ownsStatus?: boolean;
    /**
     * The name of its finalizer. Default: `<operator>.<group>/<controller>`. If you drop `finalize`, state this, and the
     * controller keeps the right to release the resources that still have it.
     */
    readonly finalizer?: string;
    /**
     * Says what a resource should have. It is not called once deletion has begun, or when only a status that this
     * controller writes has changed.
     */
    reconcile(resource: Resource, context: OperatorContext): Result | Promise<Result>;
    /**
     * Cleans up outside the cluster. The resource stays until this has succeeded, so it may run more than once. To be
     * called again, throw, or return `{ requeueAfterMs }`.
     */
    finalize?(resource: Resource, context: OperatorContext): unknown;
  };

/**
 * Defines a controller by one function, from a resource to its children and status.
 *
 * Guarantees: children get the resource as their owner, and its namespace. An object of the same name that is not ours is
 * not adopted, unless the child says `adopt: true`. Nothing is pruned in a pass in which a child failed. A failure shows
 * in the `Ready` condition and as an Event, and no change means no write.
 *
 * @example
 * defineController({
 *   for: Site,
 *   owns: [{ apiVersion: "v1", kind: "ConfigMap" }],
 *   reconcile: (site) => ({ children: [pageFor(site)], status: { url: urlOf(site) } }),
 * });
 */
export function defineController<
  Resource = KubeObject,
  const Result extends DesiredState<StatusOf<Resource>> | void = DesiredState<StatusOf<Resource>> | void,
>(
  definition: ControllerDefinition<Resource, Result> & {
    readonly [
      Field in (
        | UnknownFields<{ status: StatusOf<Resource>; children: unknown; requeueAfterMs: unknown }, Result>
        | UnknownFields<
            Record<keyof ChildOptions | "object", unknown>,
            Result extends { children?: readonly (infer Each)[] | undefined }
              ? Extract<Each, { object: object }>
              : never
          >
      ) &
        string as `reconcile returns the unknown field ${Field}`
    ]: never;
  },
): NoInfer<ControllerDefinition<Resource>>;
export function defineController(definition: ControllerDefinition): ControllerDefinition {
  const check = new OptionChecker("defineController:", "Invalid");
  const checkQuery = (query: Query | undefined, field: string): void => {
    if (typeof query?.apiVersion !== "string" || typeof query.kind !== "string")
      throw check.error(field, "must be a defined kind, or have an apiVersion and a kind");
  };
  if (!isObject(definition)) throw check.error("its argument", "must be an object");
  checkQuery(definition.for, "for");
  definition.owns?.forEach((query, index) => checkQuery(query, `owns[${index}]`));
  definition.watches?.forEach((watch, index) => checkQuery(watch?.query, `watches[${index}].query`));
  if (typeof definition.reconcile !== "function") throw check.error("reconcile", "must be a function");
  if (!["function", "undefined"].includes(typeof definition.finalize))
    throw check.error("finalize", "must be a function");
  return definition;
}
