// Holds `normalize` and `validate` to what kube-apiserver answered for one write of a built-in kind.
import { createCatalog, normalize, unwrap, validate } from "deploywright";

export type Answer = {
  object: any;
  /** For an update: the object that was there. */
  previous?: any;
  stored?: any;
  /** The update was refused, and a create of the same object is accepted. */
  immutable?: boolean;
};

const catalog = unwrap(createCatalog([]));
const ASSIGNED = ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"];

/** What admission adds, by kind. */
const ADMITTED: Record<string, string[]> = {
  CertificateSigningRequest: ["spec.username", "spec.groups", "spec.uid", "spec.extra"],
  Node: ["spec.taints"],
  PersistentVolume: ["metadata.finalizers"],
  Pod: ["spec.tolerations", "spec.priority", "spec.preemptionPolicy"],
  VolumeAttributesClass: ["metadata.finalizers"],
};

/** Without what only a server can know, and without the nulls and empty lists that it writes for absent values. */
function comparable(object: any): unknown {
  const isAbsent = (value: unknown): boolean => value === null || (Array.isArray(value) && value.length === 0);
  const copy = JSON.parse(JSON.stringify({ ...object, status: undefined }), (_, value) =>
    isAbsent(value) ? undefined : value,
  );
  for (const field of ASSIGNED) delete copy.metadata[field];
  for (const path of ADMITTED[object.kind] ?? []) {
    const [parent = "", field = ""] = path.split(".");
    delete copy[parent]?.[field];
  }
  return copy;
}

/** Where we are wrong, if we are: in a normal form, by a wrong refusal, or by missing an immutable change. */
export function disagreement({ object, previous, stored, immutable }: Answer): object | undefined {
  const violations = validate(object, { previous });
  if (immutable) {
    const asNew = validate(object);
    return violations.length > 0 && asNew.length === 0 ? undefined : { missedImmutableChange: true, asNew };
  }
  if (!stored) return undefined;
  if (violations.length > 0) return { wronglyRefused: violations };
  // The server ignores a change to the spec of this kind.
  if (previous && object.kind === "CertificateSigningRequest") return undefined;
  const differences = differing(comparable(normalize(object, { catalog })), comparable(stored), "");
  return differences.length > 0 ? { differences } : undefined;
}

function differing(ours: any, theirs: any, at: string): object[] {
  if (typeof ours !== "object" || typeof theirs !== "object") return ours === theirs ? [] : [{ at, ours, theirs }];
  return Object.keys({ ...ours, ...theirs }).flatMap((key) => differing(ours[key], theirs[key], `${at}.${key}`));
}
