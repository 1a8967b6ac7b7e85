import { controllerOf, describeRef, getOwn, type KubeObject, type Ref } from "@deploywright/model";
import { deleteTarget } from "../plan/delete.js";
import type { Plan } from "../plan/report.js";
import { isRecordKey, RECORD_PREFIX } from "../record/record.js";
import { memberMark, objectKey, SET_LABEL_PREFIX, type SetIdentity } from "./identity.js";
import type { Location } from "./inventory.js";
import { type ObjectSet, optsOutOfPruning, PRUNE_ANNOTATION } from "./members.js";
import { holdsOtherObjects } from "./stages.js";

/** What pruning does with an object that the set made and no longer declares. */
export type PruneVerdict =
  | { readonly ref: Ref; readonly plan: Plan<KubeObject> & { action: "delete" }; readonly warning?: undefined }
  | { readonly ref: Ref; readonly plan?: undefined; readonly warning: string };

/**
 * Judges one object found at `location`. Nothing means that it is not pruning's business: it is declared,
 * already on its way out, or not provably ours.
 */
export function judgeForPruning(set: ObjectSet, location: Location, live: KubeObject): PruneVerdict | undefined {
  const identity = set.pruning;
  const { name, deletionTimestamp } = live.metadata;
  // A custom kind may be cluster-scoped although it was declared with a namespace.
  const namespace = live.metadata.namespace || location.namespace;
  const ref = { apiVersion: location.apiVersion, kind: location.kind, ...(namespace && { namespace }), name };
  if (identity === undefined || deletionTimestamp || holdsOtherObjects(ref)) return undefined;
  if (!wasMadeBy(identity, ref, live) || set.members.has(objectKey(ref))) return undefined;

  const reason = reasonToKeep(identity, live);
  if (reason !== undefined) return { ref, warning: `${describeRef(ref)} has left the set, but is kept: ${reason}` };
  const report = { changes: [], rollout: false, overridden: [], warnings: [] };
  return { ref, plan: { action: "delete", ...report, target: deleteTarget(ref, live) } };
}

const setLabelsOf = ({ metadata }: KubeObject): string[] =>
  Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(SET_LABEL_PREFIX));

const recordsOf = ({ metadata }: KubeObject): string[] => Object.keys(metadata.annotations ?? {}).filter(isRecordKey);

function wasMadeBy({ label, owner, fieldManager, exclusive }: SetIdentity, ref: Ref, live: KubeObject): boolean {
  if (owner !== undefined && controllerOf(live)?.uid !== owner.uid) return false;
  if (label !== undefined) return getOwn(live.metadata.labels ?? undefined, label) === memberMark(ref);
  if (setLabelsOf(live).length > 0) return false;

  // Anyone can name our owner, so it takes a trace of our manager too. Exclusive mode leaves no record.
  const records = recordsOf(live);
  if (records.includes(RECORD_PREFIX + fieldManager)) return true;
  const writers = live.metadata.managedFields;
  if (writers?.length) return writers.some(({ manager, subresource }) => manager === fieldManager && !subresource);
  return records.length === 0 && exclusive;
}

function reasonToKeep({ label, owner, fieldManager }: SetIdentity, live: KubeObject): string | undefined {
  if (optsOutOfPruning(live)) return `it has the annotation ${PRUNE_ANNOTATION}: "false"`;
  const otherOwner = live.metadata.ownerReferences?.find(({ uid }) => uid !== owner?.uid);
  if (otherOwner !== undefined) return `it also belongs to ${describeRef(otherOwner)}`;
  if (setLabelsOf(live).some((key) => key !== label)) return "it is also in another set";
  const isShared = recordsOf(live).some((key) => key !== RECORD_PREFIX + fieldManager);
  return isShared ? "another field manager also declares it" : undefined;
}
