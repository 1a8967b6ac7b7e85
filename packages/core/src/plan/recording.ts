// When a record is written, and what it says.
import { equal, fieldIn, getIn, getOwn, holdsDefault, type JsonObject, type Schema, setOwn } from "@deploywright/model";
import { digestOf } from "../record/digest.js";
import { describes } from "../record/match.js";
import { writeRecord } from "../record/record.js";
import {
  ADOPTED,
  type Branch,
  type Digester,
  forEachPart,
  isBranch,
  isCollapsed,
  NO_DIGEST,
  type Tree,
  treeOf,
} from "../record/tree.js";
import type { Claims } from "./claims.js";
import type { Intent } from "./intent.js";

const digesterFor = ({ kind }: Intent): Digester => (kind.confidential ? () => NO_DIGEST : digestOf);

/** The tree of a record written now. */
export const declaredTree = (intent: Intent): Branch =>
  treeOf(intent.recorded.value, intent.recorded.schema, digesterFor(intent)) as Branch;

/** The record to send with a write. A create has no claims. */
export function recordFor(intent: Intent, claims?: Claims): string {
  let tree = claims?.evidence.tree ?? declaredTree(intent);
  if (claims && intent.kind.confidential) tree = markAdopted(tree, [], claims);
  // A record that someone restored becomes ours again only if our write changes it.
  const differentFrom = claims?.recordIsCurrent === false ? claims.record.text : undefined;
  return writeRecord(tree, intent.recorded.value, intent.recorded.schema, digesterFor(intent), differentFrom);
}

/** Without digests, this is the only way to tell later that another owner of a path has not changed it. */
function markAdopted(branch: Branch, above: readonly string[], claims: Claims): Branch {
  const { live, declared } = claims.evidence;
  const marked: Branch = {};
  for (const [key, node] of Object.entries(branch)) {
    const path = [...above, key];
    const isAdopted = (): boolean =>
      !claims.ourNode(path) && claims.ownersOf(path).length > 0 && equal(getIn(live, path), getIn(declared, path));
    setOwn(marked, key, isBranch(node) ? markAdopted(node, path, claims) : isAdopted() ? ADOPTED : node);
  }
  return marked;
}

/**
 * Whether the record is worth a write of its own: it lacks a value that we declare, or claims one that we gave up.
 * Stating a default, or ceasing to, is not.
 */
export function recordIsStale(intent: Intent, { record, evidence }: Claims): boolean {
  if (record.hasSamePaths) return false;
  const holds = (recorded: Tree, value: unknown, schema: Schema): boolean =>
    evidence.confidential
      ? equal(recorded, treeOf(value, schema, digesterFor(intent)))
      : describes(recorded, value, schema, "live");

  function differs(recorded: Tree | undefined, declared: Tree | undefined, value: unknown, schema: Schema): boolean {
    if (recorded === undefined) return declared !== undefined;
    if (!isBranch(recorded)) {
      if (declared === undefined) return !isCollapsed(recorded) && holds(recorded, value, schema);
      // An earlier release took this for one value. Once others add to it, that no longer tells our parts from theirs.
      return (
        isBranch(declared) && typeof recorded === "string" && !isCollapsed(recorded) && !holds(recorded, value, schema)
      );
    }
    if (declared !== undefined && !isBranch(declared)) return false;
    let found = false;
    forEachPart(value, schema, (key, part, partSchema) => {
      found ||=
        differs(getOwn(recorded, key), getOwn(declared, key), part, partSchema) &&
        !holdsDefault(fieldIn(schema, key), value as JsonObject);
    });
    return found;
  }
  return differs(record.tree, evidence.tree, evidence.live, evidence.schema);
}
