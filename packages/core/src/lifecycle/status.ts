import { type Condition, equal, isObject, type JsonObject, setOwn, toWire } from "@deploywright/model";
import { type ConditionInput, withCondition } from "./condition.js";

/** Fields of a status to set. Each replaces the old value, and undefined removes it; `conditions` merge by type. */
export type StatusInput = { readonly conditions?: readonly ConditionInput[] | undefined } & (
  object | { readonly [field: string]: unknown }
);

/** The status with these fields set, or undefined if it already says the same. */
export function statusAfter(
  live: unknown,
  { conditions = [], ...fields }: StatusInput,
  { generation, now }: { generation: number | undefined; now: number },
): JsonObject | undefined {
  const before = isObject(live) ? live : {};
  const status = { ...before };
  for (const [field, value] of Object.entries(fields)) {
    if (value == null) delete status[field];
    else setOwn<unknown>(status, field, toWire(value));
  }
  for (const input of conditions) {
    const old = Array.isArray(status.conditions) ? (status.conditions as Condition[]) : [];
    const next = withCondition(old, { ...input, observedGeneration: input.observedGeneration ?? generation }, now);
    if (next.some((condition, i) => !saysTheSame(old[i], condition, input))) status.conditions = next;
  }
  return equal(status, before) ? undefined : status;
}

/** The status less its condition of this type, or undefined if it has none. */
export function statusWithoutCondition(live: unknown, type: string): JsonObject | undefined {
  if (!isObject(live) || !Array.isArray(live.conditions)) return undefined;
  const conditions = (live.conditions as Condition[]).filter((condition) => condition.type !== type);
  return conditions.length === live.conditions.length ? undefined : { ...live, conditions };
}

/** Many kinds store neither an empty message nor a generation, and offering those again must not count as a change. */
function saysTheSame(old: Condition | undefined, next: Condition, input: ConditionInput): boolean {
  if (old === undefined || old === next) return old === next;
  const storesGeneration = old.observedGeneration !== undefined || input.observedGeneration !== undefined;
  return (
    old.status === next.status &&
    old.reason === next.reason &&
    (old.message ?? "") === next.message &&
    (!storesGeneration || old.observedGeneration === next.observedGeneration)
  );
}
