// The stories that are told unasked, from what an operator's first run has shown.
import { diff, treeOf } from "@deploywright/core";
import {
  ANY,
  clone,
  controllerOf,
  describeInput,
  isSecret,
  kindIn,
  type KubeObject,
  podRulesOf,
  validate,
} from "@deploywright/model";
import { isIgnored, removeAt, rulesFor } from "../convergence/end-state.js";
import { declaredPositions, type Position, recordOn } from "./declared.js";
import { create, editField, remove, RESTART, unseen } from "./moves.js";
import { isGivenAs, ownersIn, sample, type Setting, storyOf } from "./setting.js";
import { ignoredBy, madeByOperator, type Snapshot } from "./snapshot.js";
import { ifAccepted, valueAt, withValue } from "./spec-changes.js";
import type { Move, Story } from "./story.js";
import { textsNear } from "./values.js";

const MOST_CHILDREN = 30;
const MOST_EDITS = 6;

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
    // A Secret may follow from another, or from a Service's address. A workload only reads it.
    const keepsSecrets = podRulesOf(child.kind) !== undefined;
    stories.push(storyOf(setting, "new", { ...remove([child]), expects, keepsSecrets }));
    stories.push(...(await editStories(child, declaredFieldsOf(child, setting), setting)));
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

function declaredFieldsOf(child: KubeObject, { snapshot, catalog }: Setting): Position[] {
  const { schema } = kindIn(catalog, child.apiVersion, child.kind);
  const declaration = declarationOf(child, snapshot);
  const tree = recordOn(child)?.tree ?? (declaration && treeOf(clone(declaration.object), schema));
  return tree ? declaredPositions(child, schema, tree) : [];
}

/**
 * Edits of the children that are written by hand. They have no record of what is declared, but a field that follows
 * the spec is the operator's. `changed` is the cluster after a change of the spec, and `edited` what has had its turn.
 */
export async function driftStories(setting: Setting, changed: Snapshot, edited: Set<string>): Promise<Story[]> {
  const stories: Story[] = [];
  for (const child of madeByOperator(setting.snapshot)) {
    const later = changed.objects.find(({ metadata }) => metadata.uid === child.metadata.uid);
    if (!later || recordOn(child) || declarationOf(child, setting.snapshot) || isIgnored(child, setting.ignored))
      continue;
    const fields = diff(child, later, ANY, () => undefined, true)
      .filter(
        ({ path, before }) => path[0] !== "metadata" && (typeof before === "string" || typeof before === "number"),
      )
      .map(({ path }) => path as Position)
      .filter((position) => !edited.has(`${describeInput(child)} ${String(position)}`));
    for (const position of fields) edited.add(`${describeInput(child)} ${String(position)}`);
    stories.push(...(await editStories(child, fields, setting)));
  }
  return stories;
}

async function editStories(child: KubeObject, fields: readonly Position[], setting: Setting): Promise<Story[]> {
  const expects = { type: "restored" } as const;
  const edits = sample(await editsOf(child, fields, setting), MOST_EDITS, setting.seed).map((move) => ({
    ...move,
    expects,
  }));
  return edits.length > 0 ? [{ ...storyOf(setting, "new", ...edits), name: `editing ${describeInput(child)}` }] : [];
}

async function editsOf(
  child: KubeObject,
  fields: readonly Position[],
  { snapshot, catalog, client, ignored }: Setting,
): Promise<Move[]> {
  const { beforeMerge } = kindIn(catalog, child.apiVersion, child.kind);
  const declaration = declarationOf(child, snapshot);
  const rules = rulesFor(child, [...ignored, ...(declaration ? ignoredBy(declaration) : [])]);
  const compared = clone(child);
  for (const { pattern = [] } of rules) removeAt(compared, pattern);
  // Some kinds have fields in which the live value wins, such as a claim's size.
  const isEditable = ([field, part]: Position): boolean =>
    field === "metadata"
      ? part === "labels" || part === "annotations"
      : !beforeMerge && !["apiVersion", "kind", "status"].includes(String(field));
  const moves: Move[] = [];
  for (const position of fields.filter(isEditable)) {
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
      moves.push(editField(child, position, other));
      break;
    }
  }
  return moves;
}
