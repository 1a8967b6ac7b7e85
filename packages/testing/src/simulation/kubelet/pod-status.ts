import { type Condition, type Container, formatTime, type Pod } from "@deploywright/model";
import type { PodState } from "./pod-state.js";

/** The status that a kubelet would report. Stating the same thing later gives an equal one. */
export function podStatus(pod: Pod, state: PodState, now: number): Pod["status"] {
  const time = formatTime(now);
  const { phase, reason, warning } = state;
  const { qosClass, conditions: before = [] } = pod.status ?? {};
  const condition = (type: string, holds: boolean, cause: object = {}): Condition => {
    const status = holds ? "True" : "False";
    const old = before.find((other) => other.type === type && other.status === status);
    return { type, status, ...(!holds && cause), lastTransitionTime: old?.lastTransitionTime ?? time };
  };
  if (state.unschedulable) {
    return {
      phase,
      qosClass,
      conditions: [condition("PodScheduled", false, { reason: "Unschedulable", message: warning?.message })],
    };
  }

  const gates = ((pod.spec.readinessGates ?? []) as { conditionType: string }[]).map(
    ({ conditionType }) => conditionType,
  );
  const gatesAreOpen = gates.every((gate) => before.some(({ type, status }) => type === gate && status === "True"));
  const ready = state.ready === true;
  const unready = {
    reason: { Succeeded: "PodCompleted", Failed: "PodFailed" }[phase as string] ?? "ContainersNotReady",
  };
  const own = [
    condition("Initialized", true),
    condition("Ready", ready && gatesAreOpen, ready ? { reason: "ReadinessGatesNotReady" } : unready),
    condition("ContainersReady", ready, unready),
    condition("PodScheduled", true),
  ];
  const startTime = (pod.status?.startTime as string | undefined) ?? time;
  const initialized: PodState = { phase: "Succeeded", exitCode: 0, ready: true };
  return {
    phase,
    qosClass,
    startTime,
    ...(reason && { reason, message: warning?.message }),
    conditions: [...before.filter(({ type }) => !own.some((other) => other.type === type)), ...own],
    containerStatuses: pod.spec.containers.map((container) => containerStatus(container, state, startTime, time)),
    initContainerStatuses: pod.spec.initContainers?.map((container) =>
      containerStatus(container, container.restartPolicy === "Always" ? state : initialized, startTime, startTime),
    ),
  };
}

function containerStatus({ name, image }: Container, state: PodState, startedAt: string, time: string): object {
  const { waiting, exitCode, ready = false, warning } = state;
  const exit = (finishedAt: string) => ({
    terminated: { exitCode, reason: exitCode ? "Error" : "Completed", startedAt, finishedAt },
  });
  const common = { name, image, imageID: "", ready, started: false, restartCount: 0 };
  if (waiting === undefined) {
    return exitCode === undefined
      ? { ...common, started: true, state: { running: { startedAt } } }
      : { ...common, state: exit(time) };
  }
  const restarted = exitCode !== undefined && { restartCount: 1, lastState: exit(startedAt) };
  return { ...common, ...restarted, state: { waiting: { reason: waiting, message: warning?.message } } };
}
