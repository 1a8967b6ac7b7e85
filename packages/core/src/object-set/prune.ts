import {
  controllerOf,
  describeRef,
  getOwn,
  type KubeObject,
  printable,
  quote,
  type Ref,
  toWire,
} from "@deploywright/model";
import { deleteTarget } from "../plan/delete.js";
import { KEEP_MARKERS, PRUNE_ANNOTATION } from "../plan/keep-markers.js";
import type { Plan, Report } from "../plan/report.js";
import { ACCEPTED_PREFIX, RECORD_PREFIX } from "../record/record.js";
import { hasMark, managersDeclaring, managersOf, objectKey, type SetIdentity, setLabelsOf } from "./set-id.js";
import type { Location } from "./inventory.js";
import { type Member, type ObjectSet, optsOutOfPruning } from "./members.js";
import { holdsOtherObjects, waveOfObject } from "./stages.js";

/** What pruning does with an object that the set made and no longer declares. */
export type PruneVerdict = { readonly ref: Ref; readonly wave: number; readonly live: KubeObject } & (
  | { readonly outcome: "delete"; readonly plan: Plan<KubeObject> & { action: "delete" } }
  /** Its deletion has begun, and is only to be waited for. */
  | { readonly outcome: "terminating" }
  /** `release` is the object without our label, to be written so that the last set to drop it deletes it. */
  | { readonly outcome: "keep"; readonly warning: string; readonly release?: KubeObject }
);

/** Judges one object found at `location`. Nothing means that it is not pruning's business: it is declared, or not provably ours. */
export function judgeForPruning(set: ObjectSet, location: Location, live: KubeObject): PruneVerdict | undefined {
  const identity = set.pruning;
  const { name, deletionTimestamp } = live.metadata;
  // A custom kind may be cluster-scoped although it was declared with a namespace.
  const namespace = live.metadata.namespace || location.namespace;
  const ref = { apiVersion: location.apiVersion, kind: location.kind, ...(namespace && { namespace }), name };
  if (identity === undefined || holdsOtherObjects(ref)) return undefined;
  if (!wasMadeBy(identity, ref, live) || set.members.has(objectKey(ref))) return undefined;

  // The items of a typed list lack their kind.
  const object = { ...live, apiVersion: ref.apiVersion, kind: ref.kind };
  const subject = { ref, wave: waveOfObject(set.waveOf, ref, object), live: object };
  if (deletionTimestamp) return { ...subject, outcome: "terminating" };
  const kept = (reason: string) =>
    ({ ...subject, outcome: "keep", warning: `${describeRef(ref)} has left the set, but is kept: ${reason}` }) as const;
  const otherSets = setLabelsOf(live).filter((label) => label !== identity.label);
  if (otherSets.length > 0) {
    return {
      ...kept(`it is also in another set, by the label ${otherSets[0]}`),
      release: released(identity, object, otherSets),
    };
  }
  const reason = reasonToKeep(identity, live) ?? (set.keep?.(object) ? "the option keep spares it" : undefined);
  if (reason !== undefined) return kept(reason);
  const report = { changes: [], rollout: false, overridden: [], warnings: [] };
  return { ...subject, outcome: "delete", plan: { action: "delete", ...report, target: deleteTarget(ref, live) } };
}

/**
 * What takes the place of the delete, if a member with `enabled: false` is also in another set and `force` is not given.
 * `release` is as in a {@link PruneVerdict}.
 */
export function spareForOtherSets(
  { identity }: ObjectSet,
  { ref, options }: Member,
  live: KubeObject | undefined,
): { report: Report & { action: "none" }; release?: KubeObject } | undefined {
  if (options.enabled !== false || options.force || identity?.label === undefined) return undefined;
  if (live === undefined || live.metadata.deletionTimestamp) return undefined;
  const labels = setLabelsOf(live);
  const otherSets = labels.filter((label) => label !== identity.label);
  if (otherSets.length === 0) return undefined;
  const warnings = [`It is disabled, but is kept: it is also in another set, by the label ${otherSets[0]}`];
  const report = { action: "none" as const, changes: [], rollout: false, overridden: [], warnings };
  if (!labels.includes(identity.label)) return { report };
  return { report, release: released(identity, { ...live, apiVersion: ref.apiVersion, kind: ref.kind }, otherSets) };
}

function wasMadeBy({ label, owner, fieldManager, exclusive }: SetIdentity, ref: Ref, live: KubeObject): boolean {
  if (owner !== undefined && controllerOf(live)?.uid !== owner.uid) return false;
  if (label !== undefined) return hasMark(live, label, ref);
  if (setLabelsOf(live).length > 0) return false;

  // Anyone can name our owner, so it takes a trace of our manager too. Exclusive mode leaves no record.
  const managers = managersOf(live);
  if (managers.includes(fieldManager)) return true;
  const writers = live.metadata.managedFields;
  if (writers?.length) return writers.some(({ manager, subresource }) => manager === fieldManager && !subresource);
  return managers.length === 0 && exclusive;
}

const ourManagers = ({ fieldManager, anyManager, label }: SetIdentity, live: KubeObject): string[] =>
  anyManager && label !== undefined ? [fieldManager, ...managersDeclaring(live, label)] : [fieldManager];

function reasonToKeep(identity: SetIdentity, live: KubeObject): string | undefined {
  if (optsOutOfPruning(live)) return `it has the annotation ${PRUNE_ANNOTATION}: "false"`;
  for (const marker of KEEP_MARKERS) {
    const value = getOwn(live.metadata[marker.in] ?? undefined, marker.key);
    if (typeof value === "string" && marker.keeps(value)) return `it is marked ${marker.key}: ${quote(value)}`;
  }
  const otherOwner = live.metadata.ownerReferences?.find(({ uid }) => uid !== identity.owner?.uid);
  if (otherOwner !== undefined) return `it also belongs to ${describeRef(otherOwner)}`;
  const ours = ourManagers(identity, live);
  return managersOf(live).some((manager) => !ours.includes(manager))
    ? "another field manager also declares it"
    : undefined;
}

/** An object without the set's label, and without a record that no other set shares. */
function released(identity: SetIdentity, live: KubeObject, otherSets: readonly string[]): KubeObject {
  const body = toWire(live) as KubeObject;
  const { metadata } = body;
  delete metadata.managedFields;
  delete metadata.labels![identity.label!];
  const stillInUse = otherSets.flatMap((label) => managersDeclaring(live, label));
  for (const manager of ourManagers(identity, live)) {
    if (stillInUse.includes(manager)) continue;
    for (const prefix of [RECORD_PREFIX, ACCEPTED_PREFIX]) delete metadata.annotations?.[prefix + manager];
  }
  return body;
}

const PLATFORM_FINALIZER = /^(?:orphan|foregroundDeletion|(?:[^/]*\.)?(?:kubernetes|k8s)\.io\/.*)$/;

/** The finalizers that some controller outside Kubernetes itself must remove. */
export const foreignFinalizersOf = ({ metadata }: KubeObject): string[] =>
  metadata.finalizers?.filter((finalizer) => !PLATFORM_FINALIZER.test(finalizer)) ?? [];

/** Without a wait, what removes an object's finalizers may be deleted before it gets to them. */
export function finalizerWarning(ref: Ref, live: KubeObject): string {
  const finalizers = foreignFinalizersOf(live);
  return printable(
    `${describeRef(ref)} has the finalizer ${finalizers.join(", ")}, and stays Terminating if what removes that has left the set too. Pass wait: true to delete in order`,
  );
}
