import {
  ANY,
  fieldIn,
  getOwn,
  isObject,
  itemSchema,
  type ItemStep,
  itemStep,
  type Path,
  type Step,
} from "@deploywright/model";
import { digestOf } from "./digest.js";
import { type Part, stepInto } from "./part.js";
import { isBranch, type Tree } from "./tree.js";

/**
 * The node at a path, or the digest above it that stands for a whole value. `depth` is how many steps led there.
 *
 * @param live - The live object, which tells apart items whose recorded keys are the same.
 */
export function lookUp(tree: Tree | undefined, path: Path, live: Part): { node: Tree; depth: number } | undefined {
  let depth = 0;
  for (; tree !== undefined && depth < path.length && typeof tree !== "string"; depth++) {
    const step = path[depth] as Step;
    if (!Array.isArray(tree)) tree = getOwn(tree, keyOf(step));
    else
      tree =
        typeof step === "object" ? findItem(tree, step, () => path.slice(0, depth).reduce(stepInto, live)) : undefined;
  }
  return tree === undefined ? undefined : { node: tree, depth };
}

const keyOf = (step: Step): string => (typeof step === "object" ? step.id : String(step));

/** Whether a path ends at, or leads into, something that a tree's shape counts as one path, such as a list without a schema. */
export function hidesParts(tree: Tree | undefined, path: Path): boolean {
  for (const step of path) if (isBranch(tree)) tree = getOwn(tree, keyOf(step));
  return tree !== undefined;
}

/** In a list that was recorded by position. A key field that an item left to the server's default was not recorded. */
function findItem(items: Tree[], step: ItemStep, list: () => Part): Tree | undefined {
  const recordedKeys = (item: Tree): (Tree | undefined)[] =>
    step.keys.map((key) => (isBranch(item) ? getOwn(item, key) : ""));
  const digestsOf = ({ values }: ItemStep): string[] => values.map((value) => digestOf(value, ANY));
  const fits = (item: Tree, digests: string[]): boolean =>
    recordedKeys(item).every((digest, i) => digest === undefined || digest === digests[i]);
  const isComplete = (item: Tree): boolean => !recordedKeys(item).includes(undefined);

  const digests = digestsOf(step);
  const candidates = items.filter((item) => fits(item, digests));
  const complete = candidates.find(isComplete);
  if (complete !== undefined || candidates.length === 0) return complete;

  const { value, schema } = list();
  const itemType = itemSchema(schema);
  if (itemType.type === "struct") {
    const isDefault = step.keys.map((key, i) => fieldIn(itemType, key)?.fill?.({}) === step.values[i]);
    return candidates.find((item) => recordedKeys(item).every((digest, i) => digest !== undefined || isDefault[i]));
  }
  // Without the defaults, the item is the first live one that fits and that the record does not name in full.
  const unnamed = (Array.isArray(value) ? value.filter(isObject) : [])
    .map((item) => itemStep(item, step.keys, itemType))
    .filter((other) => !items.some((item) => isComplete(item) && fits(item, digestsOf(other))));
  return candidates.find((item) => (unnamed.find((other) => fits(item, digestsOf(other))) ?? step).id === step.id);
}
