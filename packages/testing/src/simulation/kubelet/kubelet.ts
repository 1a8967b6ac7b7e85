import { clone, type Pod } from "@deploywright/model";
import { createdAt, isActive } from "../pods.js";
import type { Round } from "../round.js";
import { type Behavior, type PodRule, readBehavior } from "./behavior.js";
import { finalState, PAST_DEADLINE, type PodState, READY, STARTING } from "./pod-state.js";
import { podStatus } from "./pod-status.js";

/** The scheduler and kubelet. The rule is asked at every turn, so a running pod can start to fail, and recover. */
export async function syncPod(round: Round, pod: Pod, rule: PodRule | undefined): Promise<void> {
  if (!isActive(pod)) return;
  const behavior = readBehavior(
    rule?.(clone(pod)) ?? ((pod.spec.restartPolicy ?? "Always") === "Always" ? "ready" : "succeed"),
  );
  if (behavior.outcome === "manual") return;
  const state = stateNow(round, pod, behavior);
  const written = await round.setStatus(pod, podStatus(pod, state, round.now), "kubelet");
  if (written === pod || !state.warning) return;
  await round.warn(
    pod,
    state.unschedulable ? "default-scheduler" : "kubelet",
    state.warning.reason,
    state.warning.message,
  );
}

function stateNow(round: Round, pod: Pod, behavior: Behavior): PodState {
  const { outcome, afterMs = 0 } = behavior;
  const { activeDeadlineSeconds } = pod.spec;
  const startTime = pod.status?.startTime as string | undefined;
  if (startTime && activeDeadlineSeconds && round.isOverdue(Date.parse(startTime) + activeDeadlineSeconds * 1000))
    return PAST_DEADLINE;
  if (afterMs === 0 || round.hasReached(createdAt(pod) + afterMs)) return finalState(pod, behavior);
  return outcome === "succeed" || outcome === "fail" ? READY : STARTING;
}
