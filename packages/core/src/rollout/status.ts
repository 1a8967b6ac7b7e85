import {
  conditionOf,
  getIn,
  isObject,
  podRulesOf,
  printable,
  type RolloutState,
  type RolloutVerdict,
  workloadKind,
} from "@deploywright/model";
import { describeObject, ROLLING_KINDS, type RollingWorkload } from "./workload-input.js";

/** A rollout's state, and one line for people that names the workload. */
export type RolloutStatus = { state: RolloutState; message: string };

/**
 * Where a Deployment's, StatefulSet's, DaemonSet's or DeploymentConfig's rollout stands, by kubectl's rules.
 * A status older than the spec is never `complete` or `failed`. Any other input is `failed`, and the message says why.
 * kubectl refuses every OnDelete workload; here one whose pods are all up to date and ready is `complete`.
 */
export function rolloutStatus(workload: object): RolloutStatus {
  const [state, detail] = judge(workload);
  return { state, message: printable(`${describeObject(workload)}: ${detail}`) };
}

function judge(input: unknown): RolloutVerdict {
  const rules = podRulesOf(workloadKind(input))?.rollout;
  if (!isObject(input) || !rules) {
    return ["failed", `has no rollout. Only these kinds do: ${ROLLING_KINDS.join(", ")}`];
  }
  const workload = { ...input, spec: input.spec ?? {} } as RollingWorkload;
  const verdict: RolloutVerdict = isObserved(workload)
    ? rules.judge(workload)
    : ["progressing", "waiting for its controller to observe the latest spec"];
  const held = verdict[0] === "progressing" && getIn(workload, ["spec", "paused"]) === true;
  return held ? ["paused", `paused until it is resumed; ${verdict[1]}`] : verdict;
}

function isObserved({ metadata, status }: RollingWorkload): boolean {
  if (!isObject(status) || Object.values(status).every((value) => value === undefined)) return false;
  return (status.observedGeneration ?? 0) >= (metadata?.generation ?? 0) && status.observedGeneration !== 0;
}

/**
 * The ReplicaSet that a Deployment's missed deadline is about. The controller keeps that condition
 * through an undo until a count moves, so it may be about an earlier rollout.
 */
export function timedOutReplicaSet(workload: object): string | undefined {
  return /^ReplicaSet "([^"]+)" has timed out/.exec(conditionOf(workload, "Progressing")?.message ?? "")?.[1];
}
