import {
  compareFields,
  difference,
  type FieldSet,
  fromFieldsV1,
  isEmpty,
  type KubeObject,
  type ManagedFieldsEntry,
  type StructSchema,
  toFieldsV1,
  union,
  zeroValueOf,
} from "@deploywright/model";

const MAX_UPDATE_ENTRIES = 10;
const OLDEST_MANAGERS = "ancient-changes";

/** Who writes, when, and through what. */
export type Author = { readonly manager: string; readonly time: string; readonly subresource?: "status" | undefined };

type Ownership = { readonly entry: ManagedFieldsEntry; readonly fields: FieldSet | undefined };

/**
 * The managedFields of `next`, written over `current`. A writer takes the paths whose values it changes,
 * from everyone, and a removed path belongs to no one. `next` may bring entries that replace the stored ones.
 */
export function trackFields(
  current: KubeObject | undefined,
  next: KubeObject,
  schema: StructSchema,
  { manager, time, subresource }: Author,
): ManagedFieldsEntry[] | undefined {
  const entries = startingEntries(current, subresource ? undefined : next.metadata.managedFields);
  // An object that has lost its entries, or never had a field to own, is not tracked again.
  if (current && entries.length === 0) return undefined;
  const before = current ?? blankFor(next, schema);
  const { changed, removed } = compareFields(ownable(before), ownable(next), schema);
  if (!changed && !removed) return entries.length > 0 ? entries : undefined;

  const { apiVersion } = next;
  const own = {
    manager,
    operation: "Update",
    apiVersion,
    time,
    fieldsType: "FieldsV1",
    ...(subresource && { subresource }),
  };
  const lost = union(changed, removed);
  const owners = entries.map((entry) => ({ entry, fields: difference(fromFieldsV1(entry.fieldsV1), lost) }));
  const updated = changed ? credit(owners, own, changed) : owners;
  const kept = capped(updated.filter(({ fields }) => fields).sort(inServerOrder));
  return kept.length > 0 ? kept.map(({ entry, fields }) => ({ ...entry, fieldsV1: toFieldsV1(fields!) })) : undefined;
}

/** A built-in kind's field is null only if it is null when absent, and so in a blank object too. */
function blankFor(object: KubeObject, schema: StructSchema): KubeObject {
  const nulls = schema.open ? [] : Object.entries(object).filter(([, value]) => value === null);
  return { ...(zeroValueOf(schema) as KubeObject), ...Object.fromEntries(nulls) };
}

function startingEntries(
  current: KubeObject | undefined,
  sent: ManagedFieldsEntry[] | undefined,
): ManagedFieldsEntry[] {
  if (sent?.length === 1 && isEmpty(sent[0]!)) return [];
  return sent?.length && sent.every(isWellFormed) ? sent : (current?.metadata.managedFields ?? []);
}

function isWellFormed({ operation, apiVersion, fieldsType }: ManagedFieldsEntry): boolean {
  return (operation === "Update" || operation === "Apply") && Boolean(apiVersion) && fieldsType === "FieldsV1";
}

/** An object without the fields that nobody can own. */
function ownable({ apiVersion, kind, metadata, ...body }: KubeObject): object {
  const { generateName, labels, annotations, finalizers, ownerReferences } = metadata;
  return { ...body, metadata: { generateName, labels, annotations, finalizers, ownerReferences } };
}

/** Gives fields to an entry, which replaces the one of the same identity. */
function credit(owners: readonly Ownership[], entry: ManagedFieldsEntry, fields: FieldSet | undefined): Ownership[] {
  const identity = ["manager", "operation", "apiVersion", "subresource"] as const;
  const earlier = owners.find((owner) => identity.every((key) => owner.entry[key] === entry[key]));
  return [...owners.filter((owner) => owner !== earlier), { entry, fields: union(earlier?.fields, fields) }];
}

function inServerOrder({ entry: a }: Ownership, { entry: b }: Ownership): number {
  for (const key of ["operation", "time", "manager", "apiVersion", "subresource"] as const) {
    const [left = "", right = ""] = [a[key], b[key]];
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
}

/** Merges the oldest updaters into one entry, so that the list cannot grow without bound. */
function capped(owners: Ownership[]): Ownership[] {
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
