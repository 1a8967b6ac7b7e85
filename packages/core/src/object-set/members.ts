import {
  attempt,
  DeploywrightError,
  describeRef,
  getIn,
  isLeft,
  isObject,
  type JsonObject,
  type ObjectInput,
  type Ref,
  toWire,
} from "@deploywright/model";
import { identify } from "../plan/identity.js";
import { badOption, checkOptions, type PlanOptions } from "../plan/options.js";
import { templatePathOf } from "../plan/triggers.js";
import { identifySet, memberMark, objectKey, type SetIdentity } from "./identity.js";
import { distinctLocations, type Location } from "./inventory.js";
import { holdsOtherObjects, inStages, kindKey, stageOf } from "./stages.js";

/** Options of `planAll`. Those of `plan` apply to every object. */
export type PlanAllOptions = PlanOptions & {
  /** Names the set within `namespace`. Its objects get a label by which pruning knows them. */
  readonly set?: string | undefined;
  /** Delete what this `set` or `owner` made earlier and no longer declares, unless anything failed. Default `false`. */
  readonly prune?: boolean | undefined;
  /** Options for one object, on top of the others. */
  readonly optionsFor?: ((ref: Ref, index: number) => MemberOptions | undefined) | undefined;
};

/** The options that may differ between the objects of a set. */
export type MemberOptions = Omit<PlanOptions, "fieldManager" | "namespace" | "owner">;

/** One declared object. */
export type Member = {
  /** Its position in the caller's list. */
  readonly index: number;
  readonly ref: Ref;
  readonly desired: ObjectInput;
  readonly options: PlanOptions;
  /** Why it cannot even be planned. */
  readonly refusal?: DeploywrightError;
};

/** A set of objects, checked and in order. */
export type ObjectSet = {
  /** A stage starts when the one before it is over. */
  readonly stages: readonly (readonly Member[])[];
  readonly members: ReadonlyMap<string, Member>;
  /** Absent when nothing is to be remembered for pruning. */
  readonly identity: SetIdentity | undefined;
  /** The identity, if this pass prunes. */
  readonly pruning: SetIdentity | undefined;
  /** Where it declares objects that could be pruned one day. */
  readonly locations: readonly Location[];
};

/** On an object, or on an owner, `"false"` here turns pruning off. */
export const PRUNE_ANNOTATION = "deploywright/prune";

export const optsOutOfPruning = (object: unknown): boolean =>
  getIn(object, ["metadata", "annotations", PRUNE_ANNOTATION]) === "false";

const AFTER_EVERY_WRITE = 100;

/** Throws for what is wrong with the whole set. What is wrong with one object becomes its `refusal`. */
export function readSet(objects: readonly ObjectInput[], given: PlanAllOptions): ObjectSet {
  checkOptions(given);
  const { set, prune = false, optionsFor, ...shared } = given;
  if (!Array.isArray(objects)) throw new DeploywrightError("Invalid", "The objects of a set must be an array");
  if (typeof prune !== "boolean") badOption("prune", "must be true or false");
  if (optionsFor !== undefined && typeof optionsFor !== "function") badOption("optionsFor", "must be a function");
  const identity = prune || set !== undefined ? identifySet(set, shared) : undefined;

  const all = refuseDuplicates(
    Array.from(objects, (object, index) => readMember(object, index, shared, optionsFor, identity)),
  );
  const rankOf = ({ ref, options }: Member): number =>
    options.enabled === false ? AFTER_EVERY_WRITE - stageOf(ref) : stageOf(ref);
  const written = all.filter(({ refusal, options }) => refusal === undefined && options.enabled !== false);
  return {
    stages: inStages(all, rankOf),
    members: new Map(all.map((member) => [objectKey(member.ref), member])),
    identity,
    pruning: prune && !optsOutOfPruning(shared.owner) ? identity : undefined,
    locations: distinctLocations(written.map(({ ref }) => ref).filter((ref) => !holdsOtherObjects(ref))),
  };
}

function readMember(
  object: ObjectInput,
  index: number,
  shared: PlanOptions,
  optionsFor: PlanAllOptions["optionsFor"],
  identity: SetIdentity | undefined,
): Member {
  const read = attempt((): Member => {
    const { kind, ref } = identify(object, shared);
    // Triggers for the whole set pass over a Job, whose template cannot change.
    const canRoll = templatePathOf(object as JsonObject, kind) !== undefined && kindKey(ref) !== "batch/Job";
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
    const label = holdsOtherObjects(ref) ? undefined : identity?.label;
    return { index, ref, options, desired: label === undefined ? object : withLabel(object, label, memberMark(ref)) };
  });
  if (!isLeft(read)) return read.right;
  return { index, ref: looseRef(object, shared), desired: object, options: shared, refusal: read.left };
}

function withLabel(object: ObjectInput, key: string, value: string): ObjectInput {
  const copy = toWire(object);
  const metadata = copy.metadata as JsonObject;
  // Labels of a wrong type stay as they are, for the planner to refuse.
  if (metadata.labels == null || isObject(metadata.labels)) metadata.labels = { ...metadata.labels, [key]: value };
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

/** The kind that a member defines, if it is a CustomResourceDefinition, as {@link kindKey} spells it. */
export function definedKind({ ref, desired }: Member): string | undefined {
  if (kindKey(ref) !== "apiextensions.k8s.io/CustomResourceDefinition") return undefined;
  const [group, kind] = [getIn(desired, ["spec", "group"]), getIn(desired, ["spec", "names", "kind"])];
  return typeof group === "string" && typeof kind === "string" ? `${group}/${kind}` : undefined;
}
