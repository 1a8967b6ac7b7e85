import type { Catalog, KubeObject, ObjectInput, Query, Stored, Typed } from "@deploywright/model";
import type { Clock, DryRunner, ListOptions, Page, Patcher, TypedPorts } from "@deploywright/operations";

/**
 * The client inside a reconcile. Every result is your own copy, but for the `fieldsV1` trees in `managedFields`, which
 * are shared and frozen. It has `patch` and `dryRun` where the controller's client has them.
 *
 * A write that names no field manager goes under the controller's name. If it edits an object that `reconcile` looks
 * after, it goes under `<name>-edit`, so that the next `reconcile` can tell it from a webhook's change, and undo it.
 */
export interface ControllerClient extends TypedPorts, Partial<Patcher>, Partial<DryRunner> {
  /** The controller's name. One that cannot name an annotation is shortened to one that can, with a digest. */
  readonly fieldManager: string;
  /** The controller's clock, which waits and timestamps on this client go by. */
  readonly clock: Clock;
  /** The controller's catalog, which `reconcile` and `reconcileAll` use unless you pass another. */
  readonly catalog?: Catalog | undefined;
  /**
   * Served from the cache if a watch covers the namespace, has the same selectors or lacks only the label selector,
   * and the result fits in `limit`. Otherwise, and if `fresh` is set, by the server.
   */
  list<T extends ObjectInput = KubeObject>(
    query: Query & Typed<T>,
    options?: ListOptions & { fresh?: boolean },
  ): Promise<Page<Stored<T>>>;
}
