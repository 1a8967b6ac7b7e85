// The stories that are told unasked, from what an operator's first run has shown.
import { treeOf } from "@deploywright/core";
import {
  type Catalog,
  clone,
  controllerOf,
  describeInput,
  describeRef,
  hashText,
  isSecret,
  kindIn,
  type KubeObject,
  type Ref,
  refOf,
  validate,
} from "@deploywright/model";
import type { TestClusterClient } from "../calls/test-client.js";
import { type Ignored, isIgnored, removeAt, rulesFor } from "../convergence/end-state.js";
import { declaredPositions, type Position, recordOn } from "./declared.js";
import { create, editChild, remove, setSpec, unseen } from "./moves.js";
import { ignoredBy, madeByOperator, madeByUser, type Snapshot } from "./snapshot.js";
import { ifAccepted, type SpecChange, specChangesOf, valueAt, withValue } from "./spec-changes.js";
import type { Move, Story } from "./story.js";
import { textsNear } from "./values.js";

const MOST_CHILDREN = 30;
const MOST_EDITS = 6;
const MOST_CHANGES = 100;
const MOST_PAIRS = 42;

/** A run at rest, from which stories go on. */
export type Setting = {
  /** What it started with, and the moves since. */
  readonly objects: readonly KubeObject[];
  readonly moves: readonly Move[];
  readonly snapshot: Snapshot;
  readonly reconciled: readonly Ref[];
  /** Reads its cluster. */
  readonly client: TestClusterClient;
  readonly catalog: Catalog;
  readonly ignored: readonly Ignored[];
  readonly seed: number;
};

const keyOf = (object: KubeObject): string => describeRef(refOf(object));

/** At most `count` items, in their order. */
function sample<T>(items: readonly T[], count: number, seed: number): T[] {
  const rank = (index: number): number => hashText(`item ${index}`, seed);
  const chosen = new Set([...items.keys()].sort((a, b) => rank(a) - rank(b)).slice(0, count));
  return items.filter((_, index) => chosen.has(index));
}

function storyOf({ objects, moves }: Setting, faults: Story["faults"], ...more: Move[]): Story {
  const name = more.map((move) => move.name).join(", then ");
  return {
    name: faults === "hurried" ? `${name} while it is down` : name,
    objects,
    moves: [...moves, ...more],
    faults,
  };
}

/** The user's objects that a controller has reconciled, at the version that it reads. */
export function ownersIn({ snapshot, reconciled }: Setting): KubeObject[] {
  return madeByUser(snapshot).flatMap((object) => {
    const ref = reconciled.find((each) => describeRef(each) === keyOf(object));
    return ref && !object.metadata.deletionTimestamp ? { ...object, apiVersion: ref.apiVersion } : [];
  });
}

/** An object as it was given, which may be without its namespace. */
const isGivenAs = (given: KubeObject, { kind, metadata }: KubeObject): boolean =>
  given.kind === kind &&
  given.metadata.name === metadata.name &&
  (given.metadata.namespace || metadata.namespace) === metadata.namespace;

export const RESTART: Move = { name: "a restart", how: "restart", expects: { type: "untouched" } };

