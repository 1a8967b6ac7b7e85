// The entries of managedFields as sets of paths, and back.
import {
  difference,
  type FieldSet,
  fromFieldsV1,
  type ManagedFieldsEntry,
  toFieldsV1,
  union,
} from "@deploywright/model";

const MAX_UPDATE_ENTRIES = 10;
const OLDEST_MANAGERS = "ancient-changes";

/** Who writes, when, and through what. */
export type Author = { readonly manager: string; readonly time: string; readonly subresource?: string | undefined };

export type Owner = { readonly entry: ManagedFieldsEntry; readonly fields: FieldSet | undefined };

export function entryOf(author: Author, operation: "Update" | "Apply", apiVersion: string): ManagedFieldsEntry {
  const { manager, time, subresource } = author;
  return { manager, operation, apiVersion, time, fieldsType: "FieldsV1", ...(subresource && { subresource }) };
}

/** An applier is the same at every version, and an updater is not. */
export function isSameManager(a: ManagedFieldsEntry, b: ManagedFieldsEntry): boolean {
  if (a.manager !== b.manager || a.operation !== b.operation || a.subresource !== b.subresource) return false;
  return a.operation === "Apply" || a.apiVersion === b.apiVersion;
}

/** Of two entries of one manager, the server reads the later. */
export function distinctEntries(entries: readonly ManagedFieldsEntry[]): ManagedFieldsEntry[] {
  return entries.filter((entry, index) => !entries.some((later, at) => at > index && isSameManager(entry, later)));
}

export function readOwners(entries: readonly ManagedFieldsEntry[] = []): Owner[] {
  return distinctEntries(entries).map((entry) => ({ entry, fields: fromFieldsV1(entry.fieldsV1) }));
}

export function writeOwners(owners: readonly Owner[]): ManagedFieldsEntry[] | undefined {
  const kept = capped(owners.filter(({ fields }) => fields).sort(inServerOrder));
  return kept.length > 0 ? kept.map(({ entry, fields }) => ({ ...entry, fieldsV1: toFieldsV1(fields!) })) : undefined;
}

export function disown(owners: readonly Owner[], lost: FieldSet | undefined): Owner[] {
  return owners.map(({ entry, fields }) => ({ entry, fields: difference(fields, lost) }));
}

/** Gives fields to an entry, which replaces the one of the same manager. */
export function credit(owners: readonly Owner[], entry: ManagedFieldsEntry, fields: FieldSet | undefined): Owner[] {
  const earlier = owners.find((owner) => isSameManager(owner.entry, entry));
  return [...owners.filter((owner) => owner !== earlier), { entry, fields: union(earlier?.fields, fields) }];
}

function inServerOrder({ entry: a }: Owner, { entry: b }: Owner): number {
  for (const key of ["operation", "time", "manager", "apiVersion", "subresource"] as const) {
    const left = a[key] ?? "";
    const right = b[key] ?? "";
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
}

/** Merges the oldest updaters into one entry, so that the list cannot grow without bound. */
function capped(owners: Owner[]): Owner[] {
  const updaters = owners.filter(({ entry }) => entry.operation === "Update");
  if (updaters.length <= MAX_UPDATE_ENTRIES) return owners;
  const named = updaters.filter(({ entry }) => entry.manager !== OLDEST_MANAGERS);
  for (const oldest of named.slice(0, named.length - MAX_UPDATE_ENTRIES + 1)) {
    const { subresource, ...entry } = oldest.entry;
    const others = owners.filter((owner) => owner !== oldest);
    owners = credit(others, { ...entry, manager: OLDEST_MANAGERS }, oldest.fields);
  }
  return owners.sort(inServerOrder);
}
