import { type Draft, Immer } from "immer";

let immer: Immer | undefined;

/**
 * An edited copy of wire JSON that shares its untouched parts; the same object if nothing was assigned.
 * Pass users' input through `toWire` first: immer edits class instances in place.
 */
export function edit<T>(value: T, recipe: (draft: Draft<T>) => void): T {
  // The shared instance would deep-freeze the caller's objects. Ours is made late, so that an import need not load immer.
  immer ??= new Immer({ autoFreeze: false });
  return immer.produce(value, (draft) => {
    recipe(draft);
  });
}
