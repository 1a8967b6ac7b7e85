import type { KubeObject, ObjectInput } from "@deploywright/model";
import type { ObjectKey } from "../cache/key.js";
import { findTerm, type LeaderTerm } from "../leader/term.js";
import type { ControllerOptions, ControllerStatus } from "./options.js";
import { Runner } from "./runner.js";

/** Reconciles each object of one kind whenever it, or something that it depends on, changes. */
export interface Controller {
  /** The name that it was given. */
  readonly name: string;
  /**
   * Runs until the signal aborts. Reconciles in progress then have their signals aborted, but their clients keep
   * working so that they can finish; it resolves once they have ended or timed out. It can be run again afterwards.
   *
   * When `term` ends it stops too, and its clients refuse further calls at once. Without one, it takes the term of the
   * elector's work in which it is started.
   *
   * Rejects if a watch is refused from the start (401, 403, an unknown kind), after five tries in about three seconds.
   * A watch that has worked is retried for ever, and readiness fails meanwhile.
   */
  run(signal: AbortSignal, term?: LeaderTerm): Promise<void>;
  /** Reconciles an object because of something outside the cluster. Does nothing for one that does not exist. */
  enqueue(key: ObjectKey): void;
  /** Where it stands now. It does no I/O. */
  status(): ControllerStatus;
}

/**
 * Makes a {@link Controller}. Controllers and informers share their watches and caches if they have the same client,
 * or wrappers of it that leave `list` and `watch` as they are.
 *
 * @example
 * const controller = createController({
 *   client,
 *   name: "sites",
 *   for: { apiVersion: "example.com/v1", kind: "Site" },
 *   owns: [{ apiVersion: "v1", kind: "ConfigMap" }],
 *   async reconcile(site, context) {
 *     await reconcile(context.client, pageOf(site), { owner: site });
 *   },
 * });
 * await controller.run(signal);
 */
export function createController<T extends ObjectInput = KubeObject>(
  options: ControllerOptions<T & Pick<KubeObject, "apiVersion" | "kind" | "metadata">>,
): Controller {
  const runner = new Runner(options);
  return {
    name: options.name,
    // Not every second argument is a term: `signals.map(controller.run)` passes an index.
    run: (signal, term) => runner.run(signal, term?.signal === undefined ? findTerm(signal) : term),
    enqueue: (key) => runner.enqueue(key),
    status: () => runner.status(),
  };
}
