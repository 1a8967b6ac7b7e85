import type { ByKind } from "../../catalog/by-kind.js";
import { type Spelling, spellingAt } from "../../catalog/spelling.js";

export const SPELLING: ByKind<() => Spelling> = {
  "resource.k8s.io/ResourceSlice": () => spellingAt("spec.devices.*", deviceSpelling()),
};

function deviceSpelling(): Spelling {
  const children = {
    attributes: spellingAt("*", { renames: { int: "_int" } }),
    capacity: spellingAt("*.requestPolicy", { renames: { default: "_default" } }),
  };
  return { children: { ...children, basic: { children } } };
}
