import {
  controllerOf,
  type DaemonSet,
  type Deployment,
  type DeploymentConfig,
  DeploywrightError,
  describeInput,
  getIn,
  isObject,
  kindsWithPods,
  type KubeObject,
  type ObjectMeta,
  podRulesOf,
  type StatefulSet,
  toWire,
  workloadKind,
} from "@deploywright/model";

/** A workload that replaces its pods when its template changes. */
export type RollingWorkload = Deployment | StatefulSet | DaemonSet | DeploymentConfig;

export const ROLLING_KINDS: readonly string[] = /* @__PURE__ */ kindsWithPods(({ rollout }) => rollout);

/** A workload as messages name it, even one that came without its kind. */
export function describeObject(object: unknown): string {
  return describeInput({ kind: workloadKind(object), metadata: getIn(object, ["metadata"]) });
}

/** Refuses a kind that `action` does not apply to. */
export function assertKindSupports(kind: unknown, kinds: readonly string[], action: string, subject: string): void {
  if (kinds.includes(kind as string)) return;
  const message = `${subject}: cannot ${action}. That takes one of these kinds: ${kinds.join(", ")}.`;
  throw new DeploywrightError("Unsupported", message, { field: "kind" });
}

/** A private wire copy of a workload of one of `kinds`, with every field kept. */
export function readWorkload<W extends RollingWorkload = RollingWorkload>(
  input: unknown,
  kinds: readonly string[],
  action: string,
): W {
  if (!isObject(input)) throw new DeploywrightError("BadRequest", `cannot ${action}: the workload is not an object`);
  const kind = workloadKind(input);
  assertKindSupports(kind, kinds, action, describeObject(input));
  const workload = toWire(input);
  for (const path of [["metadata"], ["spec", "template", "spec"]]) {
    if (isObject(getIn(workload, path))) continue;
    const field = path.join(".");
    throw new DeploywrightError("Invalid", `${describeObject(input)}: ${field} must be an object`, { field });
  }
  workload.kind = kind;
  workload.apiVersion ??= podRulesOf(kind)?.apiVersion;
  return workload as W;
}

/** A list that a host supplied. It is not copied: a cache may hold many objects, and few of them matter. */
export function readList<T = KubeObject>(items: unknown, name: string): T[] {
  if (items === undefined) return [];
  if (Array.isArray(items)) return items.filter((item) => isObject(getIn(item, ["metadata"]))) as T[];
  throw new DeploywrightError("BadRequest", `${name} must be an array. Of a list response, pass its items.`);
}

/** Whether `owner` controls `object`: by uid, or by name on a host that assigns no uids. */
export function isControlledBy(object: { metadata: ObjectMeta }, owner: { metadata: ObjectMeta }): boolean {
  const controller = controllerOf(object);
  if (controller === undefined) return false;
  const { uid, name, namespace } = owner.metadata;
  return uid ? controller.uid === uid : controller.name === name && object.metadata.namespace === namespace;
}
