import { type Draft, Immer } from "immer";

// The shared instance would deep-freeze the caller's objects.
const immer = /* @__PURE__ */ new Immer({ autoFreeze: false });

/**
 * An edited copy of wire JSON that shares its untouched parts; the same object if nothing was assigned.
 * Pass users' input through `toWire` first: immer edits class instances in place.
 */
export function edit<T>(value: T, recipe: (draft: Draft<T>) => void): T {
  return immer.produce(value, (draft) => {
    recipe(draft);
  });
}
