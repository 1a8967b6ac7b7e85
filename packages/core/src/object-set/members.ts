import {
  attempt,
  DeploywrightError,
  describeRef,
  getIn,
  isLeft,
  isObject,
  type JsonObject,
  type KubeObject,
  type ObjectInput,
  type Query,
  type Ref,
  type StringMap,
  toWire,
} from "@deploywright/model";
import { identify } from "../plan/identity.js";
import { PRUNE_ANNOTATION } from "../plan/keep-markers.js";
import { badOption, checkOptions, type PlanOptions } from "../plan/options.js";
import { templatePathOf } from "../plan/triggers.js";
import { withOwnDefinitions } from "./definitions.js";
import { identifySet, managersDeclaring, memberMark, objectKey, setLabelsOf, type SetIdentity } from "./set-id.js";
import { distinctLocations, isLocation, type Location } from "./inventory.js";
import { holdsOtherObjects, inWaves, kindKey, waveOfObject } from "./stages.js";

/** Options of `planAll`. Those of `plan` apply to every object. */
export type PlanAllOptions = PlanOptions & {
  /**
   * Names the set within `namespace`: up to 40 lower-case letters, digits and `-`. Its objects get the label
   * `set.deploywright/<set>-<id>`, whose value is a digest of the object's name, so that a copy is no member.
   */
  readonly set?: string | undefined;
  /**
   * Delete what this `set` or `owner` made earlier and no longer declares, unless anything failed. Default `false`.
   * By `owner` alone, that is what has its controller reference and a trace of the field manager, so also what plain
   * `reconcile` made for it. A delete carries the uid and resourceVersion that were judged.
   */
  readonly prune?: boolean | undefined;
  /** Options for one object, on top of the others. */
  readonly optionsFor?: ((ref: Ref, index: number) => MemberOptions | undefined) | undefined;
};

/** The options that may differ between the objects of a set. */
export type MemberOptions = Omit<PlanOptions, "fieldManager" | "namespace" | "owner">;

/** What `reconcileAll` decides by, beyond the options of `planAll`. `ReconcileAllOptions` says what each means. */
export type SetRules = {
  readonly waveOf?: ((object: KubeObject) => number | undefined) | undefined;
  readonly keep?: ((live: KubeObject) => boolean) | undefined;
  readonly pruneKinds?: readonly Query[] | undefined;
};

/** One declared object. */
export type Member = {
  /** Its position in the caller's list. */
  readonly index: number;
  readonly ref: Ref;
  /** Its name in labels and inventories. That does not depend on a catalog, so a cluster-scoped one may have a namespace. */
  readonly storedRef: Ref;
  readonly wave: number;
  readonly desired: ObjectInput;
  readonly options: PlanOptions;
  /** Why it cannot even be planned. */
  readonly refusal?: DeploywrightError;
};

/** Members that may be under way at once. */
export type Stage = readonly Member[];

/** A set of objects, checked and in order. */
export type ObjectSet = SetRules & {
  /** What is to exist. A stage starts when the one before it is over. */
  readonly waves: readonly (readonly Stage[])[];
  /** What is declared with `enabled: false`. It comes after every wave. */
  readonly removals: readonly Stage[];
  readonly members: ReadonlyMap<string, Member>;
  /** Absent when nothing is to be remembered for pruning. */
  readonly identity: SetIdentity | undefined;
  /** The identity, if this pass prunes. */
  readonly pruning: SetIdentity | undefined;
  /** Where it declares objects that could be pruned one day. */
  readonly locations: readonly Location[];
};

export const optsOutOfPruning = (object: unknown): boolean =>
  getIn(object, ["metadata", "annotations", PRUNE_ANNOTATION]) === "false";

/** Every stage of a set, in the order of applying. */
export const stagesOf = ({ waves, removals }: ObjectSet): Stage[] => [...waves.flat(), ...removals];

/** Throws for what is wrong with the whole set. What is wrong with one object becomes its `refusal`. */
export function readSet(objects: readonly ObjectInput[], given: PlanAllOptions & SetRules): ObjectSet {
  checkSetOptions(given);
  if (!Array.isArray(objects)) throw new DeploywrightError("Invalid", "The objects of a set must be an array");
  const { set, prune, optionsFor: _, waveOf, keep, pruneKinds, ...rest } = given;
  const shared = { ...rest, catalog: withOwnDefinitions(given.catalog, objects) };
  const identity = prune || set !== undefined ? identifySet(set, shared) : undefined;

  const all = refuseDuplicates(
    Array.from(objects, (object, index) => readMember(object, index, shared, given, identity)),
  );
  const enabled = withNamespacesInTime(
    all.filter(({ options }) => options.enabled !== false),
    pruneKinds ? undefined : identity?.namespace,
  );
  const disabled = all.filter(({ options }) => options.enabled === false);
  const written = enabled.flatMap(({ refusal, storedRef }) =>
    refusal || holdsOtherObjects(storedRef) ? [] : storedRef,
  );
  return {
    waves: inWaves(enabled),
    removals: inWaves(disabled).flat().reverse(),
    members: new Map(all.flatMap((member) => [member.ref, member.storedRef].map((ref) => [objectKey(ref), member]))),
    identity,
    pruning: prune && !optsOutOfPruning(shared.owner) ? identity : undefined,
    locations: distinctLocations(written),
    waveOf,
    keep,
    // An owner can have no child outside its own namespace.
    pruneKinds: pruneKinds?.map(({ apiVersion, kind, labelSelector, namespace }) => ({
      apiVersion,
      kind,
      labelSelector,
      namespace: (getIn(shared.owner, ["metadata", "namespace"]) as string | undefined) || namespace,
    })),
  };
}

