import {
  attempt,
  type Deployment,
  DeploywrightError,
  ensureIn,
  formatTime,
  getIn,
  kindsWithPods,
  type KubeObject,
  podRulesOf,
  type Result,
  REVISION_ANNOTATION,
  type StringMap,
} from "@deploywright/model";
import { historyRulesOf, type StoredRevision, storedRevisions } from "./history.js";
import { isSameTemplate } from "./template.js";
import { describeObject, readWorkload, ROLLING_KINDS, type RollingWorkload } from "./workload-input.js";

/** A direct edit of a workload. Send `body` as an update if `changed`; it carries the resourceVersion that was read. */
export type WorkloadEdit = { changed: boolean; body: KubeObject };

/** The kinds that each direct edit applies to. */
export const EDITABLE_KINDS: Readonly<Record<"undo" | "restart" | "pause" | "resume" | "scale", readonly string[]>> = {
  undo: kindsWithPods(({ rollout }) => rollout?.history.restores),
  restart: ROLLING_KINDS,
  pause: kindsWithPods(({ rollout }) => rollout?.canPause),
  resume: kindsWithPods(({ rollout }) => rollout?.canPause),
  scale: kindsWithPods(({ defaultReplicas }) => defaultReplicas !== undefined),
};

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
const MAX_REPLICAS = 2 ** 31 - 1;

// These describe the Deployment or ReplicaSet that they are on, not a revision.
const BOOKKEEPING = new Set([
  "kubectl.kubernetes.io/last-applied-configuration",
  REVISION_ANNOTATION,
  "deployment.kubernetes.io/revision-history",
  "deployment.kubernetes.io/desired-replicas",
  "deployment.kubernetes.io/max-replicas",
  "deprecated.deployment.rollback.to",
]);

function open(input: object, action: keyof typeof EDITABLE_KINDS): RollingWorkload {
  const workload = readWorkload(input, EDITABLE_KINDS[action], action);
  // A cache may have trimmed them, and the server keeps its own when none are sent.
  delete workload.metadata.managedFields;
  return workload;
}

function assertNotPaused(workload: RollingWorkload, action: string): void {
  if (getIn(workload, ["spec", "paused"]) !== true) return;
  const message = `${describeObject(workload)}: cannot ${action} while spec.paused is set. Resume it first.`;
  throw new DeploywrightError("Invalid", message, { field: "spec.paused" });
}

/**
 * Takes a Deployment, StatefulSet or DaemonSet back to `toRevision`, or to the one before the newest, as kubectl does.
 * `candidates` are as for `revisionsOf`. The replica count stays. `revision` is the one restored.
 */
export function planUndo(
  workload: object,
  candidates: readonly object[],
  options: {
    /** The revision to restore. Default, and with 0: the one before the newest. */
    toRevision?: number | undefined;
  } = {},
): Result<WorkloadEdit & { revision: number }> {
  return attempt(() => {
    const body = open(workload, "undo");
    assertNotPaused(body, "undo");
    const { revision, template, annotations } = chooseRevision(body, candidates, options.toRevision);
    if (isSameTemplate(body.spec.template, template)) return { changed: false, body, revision };
    body.spec.template = template;
    if (historyRulesOf(body.kind).restores === "templateAndAnnotations")
      body.metadata.annotations = restoredAnnotations(body, annotations);
    return { changed: true, body, revision };
  });
}

function chooseRevision(workload: RollingWorkload, candidates: readonly object[], wanted = 0): StoredRevision {
  const subject = describeObject(workload);
  if (!Number.isSafeInteger(wanted) || wanted < 0) {
    throw new DeploywrightError("BadRequest", `${subject}: toRevision must be a whole number, 0 or more`);
  }
  const history = storedRevisions(workload, candidates);
  const chosen = wanted === 0 ? history.at(-2) : history.find(({ revision }) => revision === wanted);
  if (chosen !== undefined) return chosen;
  const missing = wanted === 0 ? "no previous revision to go back to" : `no revision ${wanted}`;
  const known = history.map(({ revision }) => revision).join(", ") || "none";
  throw new DeploywrightError("NotFound", `${subject} has ${missing}. Its revisions: ${known}.`, { retryable: false });
}

function restoredAnnotations({ metadata }: RollingWorkload, ofRevision: StringMap): StringMap {
  return Object.fromEntries([
    ...Object.entries(metadata.annotations ?? {}).filter(([key]) => BOOKKEEPING.has(key)),
    ...Object.entries(ofRevision).filter(([key]) => !BOOKKEEPING.has(key)),
  ]);
}

/** Replaces every pod by stamping the template with `now`, as `kubectl rollout restart` does. */
export function planRestart(workload: object, now: Date | number): Result<WorkloadEdit> {
  return attempt(() => {
    const body = open(workload, "restart");
    assertNotPaused(body, "restart");
    const time = new Date(now);
    if (Number.isNaN(time.getTime())) {
      throw new DeploywrightError("BadRequest", `${describeObject(body)}: now must be a Date, or milliseconds`);
    }
    const annotations = ensureIn(body.spec.template, ["metadata", "annotations"]);
    const before = annotations[RESTARTED_AT];
    // Whole seconds would make a second restart in one second do nothing, or undo the first.
    const sameSecond = typeof before === "string" && before.startsWith(formatTime(time).slice(0, -1));
    annotations[RESTARTED_AT] = sameSecond ? time.toISOString() : formatTime(time);
    return { changed: annotations[RESTARTED_AT] !== before, body };
  });
}

/** Stops a Deployment or DeploymentConfig from rolling out template changes. */
export function planPause(workload: object): Result<WorkloadEdit> {
  return attempt(() => setPaused(open(workload, "pause") as Deployment, true));
}

/** Lets a paused Deployment or DeploymentConfig roll out again. */
export function planResume(workload: object): Result<WorkloadEdit> {
  return attempt(() => setPaused(open(workload, "resume") as Deployment, false));
}

function setPaused(body: Deployment, paused: boolean): WorkloadEdit {
  const changed = (body.spec.paused === true) !== paused;
  if (paused) body.spec.paused = true;
  else delete body.spec.paused;
  return { changed, body };
}

/** Sets the replica count. With `currentReplicas`, any other live count is a Conflict. */
export function planScale(
  workload: object,
  replicas: number,
  {
    currentReplicas,
  }: {
    /** A precondition: any other live count is a Conflict. */
    currentReplicas?: number | undefined;
  } = {},
): Result<WorkloadEdit> {
  return attempt(() => {
    const body = open(workload, "scale") as Deployment;
    const field = "spec.replicas";
    if (!Number.isInteger(replicas) || replicas < 0 || replicas > MAX_REPLICAS) {
      const message = `${describeObject(body)}: ${field} must be a whole number from 0 to ${MAX_REPLICAS}`;
      throw new DeploywrightError("Invalid", message, { field });
    }
    const before = body.spec.replicas ?? podRulesOf(body.kind)?.defaultReplicas;
    if (currentReplicas !== undefined && currentReplicas !== before) {
      const message = `${describeObject(body)}: ${field} is ${before}, not the expected ${currentReplicas}. Read it again and decide anew.`;
      throw new DeploywrightError("Conflict", message, { field, retryable: false });
    }
    body.spec.replicas = replicas;
    return { changed: replicas !== before, body };
  });
}