/** A restart, and the owners' deletion. */
export function lifeStories(setting: Setting): Story[] {
  const owners = ownersIn(setting);
  const stories = [storyOf(setting, "new", RESTART)];
  if (owners.length === 0) return stories;
  const deletion: Move = { ...remove(owners), expects: { type: "gone" } };
  stories.push(
    storyOf(setting, "all", deletion),
    storyOf(setting, "none", { ...unseen(deletion), expects: { type: "gone" } }),
  );
  if (setting.moves.length > 0) return stories;
  stories.push(storyOf(setting, "hurried", deletion));

  // An object that was given with a past, or with relatives, cannot be had again by a create.
  const { objects } = setting;
  const given = objects.filter((object) => owners.some((owner) => isGivenAs(object, owner)));
  if (given.some(({ status }) => status) || objects.some(({ metadata }) => metadata.ownerReferences)) return stories;
  const placed = given.map((object) => {
    const { namespace } = owners.find((owner) => isGivenAs(object, owner))!.metadata;
    return { ...object, metadata: { ...object.metadata, namespace } };
  });
  const expects = { type: "start", objects } as const;
  const stale: Move = {
    name: "a restart with caches from the time of the deletion",
    how: "staleRestart",
    expects: { type: "restored" },
  };
  stories.push(
    storyOf(setting, "none", remove(owners), { ...create(placed), expects }, stale),
    storyOf(setting, "none", { ...unseen(remove(owners), create(placed)), isRebirth: true, expects }),
  );
  const last = [...owners]
    .reverse()
    .find((owner) => owners.some((other) => other !== owner && other.kind === owner.kind));
  if (last) {
    const rest = objects.filter((object) => !isGivenAs(object, last));
    stories.push(storyOf(setting, "none", { ...remove([last]), expects: { type: "start", objects: rest } }));
  }
  return stories;
}

/** Each child's deletion, and edits of its declared fields. */
export async function childStories(
  setting: Setting,
  isWanted: (child: KubeObject) => boolean = () => true,
): Promise<Story[]> {
  const { snapshot, ignored, seed } = setting;
  const made = madeByOperator(snapshot).filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.generateName);
  const children = made.filter(
    (child) => isWanted(child) && !isIgnored(child, ignored) && isKeptUp(child, made, setting),
  );
  const expects = { type: "restored" } as const;
  const stories: Story[] = [];
  for (const child of sample(children, MOST_CHILDREN, seed)) {
    const edits = sample(await editsOf(child, setting), MOST_EDITS, seed).map((move) => ({ ...move, expects }));
    stories.push(storyOf(setting, "new", { ...remove([child]), expects }));
    if (edits.length > 0)
      stories.push({ ...storyOf(setting, "new", ...edits), name: `editing ${describeInput(child)}` });
  }
  return stories.concat(
    children.slice(0, 1).map((child) => storyOf(setting, "none", { ...unseen(remove([child])), expects })),
  );
}

const declarationOf = (child: KubeObject, { declared }: Snapshot) =>
  declared.find(({ object }) => object.kind === child.kind && object.metadata?.name === child.metadata.name);

/** Whether the operator should bring a child back. One that it made by hand may be finished work, or an old version. */
function isKeptUp(child: KubeObject, made: readonly KubeObject[], { snapshot, catalog }: Setting): boolean {
  if (declarationOf(child, snapshot)) return true;
  if (child.kind === "Pod" || kindIn(catalog, child.apiVersion, child.kind).runsOnce) return false;
  if (recordOn(child)) return true;
  const versionOf = ({ kind, metadata }: KubeObject): [string, number] => {
    const [, stem = metadata.name, number = "0"] = /^(.*)-(\d+)$/.exec(metadata.name) ?? [];
    return [`${kind} ${metadata.namespace} ${stem}`, Number(number)];
  };
  const [series, version] = versionOf(child);
  return (
    controllerOf(child) !== undefined &&
    !made.map(versionOf).some(([other, later]) => other === series && later > version)
  );
}

async function editsOf(child: KubeObject, { snapshot, catalog, client, ignored }: Setting): Promise<Move[]> {
  const { schema, beforeMerge } = kindIn(catalog, child.apiVersion, child.kind);
  const declaration = declarationOf(child, snapshot);
  const tree = recordOn(child)?.tree ?? (declaration && treeOf(clone(declaration.object), schema));
  if (!tree) return [];
  const rules = rulesFor(child, [...ignored, ...(declaration ? ignoredBy(declaration) : [])]);
  const compared = clone(child);
  for (const { pattern = [] } of rules) removeAt(compared, pattern);
  // Some kinds have fields in which the live value wins, such as a claim's size.
  const isEditable = ([field, part]: Position): boolean =>
    field === "metadata"
      ? part === "labels" || part === "annotations"
      : !beforeMerge && !["apiVersion", "kind", "status"].includes(String(field));
  const moves: Move[] = [];
  for (const position of declaredPositions(child, schema, tree).filter(isEditable)) {
    const value = valueAt(child, position);
    if (valueAt(compared, position) !== value) continue;
    const others =
      typeof value === "number"
        ? [value + 1]
        : isSecret(child) && position[0] === "data"
          ? [btoa("edited")]
          : textsNear(String(value));
    for (const other of others) {
      const edited = await ifAccepted(client, withValue(child, position, other));
      // A rule may let a value move only one way.
      if (!edited || validate(child, { catalog, previous: edited }).length > 0) continue;
      moves.push(editChild(child, position, other));
      break;
    }
  }
  return moves;
}

