// Whose a live value is, in shared mode.
import {
  equal,
  type Field,
  INHERITED,
  isEmpty,
  type Path,
  type Schema,
  type StructSchema,
  type Writer,
} from "@deploywright/model";
import { describes } from "../record/match.js";
import { ADOPTED } from "../record/tree.js";
import type { Claims } from "./claims.js";
import { isKeepPath } from "./keep-markers.js";

/**
 * - `admission`: what the cluster made of our last write. Writing again would change nothing.
 * - `ours`: to be set as declared, or else removed. Of a block: something in it may be.
 * - `theirs`: another client wrote it.
 * - `unclaimed`: no client did, as far as anyone can tell.
 */
export type Verdict = "admission" | "ours" | "theirs" | "unclaimed";

/** `withinOurs`: the path lies in a block that we declared and have now dropped. */
type Undeclared = { readonly live: unknown; readonly schema: Schema; readonly withinOurs: boolean };

/** What is at a path. */
export type Site =
  /** A declared value that live lacks or has otherwise. `mayBeAbsent`: the server may store it as no value. */
  | {
      readonly is: "declared";
      readonly declared: unknown;
      readonly live: unknown;
      readonly schema: Schema;
      readonly mayBeAbsent: boolean;
    }
  /** An undeclared field that holds its default. */
  | { readonly is: "default"; readonly parent: StructSchema }
  /** Anything else that is undeclared. A block is a struct, map or keyed list. */
  | ({ readonly is: "block" | "value"; readonly field: Field | undefined } & Undeclared);

export function verdictAt(claims: Claims, path: Path, site: Site): Verdict {
  if (site.is === "declared") return isRewritten(claims, path, site) ? "admission" : "ours";
  if (site.is === "default") return isChosen(claims, path, site.parent) ? "theirs" : "unclaimed";
  // A recreate carries these over, after which managedFields credits us with them.
  if (isKeepPath(path) && claims.record.exists && !claims.record.entryAt(path)) return "theirs";

  const isTaken = claims.evidence.applied.isTaken(path, site.live, site.schema, site.is === "block");
  if (!isTaken && !mayHoldOurs(claims, path, site)) return authorAt(claims, path);
  if (site.is === "block") return "ours";
  if (claims.declaredByOthers(path)) return "theirs";
  if (isTaken) return "ours";
  if (!isStillOurs(claims, path, site)) return authorAt(claims, path);
  // Our last write left this field to its default, so another value in our name is admission's.
  const wasLeftToDefault = site.field?.fill && claims.recordIsCurrent && !claims.record.entryAt(path);
  return wasLeftToDefault && !site.withinOurs ? "admission" : "ours";
}

/** We sent this very value, and no client has written the path since. */
function isRewritten(claims: Claims, path: Path, site: Site & { is: "declared" }): boolean {
  const { declared, live, schema } = site;
  if (claims.evidence.writers.length === 0 || !claims.record.lists(path, declared, schema)) return false;

  const owners = claims.ownersOf(path);
  // A field that we leave out is in no one's entry, and admission adds no entry.
  if (owners.length === 0) return site.mayBeAbsent && claims.tracked;
  const recorded = claims.record.find(path)?.node;
  const agrees = (writer: Writer): boolean => writer.isUs || equal(claims.recordedBy(writer.manager, path), recorded);
  const sharer = owners.find(agrees);
  const node = sharer && claims.node(sharer, path);
  if (!node) return false;
  // Without a schema, what someone emptied by hand looks like an atomic value that is still ours.
  const mayBeEmptied = live === undefined ? node === INHERITED : Array.isArray(live) && live.length === 0;
  if (schema.type === "any" && mayBeEmptied) return false;
  if (node !== INHERITED && isEmpty(node)) return !(mayBeEmptied && schema.type === "list" && schema.set);
  // Owned member by member, so a hand edit shows as another owner or as a member that is gone.
  const members = Object.keys(node).filter((name) => name.startsWith("v:")).length;
  return owners.every(agrees) && (members === 0 || members === (declared as unknown[] | null)?.length);
}

/** Whether a field that looks like a default was in fact chosen by someone else. */
function isChosen(claims: Claims, path: Path, parent: StructSchema): boolean {
  if (!claims.tracked) return false;
  // Whoever created the struct was credited with all of its defaults, and chose none of them.
  const constants = parent.defaulted.filter((field) => !field.varies && !field.always);
  const created = (writer: Writer): boolean =>
    !writer.applies &&
    (constants.length === 0 || constants.some(({ name }) => claims.node(writer, [...path.slice(0, -1), name])));
  return claims.ownersOf(path).some((writer) => !claims.isOneOfUs(writer, path) && !created(writer));
}

function mayHoldOurs(claims: Claims, path: Path, { schema, withinOurs }: Undeclared): boolean {
  const entry = claims.record.entryAt(path);
  if (entry && entry.is !== "hidden") return true;
  // managedFields also credits us with the defaults of our writes, so alone it counts only where we know them.
  const ownershipSuffices =
    entry !== undefined || withinOurs || (claims.evidence.defaultsKnown && schema.type !== "any");
  return ownershipSuffices && claims.ourNode(path) !== undefined;
}

/** Whether nobody has changed a value that was ours. */
function isStillOurs(claims: Claims, path: Path, { live, schema }: Undeclared): boolean {
  const entry = claims.record.entryAt(path);
  const ours = claims.ourNode(path);
  // Whoever last changed an atomic map owns all of it, the keys that others added included.
  if (!entry) return ours !== INHERITED || !claims.recordIsCurrent || ownsWholeBlock(claims, path, schema);
  if (ours !== undefined || entry.is === "untouched") return true;
  if (entry.is === "hidden") return false;
  if (!claims.evidence.confidential) return describes(entry.node, live, schema, "live");
  return entry.node === ADOPTED || claims.ownersOf(path).every((writer) => claims.isOneOfUs(writer, path));
}

/** Without a schema, an atomic value may be a struct, whose other fields are defaults that cannot stand alone. */
function ownsWholeBlock(claims: Claims, path: Path, schema: Schema): boolean {
  return schema.type === "any" && claims.ownersOf(path).every((writer) => writer.isUs);
}

/** Of a value that is not ours to remove. */
export function authorAt(claims: Claims, path: Path): Verdict {
  const { writers, applied } = claims.evidence;
  const isWritten =
    writers.some((writer) => claims.node(writer, path) && !applied.wasDefaultedFor(writer, path)) ||
    claims.record.entryAt(path) !== undefined ||
    applied.lists(path) ||
    claims.declaredByOthers(path);
  return isWritten ? "theirs" : "unclaimed";
}
