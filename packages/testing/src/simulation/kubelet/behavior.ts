import { DeploywrightError, type Pod, quote } from "@deploywright/model";

const OUTCOMES: readonly PodOutcome[] = [
  "ready",
  "unready",
  "succeed",
  "fail",
  "stall",
  "unschedulable",
  "imagePullError",
  "manual",
];

/**
 * What becomes of a simulated pod. The default is `ready` under `restartPolicy: Always`, else `succeed`. An outcome that
 * is trouble also records the Warning Event that a kubelet or scheduler would.
 * - `ready`, `unready`: it runs, and passes or fails its readiness probe.
 * - `succeed`, `fail`: its containers exit. If its restart policy starts them again, it is in CrashLoopBackOff.
 * - `stall`, `unschedulable`, `imagePullError`: it stays Pending.
 * - `manual`: its status is left to the test.
 */
export type PodOutcome =
  "ready" | "unready" | "succeed" | "fail" | "stall" | "unschedulable" | "imagePullError" | "manual";

/** An outcome, or one with details. */
export type PodBehavior =
  | PodOutcome
  | {
      readonly outcome: PodOutcome;
      /** The time from the pod's creation to the outcome. Until then it starts, or runs if it is going to exit. */
      readonly afterMs?: number;
      /** The text of its Warning Event and its status. */
      readonly message?: string;
    };

/** Says what becomes of a pod. By default one whose restart policy is Always gets ready, and any other succeeds. */
export type PodRule = (pod: Pod) => PodBehavior | undefined;

export type Behavior = Exclude<PodBehavior, string>;

export function readBehavior(given: PodBehavior): Behavior {
  const behavior = typeof given === "string" ? { outcome: given } : given;
  if (!OUTCOMES.includes(behavior?.outcome)) {
    const message = `${quote(String(behavior?.outcome))} is not a pod's outcome. Use one of ${OUTCOMES.join(", ")}.`;
    throw new DeploywrightError("BadRequest", message, { field: "outcome" });
  }
  if (!((behavior.afterMs ?? 0) >= 0))
    throw new DeploywrightError("BadRequest", "A pod's afterMs must be 0 or more.", { field: "afterMs" });
  return behavior;
}
