import type { KubeObject } from "@deploywright/model";
import type { TypedPorts } from "@deploywright/operations";
import type { Call, Fault } from "../calls/call.js";
import type { TestClient, TestClusterClient } from "../calls/test-client.js";
import type { TestClusterOptions } from "../cluster/engine.js";

/** One fault in a run. Calls are numbered from 1, across passes. */
export type PlannedFault = {
  readonly call: number;
  readonly fault: Fault;
  /** Which of the runs of `checkOperator` it is in. */
  readonly during?: string;
};

/** What an invariant can read. Its reads are always up to date. */
export interface ClusterReader extends Pick<TypedPorts, "get" | "list"> {
  /** Every object, of every kind. */
  objects(): Promise<KubeObject[]>;
}

/** A part of the end state that may differ: a path in every object, a path in some, or without `path` whole objects. */
export type IgnoreRule =
  | string
  | {
      /** The objects' kind. */
      readonly kind: string;
      /** Default: every object of the kind. */
      readonly name?: string;
      /** Such as `data.password`. Default: the whole object. */
      readonly path?: string;
    };

/** What {@link checkConvergence} tries. For logic that patches or dry-runs, `Client` is `TestClusterClient`. */
export type ConvergenceScenario<Client extends TestClient = TestClient> = TestClusterOptions & {
  /** One pass of the logic under test. It may resolve to `{ requeueAfterMs }`. After a crash it gets a new client. */
  readonly reconcile: (client: Client) => unknown;
  /** What must hold after every change. It throws, or returns false, if it does not. */
  readonly invariant?: (cluster: ClusterReader) => unknown;
  /** What others do to the cluster, such as an edit or a delete. Each step runs, without faults, once all is at rest. */
  readonly steps?: readonly ((client: Client) => unknown)[];
  /** The faults to try. Default: all but `serverError`. */
  readonly faults?: readonly Fault[];
  /** Also try a second fault after each first one that did no harm. */
  readonly pairs?: boolean;
  /** The most pairs to try, spread evenly over all of them. Default 1000. */
  readonly maxPairs?: number;
  /** Try only these faults, in one run: a failure's `faults`. */
  readonly replay?: readonly PlannedFault[];
  /** What may differ between two runs' end states, such as a random password. */
  readonly ignore?: readonly IgnoreRule[];
  /** How far the clock may move, at the start and after each step, for a `requeueAfterMs` or a deadline. Default 0. */
  readonly horizonMs?: number;
  /** How many passes in a row may change something, or fail, before that counts as never resting. Default 100. */
  readonly maxPasses?: number;
  /** Resets whatever the logic keeps outside the cluster. */
  readonly beforeRun?: () => unknown;
  /** Clears what the logic keeps in memory, as a restart would. */
  readonly afterCrash?: () => unknown;
  /** Aborting it ends the check, which rejects with the signal's reason. */
  readonly signal?: AbortSignal;
};

/** What both checks take. */
export type CheckOptions = Omit<ConvergenceScenario<TestClusterClient>, "reconcile">;

/** One run that went wrong. */
export type ConvergenceFailure = {
  /** `nondeterministic` means that two runs without faults end differently, so that none with faults can be judged. */
  kind: "diverged" | "invariant" | "neverRests" | "nondeterministic";
  /** Pass these as `replay` to repeat this run alone. Empty if it fails without any fault. */
  faults: PlannedFault[];
  /** The faults and what came of them. */
  message: string;
  /** The run's passes and calls, a line each. */
  trace: string;
  calls: Call[];
};

/** What {@link checkConvergence} found. */
export type ConvergenceResult = {
  /** How many runs were made, the one without faults included. */
  runs: number;
  failures: ConvergenceFailure[];
  /** How many pairs `maxPairs` left out. */
  skipped: number;
};
