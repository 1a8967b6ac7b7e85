// Server-side apply. No library on npm has structured-merge-diff's rules.
import {
  DeploywrightError,
  difference,
  equal,
  type FieldSet,
  fieldsOf,
  formatPaths,
  intersection,
  type Kind,
  type KubeObject,
  type ManagedFieldsEntry,
  mergeApplied,
  pruneApplied,
  setOfPaths,
  union,
  type Violation,
  withoutSubtrees,
} from "@deploywright/model";
import { describe } from "../context/store.js";
import { appliedByKubectl, withLastApplied } from "./last-applied.js";
import { type Author, disown, entryOf, isSameManager, type Owner, readOwners, writeOwners } from "./owners.js";
import { compareObjects, trackFields } from "./track.js";

const UNOWNED_METADATA = [
  "name",
  "namespace",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "selfLink",
  "managedFields",
];
const UNOWNED = [["apiVersion"], ["kind"], ["metadata"], ...UNOWNED_METADATA.map((field) => ["metadata", field])];
const MOST_LISTED = 5;

export type Applier = Author & {
  readonly force: boolean;
  /** Paths that this request cannot change, such as `status`. It neither owns them nor conflicts over them. */
  readonly ignored: readonly (readonly string[])[];
};

/** `config` applied to `live`, with its new managedFields and as yet without defaults. Throws a Conflict. */
export function applyConfig(live: KubeObject | undefined, config: KubeObject, kind: Kind, by: Applier): KubeObject {
  const ignored = setOfPaths(by.ignored);
  const entry = entryOf(by, "Apply", config.apiVersion);
  const owners = live ? ownersOf(live, kind, by) : [];
  const earlier = owners.find((owner) => isSameManager(owner.entry, entry));
  const others = owners.filter((owner) => owner !== earlier);

  const claimed = withoutSubtrees(fieldsOf(config, kind.schema), ignored);
  const owned = others.reduce((all, { fields }) => union(all, fields), claimed);
  const before = live && withManagedFields(live, undefined);
  const merged = mergeApplied(before, config, kind.schema);
  const next = pruneApplied(merged, earlier?.fields, owned, kind.schema) as KubeObject;

  const { changed, removed } = before ? compareObjects(before, next, kind) : {};
  if (live && !by.force) {
    const yielded = appliedByKubectl(live, kind, by.manager);
    assertNoConflict(live, others, difference(withoutSubtrees(changed, ignored), yielded));
  }

  // An apply that changes no value keeps its entry's time, and a new entry then has none.
  if (equal(before, next)) entry.time = earlier?.entry.time;
  if (entry.time === undefined) delete entry.time;
  const own = { entry, fields: difference(claimed, setOfPaths(UNOWNED)) };
  const entries = writeOwners([...disown(others, withoutSubtrees(union(changed, removed), ignored)), own]);
  return withLastApplied(withManagedFields(next, entries), config, by.manager);
}

/** What an object held before anyone was tracked belongs to a stand-in. */
function ownersOf(live: KubeObject, kind: Kind, { time, subresource, ignored }: Applier): Owner[] {
  if (live.metadata.managedFields?.length) return readOwners(live.metadata.managedFields);
  const entries = trackFields(undefined, live, kind, { manager: "before-first-apply", time, subresource });
  return readOwners(entries).map(({ entry, fields }) => ({
    entry,
    fields: withoutSubtrees(fields, setOfPaths(ignored)),
  }));
}

function withManagedFields(object: KubeObject, managedFields: ManagedFieldsEntry[] | undefined): KubeObject {
  const { managedFields: _, ...metadata } = object.metadata ?? {};
  return { ...object, metadata: managedFields ? { ...metadata, managedFields } : metadata };
}

function assertNoConflict(live: KubeObject, others: readonly Owner[], changed: FieldSet | undefined): void {
  const causes = others.flatMap(({ entry, fields }) =>
    formatPaths(intersection(fields, changed)).map((field): Violation => ({
      field,
      reason: "FieldManagerConflict",
      message: `conflict with ${nameOf(entry)}`,
    })),
  );
  if (causes.length === 0) return;
  const listed = causes.slice(0, MOST_LISTED).map(({ field, message }) => `${message}: ${field}`);
  const more = causes.length > MOST_LISTED ? `; and ${causes.length - MOST_LISTED} more` : "";
  const count = `${causes.length} conflict${causes.length === 1 ? "" : "s"}`;
  const message = `${describe(live)}: Apply failed with ${count}: ${listed.join("; ")}${more}. Leave those fields out, or force it.`;
  throw new DeploywrightError("Conflict", message, { field: causes[0]!.field, causes });
}

function nameOf({ manager, operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return `${JSON.stringify(manager ?? "")}${through}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
}
