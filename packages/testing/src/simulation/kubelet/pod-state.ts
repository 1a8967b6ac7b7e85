import type { Pod } from "@deploywright/model";
import type { Behavior } from "./behavior.js";

/** Where a pod stands, in brief. */
export type PodState = {
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  ready?: boolean;
  /** Why its containers wait. */
  waiting?: string;
  /** How its containers last ended. */
  exitCode?: number;
  unschedulable?: boolean;
  /** The pod's own `status.reason`. */
  reason?: string;
  warning?: { reason: string; message: string };
};

export const STARTING: PodState = { phase: "Pending", waiting: "ContainerCreating" };
export const READY: PodState = { phase: "Running", ready: true };
export const PAST_DEADLINE: PodState = {
  phase: "Failed",
  exitCode: 137,
  reason: "DeadlineExceeded",
  warning: { reason: "DeadlineExceeded", message: "Pod was active on the node longer than the specified deadline" },
};

/** The state in which a behavior leaves a pod. */
export function finalState({ metadata, spec }: Pod, { outcome, message }: Behavior): PodState {
  const warning = (reason: string, usual: string) => ({ warning: { reason, message: message ?? usual } });
  const { name, image = "" } = spec.containers[0] ?? {};
  switch (outcome) {
    case "unready":
      return { phase: "Running", ...warning("Unhealthy", "Readiness probe failed") };
    case "stall":
      return {
        ...STARTING,
        ...warning("FailedCreatePodSandBox", "Failed to create pod sandbox: context deadline exceeded"),
      };
    case "unschedulable":
      return {
        phase: "Pending",
        unschedulable: true,
        ...warning("FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu."),
      };
    case "imagePullError":
      return {
        phase: "Pending",
        waiting: "ImagePullBackOff",
        ...warning("Failed", `Failed to pull image "${image}": not found`),
      };
    case "succeed":
    case "fail": {
      const exitCode = outcome === "fail" ? 1 : 0;
      if (spec.restartPolicy === "Never" || (spec.restartPolicy === "OnFailure" && exitCode === 0)) {
        return exitCode === 0
          ? { phase: "Succeeded", exitCode }
          : { phase: "Failed", exitCode, ...warning("Failed", `Container ${name} exited with code 1`) };
      }
      const backOff = warning("BackOff", `Back-off restarting failed container ${name} in pod ${metadata.name}`);
      return { phase: "Running", waiting: "CrashLoopBackOff", exitCode, ...backOff };
    }
    default:
      return READY;
  }
}
