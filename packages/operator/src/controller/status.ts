import { type ConditionInput, type StatusInput } from "@deploywright/core";
import {
  type Condition,
  DeploywrightError,
  getIn,
  type JsonObject,
  type KubeObject,
  printable,
  readinessOf,
  toWire,
} from "@deploywright/model";
import { fillDefaults, type OpenApiSchema } from "../schema/openapi.js";

export type ReadyCondition = ConditionInput & { readonly status: boolean; readonly message: string };

const MOST_NAMED = 3;

/** `Ready`, by the children's readiness. */
export function readyBy(children: readonly KubeObject[], now: number): ReadyCondition {
  const unready = children
    .map((child) => ({ child, ...readinessOf(child, { now }) }))
    .filter(({ state }) => state !== "ready");
  if (unready.length === 0) return { type: "Ready", status: true, reason: "Ready", message: "All children are ready" };
  const failed = unready.filter(({ state }) => state === "failed");
  const lines = (failed.length > 0 ? failed : unready)
    .map(({ child, message }) => `${child.kind} ${child.metadata.name}: ${message}`)
    .sort();
  if (lines.length > MOST_NAMED) lines.splice(MOST_NAMED, Infinity, `and ${lines.length - MOST_NAMED} more`);
  return {
    type: "Ready",
    status: false,
    reason: failed.length > 0 ? "ChildFailed" : "Progressing",
    message: lines.join("; "),
  };
}

/** `Ready`, after a failure. `otherwise` is the reason for an error that has none that a condition can hold. */
export function readyAfter(error: unknown, otherwise: string): ReadyCondition {
  const hasReason = error instanceof DeploywrightError && /^[A-Za-z]\w{0,127}$/.test(error.reason);
  const message = printable(String((error as Error | undefined)?.message ?? error));
  return { type: "Ready", status: false, reason: hasReason ? error.reason : otherwise, message };
}

/** The stored `Ready` condition. */
export function readyOf(resource: KubeObject | undefined): Condition | undefined {
  const conditions = getIn(resource, ["status", "conditions"]);
  return Array.isArray(conditions) ? (conditions as Condition[]).find(({ type }) => type === "Ready") : undefined;
}

/** The fields to set after a pass. `schema` is that of the status; its fields that `returned` lacks are removed. */
export function statusToSet(
  resource: KubeObject,
  returned: StatusInput | undefined,
  ready: ReadyCondition,
  schema: OpenApiSchema | undefined,
): StatusInput {
  const { conditions = [], ...given } = returned ?? {};
  const own = conditions.find(({ type }) => type === "Ready");
  const isOwnTrue = own?.status === true || own?.status === "True";
  const hasFailed = !ready.status && ready.reason !== "Progressing";
  const chosen = own && !hasFailed && (ready.status || !isOwnTrue) ? own : ready;

  const fields: JsonObject = {};
  if (returned !== undefined) {
    for (const field of Object.keys(schema?.properties ?? {})) fields[field] = undefined;
    // With the defaults that the server would add, or each pass would try to remove them.
    Object.assign(fields, given, schema && fillDefaults(toWire(given), schema));
  }
  return {
    ...fields,
    observedGeneration: resource.metadata.generation,
    conditions: [chosen, ...conditions.filter((condition) => condition !== own)],
  };
}
