import type { Path } from "@deploywright/model";

/** A label or annotation by which another tool is told never to delete an object. */
export type KeepMarker = {
  readonly in: "annotations" | "labels";
  readonly key: string;
  readonly keeps: (value: string) => boolean;
};

const FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune";
const isDisabled = (value: string): boolean => value.toLowerCase() === "disabled";

/** Helm's, Argo CD's and Flux's. Pruning obeys them, and a takeover leaves them on the object. */
export const KEEP_MARKERS: readonly KeepMarker[] = [
  { in: "annotations", key: "helm.sh/resource-policy", keeps: (value) => value.trim().toLowerCase() === "keep" },
  {
    in: "annotations",
    key: "argocd.argoproj.io/sync-options",
    keeps: (value) => value.split(",").some((option) => option.trim() === "Prune=false"),
  },
  { in: "annotations", key: FLUX_PRUNE, keeps: isDisabled },
  { in: "labels", key: FLUX_PRUNE, keeps: isDisabled },
];

/** On an object, or on an owner, `"false"` here turns pruning off. */
export const PRUNE_ANNOTATION = "deploywright/prune";

/** Where those markers and our own are. Whoever set one, it outlives a recreate. */
export const KEEP_PATHS: readonly (readonly string[])[] = [
  ...KEEP_MARKERS.map((marker) => ["metadata", marker.in, marker.key]),
  ["metadata", "annotations", PRUNE_ANNOTATION],
];

export const isKeepPath = (path: Path): boolean =>
  path.length === 3 && KEEP_PATHS.some((steps) => steps.every((step, at) => step === path[at]));
