import { getOwn, type JsonObject } from "@deploywright/model";

/**
 * Lays out a merged keyed list: our items in the declared order, and each of the others right after the item of
 * ours that it followed. So an unchanged list keeps its order, and another's `$(VAR)` still comes after VAR.
 */
export function arrange(
  declaredIds: readonly string[],
  liveIds: readonly string[],
  merged: ReadonlyMap<string, readonly JsonObject[]>,
): JsonObject[] {
  const itemsFor = (ids: readonly string[]): JsonObject[] => {
    const seen = new Map<string, number>();
    return ids.flatMap((id) => {
      const occurrence = seen.get(id) ?? 0;
      seen.set(id, occurrence + 1);
      return merged.get(id)?.slice(occurrence, occurrence + 1) ?? [];
    });
  };
  const ours = new Map<JsonObject, JsonObject[]>(itemsFor(declaredIds).map((item) => [item, [item]]));
  const leading: JsonObject[] = [];
  let run = leading;
  for (const item of itemsFor(liveIds)) {
    const own = ours.get(item);
    if (own) run = own;
    else run.push(item);
  }
  return [leading, ...ours.values()].flat();
}

/** Gives a custom kind's items the key fields that they left to a default, from the live item that matches the rest. */
export function completeKeys(
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  keys: readonly string[],
): JsonObject[] {
  const statedKeys = (item: JsonObject): string[] => keys.filter((key) => getOwn(item, key) != null);
  const idBy = (item: JsonObject, some: readonly string[]): string =>
    JSON.stringify(some.map((key) => [key, getOwn(item, key)]));
  const taken = new Set(declared.map((item) => idBy(item, keys)));
  // The live items that no declared one names in full, by the keys that some declared item states; the first comes last.
  const free = new Map<string, JsonObject[]>();
  for (const some of new Map(declared.map(statedKeys).map((names) => [names.join(), names])).values()) {
    for (const item of some.length < keys.length ? [...live].reverse() : []) {
      const id = idBy(item, some);
      if (!taken.has(idBy(item, keys))) (free.get(id) ?? free.set(id, []).get(id))?.push(item);
    }
  }
  return declared.map((item) => {
    const twin = free.get(idBy(item, statedKeys(item)))?.pop();
    return twin ? { ...item, ...Object.fromEntries(keys.map((key) => [key, twin[key]])) } : item;
  });
}
