import type { ByKind } from "../../catalog/by-kind.js";
import { type Spelling, spellingAt } from "../../catalog/spelling.js";

export const SPELLING: ByKind<() => Spelling> = {
  "networking.k8s.io/NetworkPolicy": () => spellingAt("spec.ingress.*", { renames: { from: "_from" } }),
};
