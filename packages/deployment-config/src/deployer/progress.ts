import { annotationOf, isObject, type ReplicationController } from "@deploywright/model";
import { annotated, PROGRESS_ANNOTATION } from "../controller/history.js";

const STAGES = ["start", "pre", "roll", "stopOld", "mid", "first", "rest", "await", "post", "custom"] as const;

/** One part of a strategy. */
export type Stage = (typeof STAGES)[number];

/** Every strategy takes its stages in the order of the list above. */
export const isLaterStage = (stage: Stage, than: Stage): boolean => STAGES.indexOf(stage) > STAGES.indexOf(than);

/** What a deployer must remember between passes. Times are in milliseconds since the epoch. */
export type Progress = {
  stage: Stage;
  startedAt: number;
  /** When the stage began, or a replica count last changed. Timeouts run from here. */
  movedAt: number;
  /** The replica counts at `movedAt`, new and then old. */
  counts?: string;
  /** When the new deployment was last scaled up. */
  raisedAt?: number;
  /** When the stage's pod was first seen, which tells a deleted pod from one that is yet to be created. */
  podSeenAt?: number;
};

/** A deployment's progress. Without one that we can read, its rollout starts over, which repeats no finished hook. */
export function progressOf(deployment: ReplicationController): Progress | undefined {
  let stored: unknown;
  try {
    stored = JSON.parse(annotationOf(deployment, PROGRESS_ANNOTATION) ?? "null");
  } catch {
    return undefined;
  }
  if (!isObject(stored)) return undefined;
  const { v, ...progress } = stored;
  const { stage, startedAt, movedAt, raisedAt = 0, podSeenAt = 0 } = progress;
  const isSound =
    STAGES.some((known) => known === stage) && [startedAt, movedAt, raisedAt, podSeenAt].every(Number.isFinite);
  return v === 1 && isSound ? (progress as Progress) : undefined;
}

export function withProgress(deployment: ReplicationController, progress: Progress | undefined): ReplicationController {
  return annotated(deployment, { [PROGRESS_ANNOTATION]: progress && JSON.stringify({ v: 1, ...progress }) });
}
