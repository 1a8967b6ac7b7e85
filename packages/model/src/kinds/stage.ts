import { type KindName, STAGES } from "../catalog/kind.js";
import { groupOf } from "../object/object.js";
import * as kinds from "./index.js";

// Listing a module's exports is slow, and every pass over a set asks several times for each object.
let allRules: (typeof kinds)[keyof typeof kinds][] | undefined;

/** A kind's part in a set. It is the same at every version, known or not, and no CRD has a say in it. */
export function placeInSet({ apiVersion, kind }: KindName): {
  stage: number;
  holdsObjects: boolean;
  runsOnce: boolean;
} {
  const rules = (allRules ??= Object.values(kinds)).find(
    (known) =>
      known.kind === kind &&
      (groupOf(known.apiVersion) === groupOf(apiVersion) || known.legacyApiVersion === apiVersion),
  );
  const { stage = STAGES.other, holdsObjects = false, runsOnce = false } = rules ?? {};
  return { stage, holdsObjects, runsOnce };
}
