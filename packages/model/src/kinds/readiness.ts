import { rulesFor } from "../catalog/by-kind.js";
import {
  explain,
  failed,
  numberAt,
  progressing,
  type Readiness,
  type ReadinessRule,
  ready,
} from "../catalog/readiness-rule.js";
import { printable } from "../error/printable.js";
import { conditionOf, conditionsOf } from "../object/conditions.js";
import { getIn, isObject } from "../object/json.js";
import type { ObjectInput } from "../object/object.js";
import { READINESS_TABLES } from "./readiness.generated.js";

/** What {@link readinessOf} takes beyond the object. */
export type ReadinessOptions = {
  /** With the time, a Pod that is still unschedulable 15 seconds after its creation has failed. Without it, it is progressing. */
  readonly now?: Date | number | undefined;
};

/**
 * Whether an object of any kind, as it was read from a cluster, has reached what its spec asks for.
 *
 * It follows kstatus, the convention of Flux and kpt. The first of these decides: a `deletionTimestamp`; a
 * `status.observedGeneration` other than `metadata.generation`; a true `Reconciling` or `Stalled` condition; the rule
 * of a built-in kind; a `Ready` condition. An object with none of them is ready.
 *
 * Unlike in kstatus, a Job is ready only once it is complete, and a failed Pod has failed.
 * Caveats: a custom resource whose controller has written no status yet looks ready. A status of the wrong shape counts as absent.
 *
 * @example
 * readinessOf(deployment); // { state: "progressing", message: "1 of 3 pods are available" }
 */
export function readinessOf(object: ObjectInput, options?: ReadinessOptions): Readiness;
/** As the callback of `map`, which passes an index. */
export function readinessOf(object: ObjectInput, index?: number): Readiness;
export function readinessOf(object: ObjectInput, options?: ReadinessOptions | number): Readiness {
  const now = typeof options === "object" && options?.now !== undefined ? Number(options.now) : undefined;
  const { state, message } = byConvention(object) ?? ruleOf(object)(object, now);
  return { state, message: printable(message) };
}

function byConvention(object: unknown): Readiness | undefined {
  if (!isObject(object)) return failed("it is not a Kubernetes object");
  if (getIn(object, ["metadata", "deletionTimestamp"])) return { state: "terminating", message: "being deleted" };
  const generation = numberAt(object, "metadata.generation", -1);
  const observed = numberAt(object, "status.observedGeneration", generation);
  if (generation !== -1 && observed !== generation)
    return progressing(`waiting for its controller to observe generation ${generation}`);
  for (const condition of conditionsOf(object).filter(({ status }) => status === "True")) {
    if (condition.type === "Reconciling") return progressing(explain(condition, "reconciling"));
    if (condition.type === "Stalled") return failed(explain(condition, "stalled"));
  }
  return undefined;
}

function ruleOf({ apiVersion, kind }: ObjectInput): ReadinessRule {
  if (typeof apiVersion !== "string" || typeof kind !== "string") return byReadyCondition;
  return (
    rulesFor(READINESS_TABLES, { apiVersion: apiVersion.replace(/^extensions\//, "apps/"), kind }) ?? byReadyCondition
  );
}

function byReadyCondition(object: unknown): Readiness {
  const condition = conditionOf(object, "Ready");
  if (condition?.status === "False" || condition?.status === "Unknown")
    return progressing(explain(condition, "not ready"));
  return ready(condition ? explain(condition, "ready") : "exists");
}