/** Changes of the spec of one owner of each kind: each there and back, and pairs in both orders. */
export async function specStories(setting: Setting): Promise<Story[]> {
  const stories: Story[] = [];
  const owners = ownersIn(setting);
  for (const stored of owners.filter((owner) => owner === owners.find(({ kind }) => kind === owner.kind))) {
    const owner = await setting.client.get(refOf(stored));
    if (!owner || !setting.objects.some((given) => isGivenAs(given, owner))) continue;
    const changes = sample(await specChangesOf(setting.client, owner, setting.catalog), MOST_CHANGES, setting.seed);
    stories.push(...storiesOfChanges(setting, owner, changes));
  }
  return stories;
}

function storiesOfChanges(setting: Setting, owner: KubeObject, changes: readonly SpecChange[]): Story[] {
  const startingWith = ({ apiVersion, spec }: KubeObject): KubeObject[] =>
    setting.objects.map((given) => (isGivenAs(given, owner) ? { ...given, apiVersion, spec } : given));
  const applied = (list: readonly SpecChange[]): KubeObject =>
    list.reduce((object, { position, value }) => withValue(object, position, value), owner);
  /** The move that leaves exactly these changes in force, by making or undoing `change`. */
  const moveTo = (change: SpecChange, ...inForce: SpecChange[]): Move => {
    const next = applied([...change.after, ...inForce]);
    return { ...setSpec(next, change.position), expects: { type: "start", objects: startingWith(next) } };
  };
  const tell = (faults: Story["faults"], about: SpecChange[], ...moves: Move[]): Story => ({
    ...storyOf({ ...setting, objects: startingWith(applied(about[0]!.after)) }, faults, ...moves),
    guesses: about.flatMap((change) => [...change.after, change]).flatMap(({ guesses }) => guesses),
  });

  const deletion: Move = { ...remove(ownersIn(setting)), expects: { type: "gone" } };
  const firsts = changes.filter(
    (change) => change === changes.find(({ position }) => String(position) === String(change.position)),
  );
  const singles = changes.flatMap((change) => {
    const there = moveTo(change, change);
    const back = moveTo(change);
    if (!firsts.includes(change)) return tell("new", [change], there, back);
    return [
      tell("new", [change], there, back),
      tell("hurried", [change], there, back),
      tell("new", [change], there, RESTART, deletion),
      tell("none", [change], { ...unseen(there, back), expects: back.expects }),
      tell("none", [change], { ...unseen(there, deletion), expects: deletion.expects }),
      tell("none", [change], there, { ...unseen(back, deletion), expects: deletion.expects }),
    ];
  });
  const independent = firsts.filter(({ after }) => after.length === 0);
  const overlap = (a: SpecChange, b: SpecChange): boolean =>
    a.position.every((step, i) => i >= b.position.length || step === b.position[i]);
  const pairs = independent.flatMap((a) => independent.flatMap((b) => (overlap(a, b) ? [] : [[a, b] as const])));
  return [
    ...singles,
    ...sample(pairs, MOST_PAIRS, setting.seed).map(([a, b]) =>
      tell("none", [a, b], moveTo(a, a), moveTo(b, a, b), moveTo(a, b), moveTo(b)),
    ),
  ];
}
