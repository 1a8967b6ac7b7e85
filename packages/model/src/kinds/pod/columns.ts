import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, ageOf, at, type Column, field, listAt, NAME, NONE, text, wide } from "../../catalog/columns.js";
import { conditionOf } from "../../object/conditions.js";
import type { KubeObject } from "../../object/object.js";

type State = { reason?: string; exitCode?: number; finishedAt?: string };
type ContainerStatus = {
  name: string;
  ready?: boolean;
  started?: boolean;
  restartCount?: number;
  state?: { waiting?: State; running?: State; terminated?: State };
  lastState?: { terminated?: State };
};

const statusesOf = (pod: KubeObject): ContainerStatus[] => listAt(pod, "status.containerStatuses");
const initStatusesOf = (pod: KubeObject): ContainerStatus[] => listAt(pod, "status.initContainerStatuses");

const sidecarsOf = (pod: KubeObject): string[] =>
  listAt<{ name: string; restartPolicy?: string }>(pod, "spec.initContainers")
    .filter(({ restartPolicy }) => restartPolicy === "Always")
    .map(({ name }) => name);

/** The statuses of the containers that last: all but the init containers that run to completion. */
function lastingOf(pod: KubeObject): ContainerStatus[] {
  const sidecars = sidecarsOf(pod);
  return [...initStatusesOf(pod).filter(({ name }) => sidecars.includes(name)), ...statusesOf(pod)];
}

function readyOf(pod: KubeObject): string {
  const ready = lastingOf(pod).filter((status) => status.ready && status.state?.running);
  return `${ready.length}/${listAt(pod, "spec.containers").length + sidecarsOf(pod).length}`;
}

function reasonOf({ state: { waiting, terminated } = {} }: ContainerStatus): string | undefined {
  return waiting?.reason ?? (terminated && (terminated.reason ?? `ExitCode:${terminated.exitCode}`));
}

function statusOf(pod: KubeObject): string {
  const phase = at(pod, "status.phase") ?? "";
  if (pod.metadata.deletionTimestamp && phase !== "Succeeded" && phase !== "Failed") return "Terminating";
  const inits = initStatusesOf(pod);
  const sidecars = sidecarsOf(pod);
  const index = inits.findIndex(
    ({ name, state, started }) => state?.terminated?.exitCode !== 0 && !(started && sidecars.includes(name)),
  );
  if (index >= 0 && !conditionOf(pod, "Initialized", "True")) {
    const reason = reasonOf(inits[index]!);
    return `Init:${reason && reason !== "PodInitializing" ? reason : `${index}/${inits.length}`}`;
  }
  const reason = statusesOf(pod).map(reasonOf).find(Boolean);
  if (reason === "Completed" && statusesOf(pod).some(({ ready, state }) => ready && state?.running))
    return conditionOf(pod, "Ready", "True") ? "Running" : "NotReady";
  const isGated = conditionOf(pod, "PodScheduled")?.reason === "SchedulingGated";
  return reason ?? (isGated ? "SchedulingGated" : (at(pod, "status.reason") ?? phase));
}

function restartsOf(pod: KubeObject, now: number): string {
  const statuses = lastingOf(pod);
  const restarts = statuses.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0);
  const last = statuses
    .flatMap(({ lastState }) => lastState?.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return restarts > 0 && last ? `${restarts} (${ageOf(last, now)} ago)` : String(restarts);
}

function gatesOf(pod: KubeObject): string {
  const gates = listAt<{ conditionType: string }>(pod, "spec.readinessGates");
  const open = gates.filter(({ conditionType }) => conditionOf(pod, conditionType, "True"));
  return gates.length > 0 ? `${open.length}/${gates.length}` : NONE;
}

export const COLUMNS: ByKind<readonly Column[]> = {
  "/Pod": [
    NAME,
    text("Ready", readyOf),
    text("Status", statusOf),
    text("Restarts", restartsOf),
    AGE,
    ...wide(
      field("IP", "status.podIP", NONE),
      field("Node", "spec.nodeName", NONE),
      field("Nominated Node", "status.nominatedNodeName", NONE),
      text("Readiness Gates", gatesOf),
    ),
  ],
};
