import type { ByKind } from "../../catalog/by-kind.js";
import { type Spelling, spellingAt } from "../../catalog/spelling.js";

export const SPELLING: ByKind<() => Spelling> = {
  "/LimitRange": () => spellingAt("spec.limits.*", { renames: { default: "_default" } }),
};
