import {
  equal,
  INHERITED,
  isEmpty,
  type JsonObject,
  nodeAt,
  type Path,
  type Schema,
  type StringMap,
  type StructSchema,
  type Writer,
} from "@deploywright/model";
import { digestOf } from "../record/digest.js";
import { isLaterRecord, readHeader, readRecord, RECORD_PREFIX } from "../record/record.js";
import {
  type Branch,
  COLLAPSED,
  hidesParts,
  isCollapsed,
  lookUp,
  partAt,
  shapeOf,
  type Tree,
  treeOf,
} from "../record/tree.js";

/** In a Secret's record: someone else owned the path, with our value, when we wrote. */
export const ADOPTED = "=";

export type Evidence = {
  readonly manager: string;
  /** Every manager's record, by annotation. */
  readonly records: StringMap;
  readonly writers: readonly Writer[];
  readonly schema: Schema;
  readonly confidential: boolean;
  /** What a record written now would describe, and the same part of the live object. */
  readonly declared: JsonObject;
  readonly tree: Branch;
  readonly live: JsonObject;
};

/** What our record says of a path that is no longer declared. It is `hidden` beneath a collapsed subtree. */
type Recollection = Tree | typeof HIDDEN | typeof UNTOUCHED | undefined;
const HIDDEN = Symbol("hidden");
/** Beneath a collapsed subtree that is still exactly as we declared it. */
const UNTOUCHED = Symbol("untouched");

/** Answers "whose is this path?" in shared mode, from the records and from managedFields. */
export class Claims {
  /** Whether the record lists exactly the paths that are declared now. Most plans then need not parse it. */
  readonly recordHasSamePaths: boolean;
  /** Whether managedFields knows us. A host may have none, or may not pass our name on. */
  readonly tracked: boolean;
  /** Whether the record is from our last write, and not one that `kubectl rollout undo` brought back. */
  readonly recordIsCurrent: boolean;
  /** Whoever wrote the record last: us under another name, or a tool that restored an earlier state of ours. */
  private readonly recordWriters: readonly Writer[];
  private readonly otherRecords = new Map<string, Tree>();
  private parsed: { tree: Branch | undefined } | undefined;
  private readonly collapsedVerdicts = new Map<string, boolean>();

  constructor(private readonly evidence: Evidence) {
    const { manager, records, writers } = evidence;
    const ourKey = RECORD_PREFIX + manager;
    for (const [key, text] of Object.entries(records)) {
      // A record that we cannot read might list anything.
      const tree = key === ourKey ? undefined : isLaterRecord(text) ? "" : readRecord(text);
      if (tree !== undefined) this.otherRecords.set(key.slice(RECORD_PREFIX.length), tree);
    }
    const header = readHeader(records[ourKey]);
    this.recordHasSamePaths = header?.shape === shapeOf(evidence.tree);
    this.tracked = writers.some((writer) => writer.isUs);
    this.recordWriters = writers.filter((writer) => this.node(writer, ["metadata", "annotations", ourKey]));
    this.recordIsCurrent = header !== undefined && (!this.tracked || this.recordWriters.some((writer) => writer.isUs));
  }

  get record(): Branch | undefined {
    return (this.parsed ??= { tree: readRecord(this.evidence.records[RECORD_PREFIX + this.evidence.manager]) }).tree;
  }

  /** Row 2: we sent this very value, and no client has written the path since. */
  rewrittenByCluster(path: Path, declared: unknown, live: unknown, schema: Schema, declaresAbsence: boolean): boolean {
    if (this.evidence.confidential || this.evidence.writers.length === 0) return false;
    const found = lookUp(this.record, path);
    if (!found) return false;
    const isRecorded = isCollapsed(found.node)
      ? this.collapsedEquals("declared", found.node, path.slice(0, found.depth))
      : equal(found.node, treeOf(declared, schema));
    if (!isRecorded) return false;

    const owners = this.ownersOf(path);
    // A field that we leave out is in no one's entry, and admission adds no entry.
    if (owners.length === 0) return declaresAbsence && this.tracked;
    const agrees = (writer: Writer): boolean =>
      writer.isUs || equal(lookUp(this.otherRecords.get(writer.manager), path)?.node, found.node);
    const sharer = owners.find(agrees);
    const node = sharer && this.node(sharer, path);
    if (!node) return false;
    // Without a schema, what someone emptied by hand looks like an atomic value that is still ours.
    const mayBeEmptied = live === undefined ? node === INHERITED : Array.isArray(live) && live.length === 0;
    if (schema.type === "any" && mayBeEmptied) return false;
    if (node !== INHERITED && isEmpty(node)) return true;
    // Owned member by member, so a hand edit shows as another owner or as a member that is gone.
    const members = Object.keys(node).filter((name) => name.startsWith("v:")).length;
    return owners.every(agrees) && (members === 0 || members === (declared as unknown[]).length);
  }

