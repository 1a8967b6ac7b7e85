import {
  formatLabelSelector,
  getIn,
  isLeft,
  isObject,
  isPodReady,
  type KubeObject,
  type LabelSelectorInput,
  type Pod,
  printable,
  type Query,
  type Ref,
} from "@deploywright/model";
import { compareText, firstText } from "../inspection/events.js";

const MOST_REASONS = 3;
const LONGEST_DETAIL = 200;

/** Where the pods are that an object makes from a template, if it makes any. */
export function podsOf({ namespace }: Ref, object: KubeObject): Query | undefined {
  const selector = getIn(object, ["spec", "selector"]);
  if (!isObject(selector) || getIn(object, ["spec", "template"]) == null) return undefined;
  const labelSelector = formatLabelSelector(selector as LabelSelectorInput);
  if (isLeft(labelSelector) || labelSelector.right === "") return undefined;
  return { apiVersion: "v1", kind: "Pod", namespace, labelSelector: labelSelector.right };
}

/**
 * Why an object's pods cannot be made, or are not ready: a sentence per distinct reason, such as
 * `Pod web-0 and 2 more: container app: ImagePullBackOff (...)`. A Pod is its own only pod.
 */
export function podReasons(object: KubeObject, pods: readonly KubeObject[]): string[] {
  const blocker = conditionsOf(object).find(
    (each) => firstText(each, "type") === "ReplicaFailure" && firstText(each, "status") === "True",
  );
  const blocked = firstText(blocker, "message", "reason");
  return [...(blocked ? [printable(blocked)] : []), ...reasonsOf(object.kind === "Pod" ? [object] : pods)];
}

const statusList = (object: KubeObject, key: string): unknown[] => [getIn(object, ["status", key]) ?? []].flat();
const conditionsOf = (object: KubeObject): unknown[] => statusList(object, "conditions");

function reasonsOf(pods: readonly KubeObject[]): string[] {
  const byReason = new Map<string, { names: string[]; detail: string | undefined }>();
  for (const pod of [...pods].sort((a, b) => compareText(a.metadata.name, b.metadata.name))) {
    const isWell = firstText(pod, "status.phase") === "Succeeded" || isPodReady(pod as Pod);
    // A pod on its way out fails its probes, which is no news.
    if (isWell || pod.metadata.deletionTimestamp) continue;
    const { reason, detail } = explain(pod);
    if (!byReason.has(reason)) byReason.set(reason, { names: [], detail });
    byReason.get(reason)!.names.push(pod.metadata.name);
  }
  return [...byReason].slice(0, MOST_REASONS).map(([reason, { names, detail }]) => {
    const more = names.length > 1 ? ` and ${names.length - 1} more` : "";
    return printable(`Pod ${names[0]}${more}: ${reason}${detail ? ` (${detail.slice(0, LONGEST_DETAIL)})` : ""}`);
  });
}

type Explanation = { reason: string; detail: string | undefined };

function explain(pod: KubeObject): Explanation {
  const containers = [...statusList(pod, "initContainerStatuses"), ...statusList(pod, "containerStatuses")];
  const conditions = conditionsOf(pod).filter((condition) => firstText(condition, "status") === "False");
  const reasonOf = (source: unknown): Explanation | undefined => {
    const reason = firstText(source, "reason");
    return reason === undefined ? undefined : { reason, detail: firstText(source, "message") };
  };
  const found = [reasonOf(pod.status), ...containers.map(explainContainer), ...conditions.map(reasonOf)];
  return (
    found.find((each) => each !== undefined) ?? {
      reason: firstText(pod, "status.phase") ?? "Pending",
      detail: undefined,
    }
  );
}

function explainContainer(status: unknown): Explanation | undefined {
  const exitOf = (state: string): string | undefined => {
    const ended = getIn(status, [state, "terminated"]);
    if (!isObject(ended) || ended.exitCode === 0) return undefined;
    return `${firstText(ended, "reason") ?? "Error"}, exit code ${Number(ended.exitCode)}`;
  };
  const waiting = firstText(status, "state.waiting.reason");
  const last = exitOf("lastState");
  const reason = waiting === undefined ? exitOf("state") : `${waiting}${last ? ` after ${last}` : ""}`;
  if (reason === undefined) return undefined;
  const detail = firstText(status, "state.waiting.message", "state.terminated.message");
  return { reason: `container ${firstText(status, "name")}: ${reason}`, detail };
}
