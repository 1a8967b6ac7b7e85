import type { JsonObject } from "../object/json.js";
import type { KubeObject, StringMap } from "../object/object.js";
import type { KindName } from "./kind.js";

/** Where a rollout stands. `paused` means unfinished, and not moving until someone acts. */
export type RolloutState = "progressing" | "complete" | "failed" | "paused";

export type RolloutVerdict = readonly [state: RolloutState, detail: string];

/** What a count of pods can depend on. The objects' shapes have not been checked. */
export type PodCountInput = {
  readonly object: JsonObject;
  readonly live: JsonObject | undefined;
  /** The count at a path such as `spec.parallelism`. It throws for what is no count. */
  readonly countAt: (object: JsonObject | undefined, path: string) => number | undefined;
  /** How many nodes the caller says that there are, or else `reported`. It throws if neither is known. */
  readonly nodes: (reported: number | undefined) => number;
};

/** How a kind runs pods: what quotas, rollouts and direct edits need to know. */
export type PodRules = {
  /** What an object that leaves it out has. */
  readonly apiVersion: string;
  /** Default: `spec.template`. */
  readonly templatePath?: readonly string[];
  /** For a kind that scales by `spec.replicas`: the count without one. */
  readonly defaultReplicas?: number;
  /** For any other kind: how many pods `object` runs once it has replaced `live`. */
  readonly podCount?: (input: PodCountInput) => number;
  readonly rollout?: RolloutRules;
};

/** How a kind replaces its pods when its template changes. */
export type RolloutRules = {
  /** Whether an object that lacks its kind, as the items of client-node's lists do, is of this one. */
  readonly isRecognised: (has: (path: string) => boolean) => boolean;
  /** Judges a workload whose controller has seen its spec. */
  judge(workload: JsonObject): RolloutVerdict;
  /** Where it says how many pods a rollout may add, and what applies where it does not. Undefined if it adds none. */
  readonly surge?: (workload: JsonObject) => { readonly path: string; readonly fallback: number | string } | undefined;
  /** Its controller first scales the old pods to the new count, and then replaces them. */
  readonly scalesFirst?: boolean;
  readonly canPause?: boolean;
  readonly history: HistoryRules;
};

/** How a controller keeps a workload's earlier templates. */
export type HistoryRules = {
  /** The kind of object that holds one revision. */
  readonly holder: KindName;
  /** The labels of a workload's holders, where its own selector does not find them. */
  readonly labels?: (name: string) => StringMap;
  /** What a private copy of a holder says. */
  readonly read: (holder: KubeObject) => {
    readonly revision: unknown;
    readonly template: unknown;
    readonly cause?: string | undefined;
  };
  /** What an undo takes from a revision. Absent for a kind whose undo is an operation of its own. */
  readonly restores?: "template" | "templateAndAnnotations";
};
