import type { DeploymentConfig, DeploymentStrategy, Pod, ReplicationController } from "@deploywright/model";
import type { Refusal, RolloutAction } from "../controller/action.js";
import { replicasOf } from "../controller/history.js";
import type { Progress } from "./progress.js";

/** Everything that a stage of one rollout decides from. */
export type Rollout = {
  deployment: ReplicationController;
  /** The config that it was made from, with its defaults. */
  config: DeploymentConfig;
  strategy: DeploymentStrategy;
  desired: number;
  /** The config's other deployments, newest first. */
  others: readonly ReplicationController[];
  /** The newest of them that is Complete. */
  old: ReplicationController | undefined;
  pods: readonly Pod[];
  progress: Progress;
  timeoutSeconds: number;
  refusal: Refusal | undefined;
  taggableNamespaces: readonly string[];
  now: number;
};

/**
 * What a stage concludes. `actions` are writes to other objects; `replicas` and `progress` change the deployment
 * itself, in one write after them.
 */
export type Outcome =
  | { state: "done"; actions?: RolloutAction[]; replicas?: number }
  | { state: "failed"; reason: string }
  | { state: "working"; actions?: RolloutAction[]; replicas?: number; progress?: Partial<Progress>; wakeAt?: number };

export const DONE: Outcome = { state: "done" };

export const failed = (reason: string): Outcome => ({ state: "failed", reason });

export const timeoutAt = ({ progress, timeoutSeconds }: Rollout): number => progress.movedAt + timeoutSeconds * 1000;

export const deadlineAt = ({ progress, strategy }: Rollout): number =>
  progress.startedAt + (strategy.activeDeadlineSeconds ?? Infinity) * 1000;

/** Waits for something until the stage's timeout, and then fails. */
export function waitFor(rollout: Rollout, awaited: string): Outcome {
  return rollout.now < timeoutAt(rollout)
    ? { state: "working", wakeAt: timeoutAt(rollout) }
    : failed(`timed out after ${rollout.timeoutSeconds}s waiting for ${awaited}`);
}

/** The available pods that are not about to be deleted. */
export function availableOf(deployment: ReplicationController): number {
  return Math.min(deployment.status?.availableReplicas ?? 0, replicasOf(deployment));
}

/** Whether a deployment's status describes its current spec. A host that reports no generations is believed. */
export function isObserved({ metadata, status }: ReplicationController): boolean {
  return (status?.observedGeneration ?? Infinity) >= (metadata.generation ?? 0);
}
