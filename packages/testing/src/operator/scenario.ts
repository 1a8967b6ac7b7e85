import type { Clock } from "@deploywright/operations";
import type { Operator } from "@deploywright/operator";
import type { TestClusterClient } from "../calls/test-client.js";
import type { Runnable } from "../cluster/pass-runner.js";
import type { ClusterReader, ConvergenceScenario } from "../convergence/scenario.js";
import type { ServiceAccountRef } from "../rbac/policy.js";

/** What one life of the process under test is made from. */
export type OperatorTestHost = {
  /** For plain controllers. Pass it as it is, or spread into a wrapper, so that the check can follow them. */
  readonly client: TestClusterClient;
  /** The test's clock, for your own timers and timestamps. It is also `client.clock`. */
  readonly clock: Clock;
  /**
   * Wraps your fake of an outside system: a function, or an object with methods at any depth. A call through the
   * wrapper can fail undone (`serverError`), fail though it was done (`lostReply`), or be cut off by a crash.
   * A text with a digit that it returns, such as `bucket-1`, counts as an id, and may differ as a uid does. A number
   * does not, nor do one or two digits alone: list the fields that hold such an id in `ignore`.
   */
  outside<System extends object>(this: void, system: System): System;
};

/**
 * What {@link checkOperator} tries. Two defaults differ from those of `checkConvergence`: `faults` has `serverError`
 * too, and without `horizonMs` the clock follows requeues for up to five minutes, or until twelve in a row change nothing.
 */
export type OperatorScenario = Omit<ConvergenceScenario<TestClusterClient>, "reconcile"> & {
  /** Makes the operator, or plain controllers on `client`. It is called anew for each run, and after each crash. */
  readonly operator: (host: OperatorTestHost) => Operator | readonly Runnable[];
  /** Like `invariant`, but asked only when all is quiet. It is the place to compare an outside system with the cluster. */
  readonly atRest?: (cluster: ClusterReader) => unknown;
  /**
   * Run as this account, with the rights that the roles and bindings among `objects` give it. By default an operator
   * has those of its manifests, and plain controllers have all.
   */
  readonly serviceAccount?: ServiceAccountRef;
  /** Decides which changes are tried where there are too many to try all. Default 0. */
  readonly seed?: number;
};