  /** Whether anything at or beneath an undeclared path may be ours to remove. */
  mayHoldOurs(path: Path, ownershipSuffices: boolean): boolean {
    const recollection = this.recall(path);
    if (recollection !== undefined && recollection !== HIDDEN) return true;
    return (ownershipSuffices || recollection === HIDDEN) && this.ourNode(path) !== undefined;
  }

  isRecorded(path: Path): boolean {
    return this.recall(path) !== undefined;
  }

  /** Row 4, for one value of which {@link mayHoldOurs} holds. */
  mayRemove(path: Path, live: unknown, schema: Schema): boolean {
    if (this.declaredByOthers(path)) return false;
    const [recollection, ours] = [this.recall(path), this.ourNode(path)];
    // Whoever last changed an atomic map owns all of it, the keys that others added included.
    if (recollection === undefined) return ours !== INHERITED || !this.recordIsCurrent;
    if (ours !== undefined || recollection === UNTOUCHED) return true;
    if (!this.evidence.confidential) return equal(recollection, treeOf(live, schema));
    return recollection === ADOPTED || this.ownersOf(path).every((writer) => this.isOneOfUs(writer));
  }

  /** Whether another manager's record lists the path, or someone applies it server-side. */
  declaredByOthers(path: Path): boolean {
    for (const tree of this.otherRecords.values())
      if (tree === "" || lookUp(tree, path)?.depth === path.length) return true;
    return this.evidence.writers.some((writer) => writer.applies && !writer.isUs && this.node(writer, path));
  }

  /** The other manager, if any, that declares another value here. The two will take turns writing it. */
  rivalAt(path: Path, live: unknown, schema: Schema): string | undefined {
    for (const [manager, tree] of this.otherRecords) {
      const node = lookUp(tree, path)?.node;
      if (node !== undefined && (node === "" || equal(node, treeOf(live, schema)))) return manager;
    }
    return undefined;
  }

  /** Whether a field of this struct that looks like a default was in fact chosen by someone else. */
  chosenByOthers(path: Path, parent: StructSchema): boolean {
    if (!this.tracked) return false;
    // Whoever created the struct was credited with all of its defaults, and chose none of them.
    const constants = parent.defaulted.filter((field) => !field.varies && !field.always);
    const created = (writer: Writer): boolean =>
      !writer.applies &&
      (constants.length === 0 || constants.some(({ name }) => this.node(writer, [...path.slice(0, -1), name])));
    return this.ownersOf(path).some((writer) => !this.isOneOfUs(writer) && !created(writer));
  }

  /** Whether a value that we cannot remove is a client's work, and not the cluster's. */
  writtenByOthers(path: Path): boolean {
    return this.isRecorded(path) || this.declaredByOthers(path) || this.ownersOf(path).length > 0;
  }

  /** Whether we own nothing at a path that another writer does. */
  ownedOnlyByOthers(path: Path): boolean {
    return this.ourNode(path) === undefined && this.ownersOf(path).length > 0;
  }

  private isOneOfUs(writer: Writer): boolean {
    return writer.isUs || this.recordWriters.includes(writer) || this.otherRecords.has(writer.manager);
  }

  private recall(path: Path): Recollection {
    if (this.recordHasSamePaths && !hidesParts(this.evidence.tree, path)) return undefined;
    const found = lookUp(this.record, path);
    if (!found || !isCollapsed(found.node)) return found?.node;
    const above = path.slice(0, found.depth);
    if (this.collapsedEquals("declared", found.node, above)) return undefined;
    return this.collapsedEquals("live", found.node, above) ? UNTOUCHED : HIDDEN;
  }

  private collapsedEquals(side: "declared" | "live", node: string, path: Path): boolean {
    const key = side + node + path.map((step) => (typeof step === "object" ? step.id : step)).join("\n");
    let verdict = this.collapsedVerdicts.get(key);
    if (verdict === undefined) {
      const found = this.evidence.confidential ? undefined : partAt(this.evidence[side], this.evidence.schema, path);
      verdict = found !== undefined && node === COLLAPSED + digestOf(found.part, found.schema);
      this.collapsedVerdicts.set(key, verdict);
    }
    return verdict;
  }

  private ourNode(path: Path): JsonObject | undefined {
    for (const writer of this.evidence.writers) {
      const node = writer.isUs ? this.node(writer, path) : undefined;
      if (node) return node;
    }
    return undefined;
  }

  private ownersOf(path: Path): Writer[] {
    return this.evidence.writers.filter((writer) => this.node(writer, path));
  }

  private node(writer: Writer, path: Path): JsonObject | undefined {
    return nodeAt(writer, path, this.evidence.schema);
  }
}
