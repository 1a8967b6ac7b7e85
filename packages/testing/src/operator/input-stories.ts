// Objects that an operator reads and does not own. Whatever a restart then changes, it had not been woken for.
import { clone, isObject, isSecret, kindIn, type KubeObject, placeInSet } from "@deploywright/model";
import { isIgnored } from "../convergence/end-state.js";
import { isRbacObject } from "../rbac/enforce.js";
import { create, editField, remove } from "./moves.js";
import { isGivenAs, ownersIn, sample, type Setting, storyOf } from "./setting.js";
import { madeByUser } from "./snapshot.js";
import { ifAccepted, specChangesOf, withValue } from "./spec-changes.js";
import type { Position } from "./declared.js";
import type { Move, Story } from "./story.js";
import { textsNear } from "./values.js";

const MOST_INPUTS = 6;
const MOST_EDITS = 4;

const WAKE_UP: Move = { name: "a restart", how: "restart", expects: { type: "noticed" } };

/** Each such object's edits, its deletion, and its late arrival. */
export async function inputStories(setting: Setting): Promise<Story[]> {
  const { objects, snapshot, ignored, seed } = setting;
  // An operator that polls needs no watch.
  if (setting.moves.length > 0 || setting.polls) return [];
  const owners = ownersIn(setting);
  const inputs = madeByUser(snapshot).filter(
    (object) =>
      setting.kindsRead.has(object.kind) &&
      !owners.some(({ metadata }) => metadata.uid === object.metadata.uid) &&
      !object.metadata.ownerReferences &&
      !object.metadata.deletionTimestamp &&
      !placeInSet(object).holdsObjects &&
      !isRbacObject(object) &&
      !isIgnored(object, ignored),
  );
  // The operator may well fail without the object, or with a text that it cannot parse.
  const isBearable = async (start: readonly KubeObject[]): Promise<boolean> => {
    const { problem, snapshots } = await setting.startWith(start);
    return !problem && snapshots.length > 0;
  };
  const stories: Story[] = [];
  for (const input of sample(inputs, MOST_INPUTS, seed)) {
    const given = objects.find((object) => isGivenAs(object, input));
    if (!given) continue;
    const others = objects.filter((object) => object !== given);
    for (const { position, value } of sample(await editsOf(input, setting), MOST_EDITS, seed)) {
      const { status: _, metadata: __, ...content } = withValue(input, position, value);
      if (await isBearable([...others, { ...content, metadata: given.metadata, status: given.status } as KubeObject]))
        stories.push(storyOf(setting, "none", editField(input, position, value), WAKE_UP));
    }
    if (given.status || !(await isBearable(others))) continue;
    const placed = { ...clone(given), metadata: { ...given.metadata, namespace: input.metadata.namespace } };
    stories.push(
      storyOf(setting, "none", remove([input]), WAKE_UP),
      storyOf({ ...setting, objects: others }, "none", create([placed], { isLate: true }), WAKE_UP),
    );
  }
  return stories;
}

async function editsOf(
  input: KubeObject,
  { client, catalog }: Setting,
): Promise<{ position: Position; value: unknown }[]> {
  if (kindIn(catalog, input.apiVersion, input.kind).origin === "crd")
    return (await specChangesOf(client, input, catalog)).filter(({ after }) => after.length === 0);
  const edits = [];
  for (const [key, text] of Object.entries(isObject(input.data) ? input.data : {})) {
    const [near = "edited"] = textsNear(isSecret(input) ? atob(String(text)) : String(text));
    const edit = { position: ["data", key], value: isSecret(input) ? btoa(near) : near };
    if (await ifAccepted(client, withValue(input, edit.position, edit.value))) edits.push(edit);
  }
  return edits;
}
