import {
  EDITABLE_KINDS,
  historyRulesOf,
  planPause,
  planRestart,
  planResume,
  planScale,
  planUndo,
  type WorkloadEdit,
} from "@deploywright/core";
import { isLeft, type KubeObject, type Result, unwrap } from "@deploywright/model";
import { type Client, DIRECT_FIELD_MANAGER, type Lister } from "../port/ports.js";
import { retryOnConflict } from "../port/retry.js";
import { assertDigitsKept, assertNoDryRun, writeObject } from "../port/write.js";
import { clockOf } from "../time/clock.js";
import { listSelected } from "./history.js";
import { assertIsTarget, readExisting, targetRef, type WorkloadTarget } from "./target.js";

/** Options of a direct edit. `dryRun` is refused: preview an edit with its pure form, such as `planScale`. */
export type EditOptions = {
  /**
   * Who managedFields credits. Default `deploywright-client`. Never give the planner's: it would take the edit for
   * the cluster's rewrite of its own values.
   */
  fieldManager?: string;
  /** Aborting it rejects the call with the signal's reason. A write that was already sent may still be applied. */
  signal?: AbortSignal;
};

/** The workload after a direct edit. Nothing was written unless `changed`. */
export type EditResult = { changed: boolean; object: KubeObject };

/** Reads, decides and writes, and starts again after a lost race. A refusal by `decide` is final. */
async function editWorkload<Decided extends WorkloadEdit>(
  client: Pick<Client, "get" | "update">,
  target: WorkloadTarget,
  action: keyof typeof EDITABLE_KINDS,
  options: EditOptions,
  decide: (live: KubeObject) => Result<Decided> | Promise<Result<Decided>>,
): Promise<Omit<Decided, "body"> & EditResult> {
  assertNoDryRun(options);
  const { fieldManager = DIRECT_FIELD_MANAGER, signal } = options;
  const ref = targetRef(target, EDITABLE_KINDS[action], action);
  const { decision, object } = await retryOnConflict(async () => {
    // Always fresh: from a stale copy, "nothing to do" would be wrong and no Conflict would show it.
    const live = await readExisting(client, ref, { fresh: true, signal });
    assertIsTarget(target, ref, live);
    const decision = await decide(live);
    if (isLeft(decision) || !decision.right.changed) return { decision, object: live };
    return { decision, object: await writeObject(client, "update", decision.right.body, { fieldManager, signal }) };
  }, signal);
  const { body: _, ...decided } = unwrap(decision);
  return { ...decided, object } as Omit<Decided, "body"> & EditResult;
}

/** Takes a workload that keeps its revisions in ReplicaSets or ControllerRevisions back to one of them. */
export function undoWorkloadRollout(
  client: Pick<Client, "get" | "update"> & Lister,
  target: WorkloadTarget,
  options: EditOptions & { toRevision?: number },
): Promise<EditResult & { revision: number }> {
  let { toRevision } = options;
  return editWorkload(client, target, "undo", options, async (live) => {
    const candidates = await listSelected(client, live, historyRulesOf(live.kind).holder, options.signal);
    const decision = planUndo(live, candidates, { toRevision });
    // After a race with another undo, "the previous revision" would be the one that both meant to leave.
    if (isLeft(decision)) return decision;
    toRevision = decision.right.revision;
    // A client puts back only the digits of the object that it updates, not those of an old revision.
    if (decision.right.changed) assertDigitsKept(decision.right.body, live);
    return decision;
  });
}

/**
 * Replaces every pod of a Deployment, StatefulSet, DaemonSet or DeploymentConfig, by setting
 * `kubectl.kubernetes.io/restartedAt` on its template. The planner keeps that. A DeploymentConfig rolls only if it has
 * a ConfigChange trigger.
 */
export function restartRollout(
  client: Pick<Client, "get" | "update">,
  target: WorkloadTarget,
  options: EditOptions & {
    /** The time to stamp the template with. Default: the present, by the client's `clock` if it has one. */
    now?: Date | number;
  } = {},
): Promise<EditResult> {
  return editWorkload(client, target, "restart", options, (live) =>
    planRestart(live, options.now ?? clockOf(client).now()),
  );
}

/** Stops a Deployment or DeploymentConfig from rolling out template changes. Undo and restart are then refused. */
export function pauseRollout(
  client: Pick<Client, "get" | "update">,
  target: WorkloadTarget,
  options: EditOptions = {},
): Promise<EditResult> {
  return editWorkload(client, target, "pause", options, planPause);
}

/** Lets a paused Deployment or DeploymentConfig roll out again. */
export function resumeRollout(
  client: Pick<Client, "get" | "update">,
  target: WorkloadTarget,
  options: EditOptions = {},
): Promise<EditResult> {
  return editWorkload(client, target, "resume", options, planResume);
}

/**
 * Sets the replica count of a Deployment, StatefulSet, DeploymentConfig, ReplicaSet or ReplicationController.
 * With `currentReplicas`, any other live count is a Conflict.
 */
export function scaleWorkload(
  client: Pick<Client, "get" | "update">,
  target: WorkloadTarget,
  replicas: number,
  options: EditOptions & {
    /** A precondition: any other live count is a Conflict. */
    currentReplicas?: number;
  } = {},
): Promise<EditResult> {
  return editWorkload(client, target, "scale", options, (live) => planScale(live, replicas, options));
}
