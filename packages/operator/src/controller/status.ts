import { type StatusInput } from "@deploywright/core";
import {
  type Condition,
  DeploywrightError,
  equal,
  getIn,
  type JsonObject,
  type KubeObject,
  printable,
  type Query,
  type Readiness,
  readinessOf,
  toWire,
} from "@deploywright/model";
import { withServerDefaults } from "../kind/server-defaults.js";
import { selects } from "./children.js";
import type { ControllerSettings } from "./settings.js";

export type ReadyCondition = { readonly status: boolean; readonly reason: string; readonly message: string };

const MOST_NAMED = 3;

/** By convention an object without a status is ready, but not one that our own controller has yet to look at. */
function readinessOfChild(child: KubeObject, reported: readonly Query[], now: number): Readiness {
  const isAwaited =
    reported.some((query) => selects(query, child)) && getIn(child, ["status", "observedGeneration"]) === undefined;
  return isAwaited ? { state: "progressing", message: "waiting for its controller" } : readinessOf(child, { now });
}

/** `Ready`, by the children's readiness. */
export function readyBy(children: readonly KubeObject[], reported: readonly Query[], now: number): ReadyCondition {
  const unready = children
    .map((child) => ({ child, ...readinessOfChild(child, reported, now) }))
    .filter(({ state }) => state !== "ready");
  if (unready.length === 0) return { status: true, reason: "Ready", message: "All children are ready" };
  const failed = unready.filter(({ state }) => state === "failed");
  const lines = (failed.length > 0 ? failed : unready)
    .map(({ child, message }) => `${child.kind} ${child.metadata.name}: ${message}`)
    .sort();
  if (lines.length > MOST_NAMED) lines.splice(MOST_NAMED, Infinity, `and ${lines.length - MOST_NAMED} more`);
  return {
    status: false,
    reason: failed.length > 0 ? "ChildFailed" : "Progressing",
    message: lines.join("; "),
  };
}

/** `Ready`, after a failure. `otherwise` is the reason for an error that has none that a condition can hold. */
export function readyAfter(error: unknown, otherwise: string): ReadyCondition {
  const hasReason = error instanceof DeploywrightError && /^[A-Za-z]\w{0,127}$/.test(error.reason);
  const message = printable(String((error as Error | undefined)?.message ?? error));
  return { status: false, reason: hasReason ? error.reason : otherwise, message };
}

/** The stored condition of a type. */
export function storedCondition(resource: KubeObject | undefined, wanted: string): Condition | undefined {
  const conditions = getIn(resource, ["status", "conditions"]);
  return Array.isArray(conditions) ? (conditions as Condition[]).find(({ type }) => type === wanted) : undefined;
}

/** With `{ ...resource.status }` the last verdict comes back. As the function's own, a failure would stay for good. */
export function withoutEcho(status: StatusInput | undefined, stored: Condition | undefined): StatusInput | undefined {
  if (!status?.conditions) return status;
  return { ...status, conditions: status.conditions.filter((condition) => !equal(condition, stored)) };
}

/** The fields to set after a pass. Those of the schema that `returned` lacks are removed, unless they may be another's. */
export function statusToSet(
  { definition, defined, readyType, sharesStatus }: ControllerSettings,
  resource: KubeObject,
  returned: StatusInput | undefined,
  ready: ReadyCondition,
): StatusInput {
  const schema = defined?.schema.properties?.status;
  const { conditions = [], ...given } = returned ?? {};
  const own = conditions.find(({ type }) => type === readyType);
  const isOwnTrue = own?.status === true || own?.status === "True";
  const hasFailed = !ready.status && ready.reason !== "Progressing";
  const chosen = own && !hasFailed && (ready.status || !isOwnTrue) ? own : { type: readyType, ...ready };

  const fields: JsonObject = {};
  if (returned !== undefined) {
    // With the defaults that the server would add, or each pass would try to remove them.
    const filled = (
      defined ? withServerDefaults(defined.catalog, definition.for, { status: given }).status : toWire(given)
    ) as JsonObject;
    const written = Object.keys(sharesStatus ? given : { ...schema?.properties, ...given });
    for (const field of written) fields[field] = filled[field];
  }
  return {
    ...fields,
    observedGeneration: resource.metadata.generation,
    conditions: [chosen, ...conditions.filter((condition) => condition !== own)],
  };
}