/** Moves each Namespace up to the first wave that writes into it. Every wave may write the inventory, at `home`. */
function withNamespacesInTime(members: readonly Member[], home: string | undefined): Member[] {
  const firstWaves = new Map<string | undefined, number>();
  for (const { ref, wave } of members) {
    if (holdsOtherObjects(ref)) continue;
    for (const name of [ref.namespace, home]) firstWaves.set(name, Math.min(wave, firstWaves.get(name) ?? wave));
  }
  return members.map((member) => {
    const first = kindKey(member.ref) === "/Namespace" ? firstWaves.get(member.ref.name) : undefined;
    return first !== undefined && first < member.wave ? { ...member, wave: first } : member;
  });
}

function checkSetOptions(options: PlanAllOptions & SetRules): void {
  checkOptions(options);
  const { prune = false, pruneKinds, owner } = options;
  if (typeof prune !== "boolean") badOption("prune", "must be true or false");
  for (const name of ["optionsFor", "waveOf", "keep"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "function") badOption(name, "must be a function");
  }
  if (pruneKinds === undefined) return;
  if (!Array.isArray(pruneKinds) || !pruneKinds.every(isLocation)) {
    badOption("pruneKinds", "must be a list of { apiVersion, kind }");
  }
  if (owner === undefined) badOption("pruneKinds", "needs an owner");
}

function readMember(
  object: ObjectInput,
  index: number,
  shared: PlanOptions,
  { optionsFor, waveOf, pruneKinds }: PlanAllOptions & SetRules,
  identity: SetIdentity | undefined,
): Member {
  const read = attempt((): Member => {
    const { kind, ref } = identify(object, shared);
    // Triggers for the whole set pass over a Job, whose template cannot change.
    const canRoll = templatePathOf(object as JsonObject, kind) !== undefined && !kind.runsOnce;
    const { fieldManager, namespace, owner } = shared;
    const options = {
      ...shared,
      ...(!canRoll && { rolloutTriggers: undefined }),
      ...optionsFor?.({ ...ref }, index),
      fieldManager,
      namespace,
      owner,
    };
    checkOptions(options);
    if (pruneKinds && !pruneKinds.some((query) => kindKey(query) === kindKey(ref))) {
      const message = `${describeRef(ref)} is of a kind that pruneKinds lacks, so it could never be pruned. Add its kind.`;
      throw new DeploywrightError("Invalid", message, { field: "kind" });
    }
    const storedRef = ref.namespace || !shared.catalog ? ref : identify(object, { ...shared, catalog: undefined }).ref;
    const label = holdsOtherObjects(ref) ? undefined : identity?.label;
    const desired = label === undefined ? object : withLabels(object, { [label]: memberMark(storedRef) });
    return { index, ref, storedRef, wave: waveOfObject(waveOf, ref, object as KubeObject), options, desired };
  });
  if (!isLeft(read)) return read.right;
  const ref = looseRef(object, shared);
  return { index, ref, storedRef: ref, wave: 0, desired: object, options: shared, refusal: read.left };
}

/**
 * What a member declares, given what is live. Two sets of one field manager share one record, so each declares the
 * other's label too: else it would remove it, and then take the object for its own alone.
 */
export function declaredBeside(
  { desired, options }: Member,
  set: ObjectSet,
  live: KubeObject | undefined,
): ObjectInput {
  const own = set.identity?.label;
  if (own === undefined || live === undefined) return desired;
  const isAnotherManagers = (label: string): boolean => {
    const managers = managersDeclaring(live, label);
    return managers.length > 0 && !managers.includes(set.identity!.fieldManager);
  };
  const others = setLabelsOf(live).filter(
    (label) => label !== own && (options.mode === "exclusive" || !isAnotherManagers(label)),
  );
  if (others.length === 0) return desired;
  return withLabels(desired, Object.fromEntries(others.map((label) => [label, live.metadata.labels![label]!])));
}

function withLabels(object: ObjectInput, labels: StringMap): ObjectInput {
  const copy = toWire(object);
  const metadata = copy.metadata as JsonObject;
  // Labels of a wrong type stay as they are, for the planner to refuse.
  if (metadata.labels == null || isObject(metadata.labels)) metadata.labels = { ...metadata.labels, ...labels };
  return copy;
}

/** As much of a Ref as a malformed object has. */
function looseRef(object: unknown, { namespace: fallback, owner }: PlanOptions): Ref {
  const text = (from: unknown, ...path: string[]): string => {
    const value = getIn(from, path);
    return typeof value === "string" ? value : "";
  };
  const namespace = text(object, "metadata", "namespace") || fallback || text(owner, "metadata", "namespace");
  const type = { apiVersion: text(object, "apiVersion"), kind: text(object, "kind") };
  return { ...type, ...(namespace && { namespace }), name: text(object, "metadata", "name") };
}

/** Two declarations of one object would undo each other on every pass, and neither is the evident one. */
function refuseDuplicates(members: readonly Member[]): Member[] {
  const first = new Map<string, number>();
  const twin = new Map<number, number>();
  for (const { ref, index, refusal } of members) {
    if (refusal !== undefined) continue;
    const earlier = first.get(objectKey(ref));
    if (earlier === undefined) first.set(objectKey(ref), index);
    else twin.set(index, earlier).set(earlier, index);
  }
  return members.map((member) => {
    if (!twin.has(member.index)) return member;
    const message = `${describeRef(member.ref)} is declared twice, at positions ${member.index} and ${twin.get(member.index)} of the set. Keep one.`;
    return { ...member, refusal: new DeploywrightError("Invalid", message, { field: "metadata.name" }) };
  });
}
