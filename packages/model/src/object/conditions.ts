import { getIn, isObject } from "./json.js";
import type { Condition } from "./object.js";

/** The conditions of an object that may have come from anywhere. */
export function conditionsOf(object: unknown): Condition[] {
  const conditions = getIn(object, ["status", "conditions"]);
  return Array.isArray(conditions) ? (conditions.filter(isObject) as Condition[]) : [];
}

/** One of an object's conditions, if it has that status where one is given. */
export function conditionOf(object: unknown, type: string, status?: string): Condition | undefined {
  return conditionsOf(object).find((found) => found.type === type && (status === undefined || found.status === status));
}
