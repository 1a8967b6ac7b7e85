import { type KindName, type KindRules, STAGES } from "../catalog/kind.js";
import { groupOf } from "../object/object.js";
import * as kinds from "./index.js";

// Listing a module's exports is slow, and every pass over a set asks several times for each object.
let allRules: (typeof kinds)[keyof typeof kinds][] | undefined;

/** A built-in kind's rules, for those that are the same at every version, known or not, and in which no CRD has a say. */
export const rulesOfKind = ({ apiVersion, kind }: KindName): KindRules | undefined =>
  (allRules ??= Object.values(kinds)).find(
    (known) =>
      known.kind === kind &&
      (groupOf(known.apiVersion) === groupOf(apiVersion) || known.legacyApiVersion === apiVersion),
  );

/** A kind's part in a set. */
export function placeInSet(name: KindName): { stage: number; holdsObjects: boolean; runsOnce: boolean } {
  const { stage = STAGES.other, holdsObjects = false, runsOnce = false } = rulesOfKind(name) ?? {};
  return { stage, holdsObjects, runsOnce };
}
