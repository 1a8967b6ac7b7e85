import { DeploywrightError, describeRef, groupOf, type KubeObject, placeInSet, type Ref } from "@deploywright/model";

type KindName = { apiVersion: string; kind: string };

/** A kind, whatever its version. */
export const kindKey = ({ apiVersion, kind }: KindName): string => `${groupOf(apiVersion)}/${kind}`;

/** When objects of a kind are applied. They are deleted in the opposite order. */
export function stageOf(type: KindName): number {
  return placeInSet(type).stage;
}

/** Whether other objects live inside this kind's, as in a Namespace or under a CRD. Deleting one deletes them, whoever owns them. */
export const holdsOtherObjects = (type: KindName): boolean => placeInSet(type).holdsObjects;

/** Items in groups of equal rank, lowest first. Each group keeps the order given. */
function groupByRank<T>(items: readonly T[], rankOf: (item: T) => number): T[][] {
  const stages = new Map<number, T[]>();
  for (const item of items) {
    const rank = rankOf(item);
    if (stages.get(rank)?.push(item) === undefined) stages.set(rank, [item]);
  }
  return [...stages].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}

/** Items in waves, and each wave in stages, in the order of applying. */
export function inWaves<T extends { readonly ref: Ref; readonly wave: number }>(items: readonly T[]): T[][][] {
  return groupByRank(items, ({ wave }) => wave).map((wave) => groupByRank(wave, ({ ref }) => stageOf(ref)));
}

/** Asks the caller's `waveOf`. */
export function waveOfObject(
  waveOf: ((object: KubeObject) => number | undefined) | undefined,
  ref: Ref,
  object: KubeObject,
): number {
  const wave: unknown = waveOf?.(object) ?? 0;
  if (typeof wave === "number" && Number.isFinite(wave)) return wave;
  const given = typeof wave === "number" ? String(wave) : `a ${typeof wave}`;
  throw new DeploywrightError("Invalid", `${describeRef(ref)}: waveOf must give a finite number, and gave ${given}`, {
    field: "waveOf",
  });
}
