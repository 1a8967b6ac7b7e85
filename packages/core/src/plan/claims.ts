// What the records and managedFields say of a path. verdict.ts weighs it.
import { type JsonObject, nodeAt, type Path, type Schema, type StringMap, type Writer } from "@deploywright/model";
import { describes } from "../record/match.js";
import { OurRecord, type Sides } from "../record/our-record.js";
import { isLaterRecord, isRecordKey, readRecord, RECORD_PREFIX } from "../record/record.js";
import { type Branch, NO_DIGEST, type Tree } from "../record/tree.js";
import type { Applied } from "./take-over.js";

export type Evidence = Sides & {
  readonly manager: string;
  /** Every manager's record, by annotation. */
  readonly records: StringMap;
  readonly writers: readonly Writer[];
  readonly applied: Applied;
  /** The schema has all of the server's defaults, so another value in our name is one that we once declared. */
  readonly defaultsKnown: boolean;
};

export class Claims {
  readonly record: OurRecord;
  /** Whether managedFields knows us. A host may have none, or may not pass our name on. */
  readonly tracked: boolean;
  /** Whether the record is from our last write, and not one that `kubectl rollout undo` brought back. */
  readonly recordIsCurrent: boolean;
  /** Whoever wrote the record last: us under another name, or a tool that restored an earlier state of ours. */
  private readonly recordWriters: readonly Writer[];
  /** By manager. One that a later release wrote might list anything. */
  private readonly otherRecords = new Map<string, Branch | "unreadable">();

  constructor(readonly evidence: Evidence) {
    const { manager, records, writers } = evidence;
    const ourKey = RECORD_PREFIX + manager;
    for (const [key, text] of Object.entries(records)) {
      if (key === ourKey || !isRecordKey(key)) continue;
      const tree = isLaterRecord(text) ? "unreadable" : readRecord(text);
      if (tree !== undefined) this.otherRecords.set(key.slice(RECORD_PREFIX.length), tree);
    }
    this.record = new OurRecord(records[ourKey], evidence);
    this.tracked = writers.some((writer) => writer.isUs);
    this.recordWriters = this.ownersOf(["metadata", "annotations", ourKey]);
    this.recordIsCurrent = this.record.exists && (!this.tracked || this.recordWriters.some((writer) => writer.isUs));
  }

  node(writer: Writer, path: Path): JsonObject | undefined {
    return nodeAt(writer, path, this.evidence.schema);
  }

  ourNode(path: Path): JsonObject | undefined {
    for (const writer of this.evidence.writers) {
      const node = writer.isUs ? this.node(writer, path) : undefined;
      if (node) return node;
    }
    return undefined;
  }

  ownersOf(path: Path): Writer[] {
    return this.evidence.writers.filter((writer) => this.node(writer, path));
  }

  /** Whether a writer is this library, under any name, or a tool that we take over from. */
  isOneOfUs(writer: Writer, path: Path): boolean {
    return (
      writer.isUs ||
      this.recordWriters.includes(writer) ||
      this.otherRecords.has(writer.manager) ||
      this.evidence.applied.replaces(writer, path)
    );
  }

  /** What another manager's record has for a path. */
  recordedBy(manager: string, path: Path): Tree | undefined {
    const tree = this.otherRecords.get(manager);
    return tree === undefined || tree === "unreadable" ? undefined : this.record.find(path, tree)?.node;
  }

  /** Whether another manager's record lists the path, or someone applies it server-side. */
  declaredByOthers(path: Path): boolean {
    for (const tree of this.otherRecords.values())
      if (tree === "unreadable" || this.record.find(path, tree)?.depth === path.length) return true;
    return this.applierOf(path) !== undefined;
  }

  /** Whoever applies the path server-side, unless we take it over. */
  applierOf(path: Path): Writer | undefined {
    const { writers, applied } = this.evidence;
    return writers.find(
      (writer) => writer.applies && !writer.isUs && !applied.replaces(writer, path) && this.node(writer, path),
    );
  }

  /** The other manager, if any, that declares the live value here. The two will take turns writing theirs. */
  rivalAt(path: Path, live: unknown, schema: Schema): string | undefined {
    for (const [manager, tree] of this.otherRecords) {
      if (tree === "unreadable") continue;
      const found = this.record.find(path, tree);
      if (found?.depth !== path.length) continue;
      if (found.node === NO_DIGEST || describes(found.node, live, schema, "live")) return manager;
    }
    return undefined;
  }
}
