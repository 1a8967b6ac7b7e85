// When a record is written, and what it says.
import { equal, fieldIn, getIn, getOwn, holdsDefault, type JsonObject, type Schema, setOwn } from "@deploywright/model";
import { digestOf } from "../record/digest.js";
import { writeRecord } from "../record/record.js";
import { type Branch, type Digester, forEachPart, isBranch, type Tree, treeOf } from "../record/tree.js";
import { ADOPTED, type Claims } from "./claims.js";
import type { Intent } from "./intent.js";

const digesterFor = ({ kind }: Intent): Digester => (kind.confidential ? () => "" : digestOf);

/** The tree of a record written now. */
export const declaredTree = (intent: Intent): Branch =>
  treeOf(intent.managed, intent.kind.schema, digesterFor(intent)) as Branch;

/** The record to send with a write. */
export function recordFor(
  intent: Intent,
  tree: Branch,
  live?: { claims: Claims; content: JsonObject; record: string | undefined },
): string {
  if (live && intent.kind.confidential) markAdopted(tree, [], intent, live.claims, live.content);
  // A record that someone restored becomes ours again only if our write changes it.
  const differentFrom = live?.claims.recordIsCurrent === false ? live.record : undefined;
  return writeRecord(tree, intent.managed, intent.kind.schema, digesterFor(intent), differentFrom);
}

/** Without digests, this is the only way to tell later that another owner of a path has not changed it. */
function markAdopted(branch: Branch, above: readonly string[], intent: Intent, claims: Claims, live: JsonObject): void {
  for (const [key, node] of Object.entries(branch)) {
    const path = [...above, key];
    if (isBranch(node)) markAdopted(node, path, intent, claims, live);
    else if (claims.ownedOnlyByOthers(path) && equal(getIn(live, path), getIn(intent.managed, path)))
      setOwn(branch, key, ADOPTED);
  }
}

/**
 * Whether the record is worth a write of its own: it lacks a value that we declare, or claims one that we gave up.
 * Stating a default, or ceasing to, is not.
 */
export function recordIsStale(intent: Intent, tree: Branch, claims: Claims, live: JsonObject): boolean {
  if (claims.recordHasSamePaths) return false;
  const digest = digesterFor(intent);
  function differs(recorded: Tree | undefined, declared: Tree | undefined, value: unknown, schema: Schema): boolean {
    if (recorded === undefined) return declared !== undefined;
    if (declared === undefined && !isBranch(recorded)) return equal(recorded, treeOf(value, schema, digest));
    if (!isBranch(recorded) || (declared !== undefined && !isBranch(declared))) return false;
    let found = false;
    forEachPart(value, schema, (key, part, partSchema) => {
      found ||=
        differs(getOwn(recorded, key), getOwn(declared, key), part, partSchema) &&
        !holdsDefault(fieldIn(schema, key), value as JsonObject);
    });
    return found;
  }
  return differs(claims.record, tree, live, intent.kind.schema);
}
