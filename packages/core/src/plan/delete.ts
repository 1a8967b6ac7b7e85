import {
  DeploywrightError,
  describeRef,
  getIn,
  type JsonObject,
  type KubeObject,
  readAsKind,
  type Ref,
} from "@deploywright/model";
import { RECORD_PREFIX } from "../record/record.js";
import { type Identity, mergeOwners } from "./identity.js";
import { DEFAULT_FIELD_MANAGER, type PlanOptions } from "./options.js";
import type { DeleteTarget, Plan } from "./report.js";

export const isTerminating = (live: JsonObject): boolean => Boolean(getIn(live, ["metadata", "deletionTimestamp"]));

/** The preconditions make sure that we delete the very object that we judged. */
export function deleteTarget(ref: Ref, live: JsonObject): DeleteTarget {
  const target: DeleteTarget = { ...ref };
  for (const field of ["uid", "resourceVersion"] as const) {
    const value = getIn(live, ["metadata", field]);
    if (typeof value === "string" && value !== "") target[field] = value;
  }
  return target;
}

/** The plan for an object that should not exist. */
export function planDelete(
  { kind, ref, owner }: Identity,
  live: JsonObject | undefined,
  options: PlanOptions,
): Plan<KubeObject> {
  const nothing = { changes: [], rollout: false, overridden: [], warnings: [] };
  if (!live) return { action: "none", ...nothing };
  if (isTerminating(live)) return { action: "none", ...nothing, warnings: ["The object is already being deleted"] };

  const { annotations, ownerReferences = [] } = readAsKind({ metadata: live.metadata }, kind, {
    asDeclared: true,
  }).metadata;
  if (owner) mergeOwners([owner], ownerReferences, ref);
  const manager = options.fieldManager ?? DEFAULT_FIELD_MANAGER;
  const isOurs =
    annotations?.[RECORD_PREFIX + manager] !== undefined || ownerReferences.some(({ uid }) => uid === owner?.uid);
  if (!isOurs && !options.force) {
    const message = `${describeRef(ref)} has neither a record of the manager ${manager} nor our owner, so it is not deleted. Pass force: true to delete it anyway.`;
    throw new DeploywrightError("NotOwned", message);
  }
  return { action: "delete", ...nothing, target: deleteTarget(ref, live) };
}
