import { getOwn, type JsonObject } from "../object/json.js";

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
  const isComplete = (item: JsonObject): boolean => keys.every((key) => getOwn(item, key) != null);
  if (declared.every(isComplete)) return [...declared];
  const matches = (item: JsonObject, other: JsonObject): boolean =>
    keys.every((key) => (getOwn(item, key) ?? other[key]) === other[key]);
  const free = new Set(live.filter((other) => !declared.some((item) => isComplete(item) && matches(item, other))));
  return declared.map((item) => {
    const twin = isComplete(item) ? undefined : [...free].find((other) => matches(item, other));
    if (!twin) return item;
    free.delete(twin);
    return { ...item, ...Object.fromEntries(keys.map((key) => [key, twin[key]])) };
  });
}
