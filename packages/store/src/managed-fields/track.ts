import {
  compareFields,
  type Comparison,
  isEmpty,
  type Kind,
  type KubeObject,
  type ManagedFieldsEntry,
  union,
  zeroValueOf,
} from "@deploywright/model";
import { type Author, credit, disown, distinctEntries, entryOf, readOwners, writeOwners } from "./owners.js";

/**
 * The managedFields of `next`, written over `current`. A writer takes the paths whose values it changes,
 * from everyone, and a removed path belongs to no one. `next` may bring entries that replace the stored ones.
 */
export function trackFields(
  current: KubeObject | undefined,
  next: KubeObject,
  kind: Kind,
  author: Author,
): ManagedFieldsEntry[] | undefined {
  const entries = startingEntries(current, author.subresource ? undefined : next.metadata.managedFields);
  // An object that has lost its entries, or never had a field to own, is not tracked again until it is applied.
  if (current && entries.length === 0) return undefined;
  const { changed, removed } = compareObjects(current ?? blankFor(next, kind), next, kind);
  if (!changed && !removed) return entries.length > 0 ? distinctEntries(entries) : undefined;
  const owners = disown(readOwners(entries), union(changed, removed));
  return writeOwners(changed ? credit(owners, entryOf(author, "Update", next.apiVersion), changed) : owners);
}

/** Compares what a manager can own. */
export function compareObjects(before: KubeObject, after: KubeObject, { schema }: Kind): Comparison {
  return compareFields(ownable(before), ownable(after), schema);
}

/** What a create is compared with. A built-in kind's field is null only if it is null when absent, and so here too. */
function blankFor(object: KubeObject, { schema, isCustom }: Kind): KubeObject {
  if (isCustom) return { metadata: {} } as KubeObject;
  const nulls = Object.entries(object).filter(([, value]) => value === null);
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
  const { generateName, labels, annotations, finalizers, ownerReferences } = metadata ?? {};
  return { ...body, metadata: { generateName, labels, annotations, finalizers, ownerReferences } };
}
